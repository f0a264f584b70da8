import * as z from "zod";
import {
  ACCOUNT,
  GIT_REF,
  MAX_CONCURRENCY,
  OWNER,
  REGION,
  ROLE_ARN,
  type TextRule,
} from "../engine/options.ts";
import { Failure } from "../model/failure.ts";
import type {
  AccessRequest,
  AllClusters,
  ApplyOptions,
  AuditOptions,
  ClusterName,
  ConfigSource,
  ExplainOptions,
  ExportOptions,
  LoadOptions,
  RunOptions,
  WhoCanOptions,
} from "./types.ts";

/* A caller may have no compiler, and a misspelt `exclude` must not widen a run. */

/** Fails to compile if an option has no check. */
type Checks<Options> = Record<keyof Options, z.ZodType>;

const text = z.string().min(1);
const matching = ([pattern, advice]: TextRule): z.ZodString => z.string().regex(pattern, advice);
const callback = z.custom((value) => typeof value === "function", "Give a function.");
const environment = z.custom((value) => typeof value === "object" && value !== null, "Give an object.");
const source = z.union([text, z.object({ name: text, text: z.string() })], "Give a path, or { name, text }.");

const RUN: Checks<RunOptions> = {
  signal: z.instanceof(AbortSignal),
  env: environment,
  credentials: z.union(
    [callback, z.object({ accessKeyId: text, secretAccessKey: text })],
    "Give keys or a function.",
  ),
  profile: text,
  mfaCodeProvider: callback,
  assumeRoleArn: matching(ROLE_ARN),
  expectAccount: matching(ACCOUNT),
  kubeconfig: text,
  context: text,
  timeoutMs: z.number().positive(),
  concurrency: z.int().min(1).max(MAX_CONCURRENCY),
};

const rules = z.array(source).min(1, "Give a file, or leave it out.");
const request = z.strictObject({
  action: text,
  resource: text.optional(),
  name: text.optional(),
  namespace: text.optional(),
});

const AUDIT: Checks<AuditOptions> = { ...RUN, rules, security: z.boolean() };
const EXPLAIN: Checks<ExplainOptions> = { ...RUN, request };
const WHO_CAN: Checks<WhoCanOptions> = { ...RUN, indirect: z.boolean() };

// `plan` takes these too, so that one object can serve both calls.
const CHANGE: Checks<ApplyOptions> = {
  ...RUN,
  rules,
  maxDeletes: z.int().min(0),
  include: z.array(text).min(1, "Give a glob, or leave it out to select everything."),
  exclude: z.array(text),
  force: z.array(text),
  owner: matching(OWNER),
  prune: z.boolean(),
  exclusive: z.boolean(),
  claim: z.boolean(),
  roles: z.enum(["stack", "iam"]),
  updateWellKnownPolicies: z.boolean(),
  cfnRoleArn: matching(ROLE_ARN),
  onProgress: callback,
};

const EXPORT: Checks<ExportOptions> = {
  ...RUN,
  owner: CHANGE.owner,
  successor: text,
  include: CHANGE.include,
  exclude: CHANGE.exclude,
  excludeManager: z.array(text),
};
const LOAD: Checks<LoadOptions> = {
  expandEnv: z.boolean(),
  env: environment,
  since: matching(GIT_REF),
  cluster: z.union([text, z.array(text).min(1)], "Give a glob, or a list of them."),
  region: matching(REGION),
};
const OPTIONS = {
  load: LOAD,
  inspect: RUN,
  audit: AUDIT,
  explain: EXPLAIN,
  whoCan: WHO_CAN,
  change: CHANGE,
  export: EXPORT,
};

export type OptionSet = "load" | "inspect" | "audit" | "explain" | "whoCan" | "change" | "export";

export function checkOptions(set: OptionSet, options: unknown): void {
  check("options", z.strictObject(OPTIONS[set]).partial(), options);
}

export function checkSources(sources: ConfigSource[]): void {
  check("sources", z.array(source).min(1), sources);
}

export function checkSource(name: string, value: ConfigSource): void {
  check(name, source, value);
}

export function checkClusterName(cluster: ClusterName): void {
  check("cluster", z.object({ name: text, region: matching(REGION) }), cluster);
}

export function checkAllClusters(target: AllClusters): void {
  check("clusters", z.strictObject({ allClusters: z.literal(true), region: matching(REGION) }), target);
}

export function checkRequest(asked: AccessRequest): void {
  check("request", request, asked);
}

export function checkText(name: string, value: string): void {
  check(name, text, value);
}

function check(name: string, schema: z.ZodType, value: unknown): void {
  const issues = schema.safeParse(value).error?.issues ?? [];
  const faults = issues.map(({ path, message }) => `${z.core.toDotPath([name, ...path])}: ${message}`);
  if (faults.length > 0) throw new Failure("usage", faults.join("; "));
}
