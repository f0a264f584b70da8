import type { Address } from "./address.ts";
import type { Code } from "./codes/index.ts";
import type { SubjectGrants } from "./grant.ts";
import type { Json } from "./json.ts";

export type Action = "none" | "create" | "update" | "replace" | "delete";
export type Result = "applied" | "adopted" | "failed" | "skipped";
export type Severity = "info" | "warning" | "error";

/** The gravest first. */
export const SEVERITIES: Severity[] = ["error", "warning", "info"];

export interface Position {
  file: string;
  line: number;
  column: number;
}

/** A fault in the input, or one that ends a whole cluster's run. */
export interface RunError extends Partial<Position> {
  code: Code;
  message: string;
  /** The cluster whose run it ends. The message starts with its `clusterPrefix`. */
  cluster?: { name: string; region: string };
}

export function clusterPrefix({ name, region }: { name: string; region: string }): string {
  return `Cluster ${name} (${region}): `;
}

/** It has a position if it is about a line, and not about an object. */
export interface Finding extends Partial<Position> {
  code: Code;
  /** The user's rule that it comes from. */
  rule?: string;
  severity: Severity;
  address?: Address;
  message: string;
  fix?: string;
}

/** Stands for the ARN of a role that does not exist yet. */
export type Ref = { ref: Address };

/** One differing field. Lists are sets, shown whole on both sides; `null` is unset. */
export interface Field {
  path: string;
  from: Json;
  to: Json;
  /** The role change that `to` comes from, once its ARN is known. */
  source?: Address;
  /** Values that the field takes on the way from `from` to `to`. */
  via?: Json[];
}

export interface Blocked {
  code: Code;
  /** The user's rules that deny the change, each with its part of the message. */
  rules?: { name: string; message: string }[];
  message: string;
}

export interface Change {
  address: Address;
  action: Action;
  reason: string;
  fields: Field[];
  blocked?: Blocked;
  result?: Result;
  error?: string;
}

/** The worst first. */
export const RISKS = [
  "cluster-admin",
  "aws-admin",
  "escalation",
  "other-account",
  "reads-secrets",
  "in-use",
  "one-way",
  "replacement",
  "wildcard-action",
] as const;

export type Risk = (typeof RISKS)[number];

/** What one change means for who can do what. */
export interface AccessNote {
  address: Address;
  /** A principal's ARN, an account, `<namespace>/<name>`, an add-on or the cluster. */
  subject: string;
  direction: "gains" | "loses";
  what: string;
  risks: Risk[];
}

export interface Declared {
  serviceAccounts: number;
  podIdentityAssociations: number;
  accessEntries: number;
  iamIdentityMappings: number;
}

/** Changes by action, how many of them are blocked, and, after a run that writes, by result. */
export type Summary = Record<Action | "blocked", number> & Partial<Record<Result, number>>;

export interface ClusterReport {
  name: string;
  region: string;
  account?: string;
  /** Its OIDC issuer, as trust policies spell it. */
  issuer?: string;
  /** `--since` found its declaration unchanged, so nothing of it was read. */
  skipped?: true;
  declared: Declared;
  access: AccessNote[];
  /** What `access` is drawn from, for `--plan`. A plan saved by 0.1 has none. */
  grants?: SubjectGrants[];
  changes: Change[];
  findings: Finding[];
  summary: Summary;
}

/** The document that `-o json` prints, and from which text and Markdown are drawn. */
export interface Report {
  formatVersion: 1;
  errors: RunError[];
  clusters: ClusterReport[];
  /** Set by `--since`. */
  since?: { ref: string; commit: string; message: string };
}
