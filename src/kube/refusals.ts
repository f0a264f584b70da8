import { CallError, type CallErrorKind, redact } from "../net/call-error.ts";
import type { Reply } from "../net/exchange.ts";

export const KUBERNETES = "kubernetes";

const ADVICE: Partial<Record<CallErrorKind, string>> = {
  denied:
    "Give the caller access to the cluster; `idrecon permissions -f FILE` prints the RBAC that a run needs.",
};

/** A denial of a caller who was let in a moment ago. It is retried like any passing fault before it counts. */
export class PassingRefusal extends CallError {
  readonly lasting: CallError;

  constructor(lasting: CallError) {
    super("transient", KUBERNETES, lasting.message);
    this.lasting = lasting;
  }
}

export function refusal(name: string, reply: Reply): CallError {
  const status = parseStatus(reply.body.toString());
  const kind = refusalKind(reply.status, status !== undefined);
  const cause = redact(status?.message ?? "the reply is not a Kubernetes status").replace(/\.$/, "");
  return new CallError(
    kind,
    KUBERNETES,
    `${name} failed: ${reply.status} ${cause}. ${ADVICE[kind] ?? ""}`.trim(),
  );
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
