import type { DoctorReport as Checkups } from "../doctor/checks.ts";
import type { Asked } from "../access/ask/question.ts";
import type { Handover } from "../handover/terraform.ts";
import type { Audit } from "../inspect/audit/audit.ts";
import type { Explanation } from "../inspect/explain.ts";
import type { Export } from "../inspect/export/export.ts";
import type { Inspection } from "../inspect/report.ts";
import type { WhoCan } from "../inspect/who-can.ts";
import type { Json } from "../model/json.ts";
import type * as model from "../model/plan.ts";
import type { ProgressEvent as ModelEvent } from "../model/progress.ts";
import type { RenderReport as Rendered } from "../model/render-report.ts";

/* All of this file is a promise to the library's users. */

/** Later releases add codes, risks and kinds of address, so to a user each is any string. */
type Open<T> = T extends object ? { [Key in keyof T]: OpenValue<Key, T[Key]> } : T;

type OpenValue<Key, Value> = Key extends "code" | "address" | "source" | "risks"
  ? AnyText<Value>
  : OpenUnlessJson<Value>;
type OpenUnlessJson<Value> = Json extends Value ? Value : Open<Value>;
type AnyText<Value> = Value extends string ? string : AnyTexts<Value>;
type AnyTexts<Value> = Value extends string[] ? string[] : Value;

/** What `plan -o json` and `apply -o json` print. */
export type Report = Open<model.Report>;
export type ClusterReport = Open<model.ClusterReport>;
export type Change = Open<model.Change>;
export type AccessNote = Open<model.AccessNote>;
export type Finding = Open<model.Finding>;
export type RunError = Open<model.RunError>;
export type AuditReport = Open<Inspection<Audit>>;
export type ExplainReport = Open<Inspection<Explanation>>;
export type WhoCanReport = Open<Inspection<WhoCan>>;
export type ExportReport = Open<Inspection<Export>>;
export type RenderReport = Open<Rendered>;
export type HandoverReport = Open<Handover>;
export type DoctorReport = Open<Checkups>;
export type ProgressEvent = Open<ModelEvent>;

declare const loaded: unique symbol;

/** Loaded files. Only `load` makes one, and it can serve any number of runs. */
export interface Config {
  readonly [loaded]: true;
  /** The selected clusters that have no error. */
  readonly clusters: readonly ClusterName[];
  /** Every run reports these too. */
  readonly errors: readonly RunError[];
}

export interface ClusterName {
  name: string;
  region: string;
}

/** Every cluster that a region has. */
export interface AllClusters {
  allClusters: true;
  region: string;
}

/** The path of a file or a folder, or a text with the name that errors give it. */
export type ConfigSource = string | { name: string; text: string };

export type Environment = Record<string, string | undefined>;

export interface LoadOptions {
  /** Replaces `$VAR`, `${VAR}` and `${VAR:-default}` from `env`. */
  expandEnv?: boolean;
  /** `process.env` by default. */
  env?: Environment;
  /** Selects the clusters whose name matches one of these globs. */
  cluster?: string | string[];
  /** A Git ref. `plan` and `apply` take only the objects whose declaration differs from that commit's. */
  since?: string;
  /** Selects the clusters in this region. */
  region?: string;
}

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

export interface RunOptions {
  /** After an abort no write starts, and the report says what was done. */
  signal?: AbortSignal;
  /** Takes the place of `process.env` for keys, endpoints and the CA bundle. It needs keys, or `credentials`. */
  env?: Environment;
  /** Keys, or a function that gives them, as the AWS SDK's providers do. */
  credentials?: Credentials | (() => Promise<Credentials>);
  /** A profile of the process's AWS config files. It cannot go with `env` or `credentials`. */
  profile?: string;
  /** Gives the code for a profile that has `mfa_serial`. */
  mfaCodeProvider?: (serial: string) => Promise<string>;
  /** Assumed for each cluster that names no role of its own. */
  assumeRoleArn?: string;
  /** A cluster whose credentials are for another account is left alone. */
  expectAccount?: string;
  /** The path of a kubeconfig through which to reach Kubernetes, as for a tunnel. */
  kubeconfig?: string;
  context?: string;
  /** Bounds the whole run; 25 minutes by default. */
  timeoutMs?: number;
  /** The most calls in flight to one service; 100 by default. */
  concurrency?: number;
}

interface RuleOptions extends RunOptions {
  /** Files of rules and waivers. */
  rules?: ConfigSource[];
}

export interface AuditOptions extends RuleOptions {
  /** Adds the findings of `--security`. */
  security?: boolean;
}

export type AccessRequest = Asked;

export interface ExplainOptions extends RunOptions {
  /** Ends the links with the verdict on this. */
  request?: AccessRequest;
}

export interface WhoCanOptions extends RunOptions {
  /** Adds whoever can run as, enter or impersonate an allowed ServiceAccount. */
  indirect?: boolean;
}

/** Each means what the flag of that name means. */
export interface PlanOptions extends RuleOptions {
  maxDeletes?: number;
  include?: string[];
  exclude?: string[];
  force?: string[];
  owner?: string;
  prune?: boolean;
  exclusive?: boolean;
  claim?: boolean;
  roles?: "stack" | "iam";
  updateWellKnownPolicies?: boolean;
  cfnRoleArn?: string;
}

export interface ApplyOptions extends PlanOptions {
  /** If it throws, the run stops as on an abort, and reports the error. */
  onProgress?: (event: ProgressEvent) => void;
}

export interface ExportOptions extends RunOptions {
  /** Leaves out what these tools manage. */
  excludeManager?: string[];
  /** Leaves out what has another owner's mark. */
  owner?: string;
  /** Writes the file for this cluster, which is to share the exported one's roles. */
  successor?: string;
  include?: string[];
  exclude?: string[];
}
