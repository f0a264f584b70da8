import { Failure } from "../model/failure.ts";

export type CallErrorKind =
  /** The object is not there. */
  | "not-found"
  /** The object exists, changed or is busy: read it again and decide again. */
  | "conflict"
  /** EKS cannot see a role or its trust yet. */
  | "propagating"
  | "denied"
  | "credentials"
  | "throttled"
  /** The call may or may not have been carried out. */
  | "transient"
  | "unreachable"
  | "invalid"
  /** The run was interrupted or is out of time. */
  | "stopped";

/** A failed call to AWS or Kubernetes. */
export class CallError extends Failure {
  readonly kind: CallErrorKind;
  readonly service: string;
  /** How long the server asked us to wait before trying again. */
  retryAfterMs?: number;

  constructor(kind: CallErrorKind, service: string, message: string) {
    super(kind, message);
    this.kind = kind;
    this.service = service;
  }
}

export function isCallError(error: unknown, ...kinds: CallErrorKind[]): error is CallError {
  return error instanceof CallError && kinds.includes(error.kind);
}

/** Turns "not found", and nothing else, into undefined. */
export async function orAbsent<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isCallError(error, "not-found")) return undefined;
    throw error;
  }
}

const UNREACHABLE = new Set(["ECONNREFUSED", "EHOSTUNREACH", "ENETUNREACH", "ENOTFOUND"]);
const BROKEN = new Set(["ECONNRESET", "EPIPE", "ETIMEDOUT", "EAI_AGAIN", "ABORT_ERR", "ECONNABORTED"]);

/** What an error of the network itself means, if it is one. */
export function networkErrorKind(error: unknown): CallErrorKind | undefined {
  const { code = "", name } = error as NodeJS.ErrnoException;
  if (UNREACHABLE.has(code)) return "unreachable";
  if (BROKEN.has(code) || name === "TimeoutError" || name === "AbortError") return "transient";
  return undefined;
}

/** Servers echo requests in some errors, and a request holds a signature or a token. */
export function redact(text: string): string {
  return text
    .replace(/k8s-aws-v1\.[\w-]+/g, "[token]")
    .replace(/(x-amz-security-token|x-amz-signature|signature)[:=]\s*[^\s&,']+/gi, "$1 [hidden]")
    .replace(/(\w+:\/\/)[^/\s@]+@/g, "$1[hidden]@");
}
