import { keyOfUsername } from "../../access/ask/holders.ts";
import { parseArn, parsePrincipal } from "../../model/arn.ts";
import { Failure } from "../../model/failure.ts";
import { hasWildcard } from "../../model/glob.ts";

export interface Subject {
  kind: "service-account" | "principal";
  /** `<namespace>/<name>`, or an ARN. */
  name: string;
}

/** One subject, or a name or a glob to search for. */
export type Target = Subject | { kind: "name"; name: string };

const WORKLOAD = /^(?:service-account\/|pod-identity\/)?([a-z0-9][-a-z0-9]*\/[a-z0-9][-a-z0-9.]*)$/;

/** Also takes what people copy: an address from a plan, a token's subject, a session's ARN from an error. */
export function parseTarget(text: string): Target {
  const bare = text.trim().replace(/^(?:access-entry|aws-auth)\/(?=arn:)/, "");
  const name = keyOfUsername(bare) ?? bare;
  const workload = WORKLOAD.exec(name)?.[1];
  if (workload) return { kind: "service-account", name: workload };
  if (hasWildcard(name)) return { kind: "name", name };
  const arn = parseArn(name);
  const isPrincipal = parsePrincipal(name) ?? (arn?.service === "iam" && arn.resource === "root");
  if (isPrincipal && /^\d{12}$/.test(arn?.account ?? "")) return { kind: "principal", name };
  // A mistyped ARN or ServiceAccount would find nothing, which reads as "no access".
  if (/[\p{L}\p{N}]/u.test(name) && !/^arn:|\//.test(name)) return { kind: "name", name };
  throw new Failure(
    "usage",
    `Cannot explain ${JSON.stringify(text)}. Give a ServiceAccount as <namespace>/<name>, the ARN of an IAM role, user or session, or a name or glob to search for.`,
  );
}
