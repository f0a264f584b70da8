import { messageOf } from "../model/failure.ts";
import { CallError, type CallErrorKind, networkErrorKind, redact } from "../net/call-error.ts";
import { RENEW_CREDENTIALS } from "./credentials.ts";

const THROTTLED = /^(Throttling|ThrottlingException|TooManyRequestsException|RequestLimitExceeded)$/;
const CREDENTIALS =
  /^(CredentialsProviderError|TokenProviderError|ExpiredToken|InvalidClientTokenId|UnrecognizedClient|InvalidSignature|SignatureDoesNotMatch)/;
const SKEWED =
  /^(RequestExpired|RequestTimeTooSkewed|RequestInTheFuture)|Signature (expired|not yet current)/;
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY/;
const OUT_OF_DATE = /^CERT_(NOT_YET_VALID|HAS_EXPIRED)$/;
const TAKEN = /^(AlreadyExistsException|TokenAlreadyExistsException)$/;
const STACK_MOVED_ON =
  /can ?not be (updated|deleted)|No updates are to be performed|from current stack status|_IN_PROGRESS|DELETE_COMPLETE/;
const CLUSTER_MOVED_ON = /Unsupported authentication mode update|not in Active State/i;
const MODE_NOT_VISIBLE_YET = /authentication mode must be set/;
const NOT_VISIBLE_YET = /role.*does not exist|trust policy|invalid principal/i;

const ADVICE: Partial<Record<CallErrorKind, string>> = {
  denied:
    "Allow the call; `idrecon permissions -f FILE --for COMMAND` prints the policy that a command needs.",
  credentials: RENEW_CREDENTIALS,
  unreachable: "Check the network, the region, HTTPS_PROXY and AWS_ENDPOINT_URL.",
};

interface SdkError {
  name?: string;
  code?: string;
  $metadata?: { httpStatusCode?: number };
  $response?: { headers?: { date?: string } };
}

/** New keys from the same source may be accepted. */
export class ExpiredKeys extends CallError {}

export function classifyAwsError(
  error: unknown,
  service: string,
  operation: string,
  sourceName?: string,
): CallError {
  if (error instanceof CallError) return error;
  const { name = "Error", code, $metadata } = error as SdkError;
  const failed = `${service}:${operation} failed`;
  if (UNTRUSTED.test(code ?? "")) {
    const advice = OUT_OF_DATE.test(code ?? "")
      ? `Check this machine's clock, which says ${new Date().toISOString()}.`
      : "If a proxy or a private authority signs it, set AWS_CA_BUNDLE.";
    return new CallError("unreachable", service, `${failed}: ${messageOf(error)}. ${advice}`);
  }
  const status = $metadata?.httpStatusCode;
  if (name === "Unknown" && (status === 403 || status === 407)) {
    const message = `${failed}: HTTP ${status}, which is not an AWS reply. ${ADVICE.unreachable}`;
    return new CallError("unreachable", service, message);
  }
  const kind = networkErrorKind(error) ?? serviceErrorKind(error as SdkError, messageOf(error));
  // A signature error goes on to quote the whole signed request.
  const cause = redact(messageOf(error).split("\n")[0] || (code ?? "no message")).replace(/\.$/, "");
  const label = name === "Error" ? "" : `${name}: `;
  const said = `${failed}: ${label}${cause}.`;
  if (SKEWED.test(label + cause))
    return new CallError("credentials", service, `${said} ${skewOf(error as SdkError)}`);
  const origin = kind === "credentials" && sourceName ? ` The keys came from ${sourceName}.` : "";
  const Refusal = name.startsWith("ExpiredToken") ? ExpiredKeys : CallError;
  return new Refusal(kind, service, `${said}${origin} ${ADVICE[kind] ?? ""}`.trim());
}

function skewOf({ $response }: SdkError): string {
  const minutes = Math.round((Date.now() - Date.parse($response?.headers?.date ?? "")) / 60_000);
  const direction = minutes > 0 ? "ahead of" : "behind";
  const skew = Math.abs(minutes) > 1 ? `is ${Math.abs(minutes)} minutes ${direction}` : "differs from";
  return `This machine's clock ${skew} AWS's, and a signature holds the time. Set the clock, then run again.`;
}

function serviceErrorKind({ name = "", $metadata }: SdkError, message: string): CallErrorKind {
  const status = $metadata?.httpStatusCode ?? 0;
  if (status === 429 || THROTTLED.test(name)) return "throttled";
  if (CREDENTIALS.test(name)) return "credentials";
  // A reply that cannot be parsed has a good status too.
  if (status >= 500 || status === 408 || status === 200) return "transient";
  if (status === 403 || name.startsWith("AccessDenied")) return "denied";
  if (status === 404) return /^(NoSuchEntity|ResourceNotFound|NotFound)/.test(name) ? "not-found" : "invalid";
  if (TAKEN.test(name) || (status === 409 && !name.startsWith("LimitExceeded"))) return "conflict";
  if (name === "ValidationError") {
    if (/^Stack.*does not exist/.test(message)) return "not-found";
    return STACK_MOVED_ON.test(message) ? "conflict" : "invalid";
  }
  if (CLUSTER_MOVED_ON.test(message)) return "conflict";
  if (MODE_NOT_VISIBLE_YET.test(message)) return "propagating";
  return name === "InvalidParameterException" && NOT_VISIBLE_YET.test(message) ? "propagating" : "invalid";
}
