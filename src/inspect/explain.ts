import { type Address, addressOf } from "../model/address.ts";
import { parseArn, parsePrincipal } from "../model/arn.ts";
import { Failure } from "../model/failure.ts";
import type { Finding, Severity } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { READ_AGAIN } from "./gaps.ts";
import type { Link, LinkStatus } from "./link.ts";
import { principalChain } from "./principal/chain.ts";
import { workloadChain } from "./workload/chain.ts";

export interface Target {
  kind: "service-account" | "principal";
  /** `<namespace>/<name>`, or an ARN. */
  name: string;
}

export interface Explanation {
  target: Target;
  links: Link[];
  findings: Finding[];
}

const WORKLOAD = /^(?:service-account\/|pod-identity\/)?([a-z0-9][-a-z0-9]*\/[a-z0-9][-a-z0-9.]*)$/;
const SUBJECT = /^system:serviceaccount:([^:]+):([^:]+)$/;

/** Also takes what people copy: an address from a plan, a token's subject, a session's ARN from an error. */
export function parseTarget(text: string): Target {
  const name = text
    .trim()
    .replace(SUBJECT, "$1/$2")
    .replace(/^(?:access-entry|aws-auth)\/(?=arn:)/, "");
  const workload = WORKLOAD.exec(name)?.[1];
  if (workload) return { kind: "service-account", name: workload };
  const arn = parseArn(name);
  const isPrincipal = parsePrincipal(name) ?? (arn?.service === "iam" && arn.resource === "root");
  if (isPrincipal && /^\d{12}$/.test(arn?.account ?? "")) return { kind: "principal", name };
  throw new Failure(
    "usage",
    `Cannot explain ${JSON.stringify(text)}. Give a ServiceAccount as <namespace>/<name>, or the ARN of an IAM role, user or session.`,
  );
}

const SEVERITIES: Record<LinkStatus, Severity> = {
  ok: "info",
  note: "info",
  warning: "warning",
  broken: "error",
  unknown: "info",
  "not-checked": "error",
};

export function findingOf({ name, status, code, message, fix }: Link, address?: Address): Finding[] {
  if (code === undefined) return [];
  const severity = SEVERITIES[status];
  if (status !== "not-checked") return [{ code, severity, address, message, fix }];
  return [{ code, severity, address, message: `${name}: not checked. ${message}`, fix: fix ?? READ_AGAIN }];
}

export function explain(target: Target, snapshot: Snapshot): Explanation {
  const { kind, name } = target;
  const links = kind === "principal" ? principalChain(name, snapshot) : workloadChain(name, snapshot);
  const address = kind === "principal" ? addressOf("access-entry", name) : addressOf("service-account", name);
  return { target, links, findings: links.flatMap((link) => findingOf(link, address)) };
}
