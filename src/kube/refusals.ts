import { CallError, type CallErrorKind, redact } from "../net/call-error.ts";
import type { Reply } from "../net/exchange.ts";

export const KUBERNETES = "kubernetes";

const GRANT_ACCESS =
  "Give the caller access to the cluster; `idrecon permissions -f FILE --for COMMAND` prints the RBAC that a command needs.";
const LOST_ACCESS =
  "The caller was let in earlier in this run, so its credentials have expired, or its access entry or aws-auth row has gone. Renew or restore that, then run again.";

/** Refusals that no right would lift, whatever status they come with. */
const OTHER_CAUSES: [message: RegExp, kind: CallErrorKind, advice: string][] = [
  [
    /admission webhook ".*" denied|ValidatingAdmissionPolicy '.*' .*denied/,
    "invalid",
    "The cluster's admission control refused it. Make the object meet that policy, or ask the policy's owner for an exception.",
  ],
  [/failed calling webhook/, "transient", "Repair that admission webhook, then run again."],
  [/because it is being terminated/, "invalid", "Run again once the namespace is gone."],
  [/(exceeded|failed) quota/, "invalid", "Raise the namespace's ResourceQuota."],
  [/field is immutable/, "invalid", "An immutable object can only be deleted and made again."],
];

/** The server no longer has the state from which a listing's earlier pages came. */
export class ExpiredListing extends CallError {}

/** Kubernetes does not know the caller. */
export class Unauthenticated extends CallError {}

/** Kubernetes knows the caller, who may not do this. */
export class Forbidden extends CallError {}

const REFUSALS: Record<number, typeof CallError> = {
  401: Unauthenticated,
  403: Forbidden,
  410: ExpiredListing,
};

/** A denial of a caller who was let in a moment ago. It is retried like any passing fault before it counts. */
export class TransientRefusal extends CallError {
  readonly lasting: CallError;

  constructor(lasting: CallError) {
    super("transient", KUBERNETES, lasting.message);
    this.lasting = lasting;
  }
}

export function refusal(name: string, reply: Reply, wasAdmitted: boolean): CallError {
  const status = parseStatus(reply.body.toString());
  const cause = redact(status?.message ?? "the reply is not a Kubernetes status").replace(/\.$/, "");
  const [, otherKind, otherAdvice] = OTHER_CAUSES.find(([message]) => message.test(cause)) ?? [];
  const kind = otherKind ?? refusalKind(reply.status, status !== undefined);
  const accessAdvice = reply.status === 401 && wasAdmitted ? LOST_ACCESS : GRANT_ACCESS;
  const advice = otherAdvice ?? (kind === "denied" ? accessAdvice : "");
  const Refusal = (status && REFUSALS[reply.status]) ?? CallError;
  const error = new Refusal(kind, KUBERNETES, `${name} failed: ${reply.status} ${cause}. ${advice}`.trim());
  error.retryAfterMs = retryAfterMs(reply.headers["retry-after"]);
  return error;
}

/** The header holds seconds or a date. */
function retryAfterMs(header = ""): number | undefined {
  const waitMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return waitMs > 0 ? waitMs : undefined;
}

function refusalKind(status: number, fromKubernetes: boolean): CallErrorKind {
  if (status === 401 || status === 403) return "denied";
  // A 404 from a proxy or the wrong server says nothing about the object.
  if (status === 404 && fromKubernetes) return "not-found";
  if (status === 409) return "conflict";
  if (status === 429) return "throttled";
  return status >= 500 ? "transient" : "invalid";
}

function parseStatus(text: string): { message?: string } | undefined {
  try {
    const body = JSON.parse(text) as { kind?: string; message?: string };
    return body.kind === "Status" ? body : undefined;
  } catch {
    return undefined;
  }
}
