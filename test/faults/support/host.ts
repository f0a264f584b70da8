import { connectFleet } from "../../../src/engine/connect.ts";
import type { Fleet } from "../../../src/engine/fleet.ts";
import type { Host } from "../../../src/engine/host.ts";
import { inputOf } from "../../../src/engine/input.ts";
import type { Job } from "../../../src/engine/job.ts";
import { applyJob } from "../../../src/engine/jobs/apply.ts";
import { deleteJob } from "../../../src/engine/jobs/delete.ts";
import { entriesJob, podIdentityJob } from "../../../src/engine/jobs/migrate.ts";
import { withRules } from "../../../src/engine/rules.ts";
import { run } from "../../../src/engine/run.ts";
import type { ReconcileOptions } from "../../../src/model/goal.ts";
import type { AccessNote, Change, Finding, Report } from "../../../src/model/plan.ts";
import { Lifetime } from "../../../src/net/lifetime.ts";
import { parseSavedPlan } from "../../../src/report/saved-plan.ts";
import { isUnfinished } from "../../../src/report/summary.ts";
import { rulesText } from "../../rules/support.ts";
import { type Call, type ConfigSpec, clusterConfig, type Sandbox } from "../../support/index.ts";

/* Hosts the engine in this process, over HTTP to a sandbox, for tests that need hundreds of runs. */

export interface Command {
  name: "apply" | "delete" | "migrate pod-identity" | "migrate access-entries";
  file?: ConfigSpec;
  /** The documents of other clusters of the run. */
  others?: ConfigSpec[];
  cluster?: string;
  include?: string[];
  exclude?: string[];
  prune?: boolean;
  roles?: ReconcileOptions["roles"];
  force?: string[];
  /** The migrations go all the way unless these say otherwise. */
  removeOidcProviderTrustRelationship?: boolean;
  targetAuthenticationMode?: "API" | "API_AND_CONFIG_MAP";
  rollback?: boolean;
}

export interface EngineRun {
  /** Why the CLI would not exit 0. */
  problems: string[];
  changes: Change[];
  findings: Finding[];
  access: AccessNote[];
  writes: Call[];
  /** What `plan -o json` would have printed before the run. */
  plan?: string;
}

export interface EngineOptions {
  lifetime?: Lifetime;
  /** Happens between the plan and its execution, which is then held to that plan. */
  duringReview?: () => void;
  /** The text of a saved plan, as for `--plan`. */
  saved?: string;
  /** The expression of a rule. */
  deny?: string;
}

/** Polls and retries `haste` times sooner than a real run, as the sandbox is far quicker than AWS. */
export class FastLifetime extends Lifetime {
  private readonly haste: number;

  constructor(haste = 25) {
    super(100_000);
    this.haste = haste;
  }

  override sleep(ms: number): Promise<void> {
    return super.sleep(ms / this.haste);
  }
}

function jobOf({ name, ...flags }: Command): Job {
  const options = { ...flags, owner: "default" };
  const jobs: Record<Command["name"], Job> = {
    apply: applyJob(options, { errors: [], declared: [] }),
    delete: deleteJob(options),
    "migrate pod-identity": podIdentityJob({ removeOidcProviderTrustRelationship: true, ...options }),
    "migrate access-entries": entriesJob({ targetAuthenticationMode: "API", ...options }),
  };
  return jobs[name];
}

/** The same command for the built CLI, less the file. */
export function argumentsOf({ name, prune, roles, force = [] }: Command): string[] {
  return [
    ...name.split(" "),
    "--approve",
    ...(prune ? ["--prune", "--owner", "default"] : []),
    ...(roles ? ["--roles", roles] : []),
    ...force.flatMap((rule) => ["--force", rule]),
    ...(name === "migrate pod-identity" ? ["--remove-oidc-provider-trust-relationship"] : []),
    ...(name === "migrate access-entries" ? ["--target-authentication-mode", "API"] : []),
  ];
}

export function fleetOf(
  sandbox: Sandbox,
  text: string,
  lifetime: Lifetime = new FastLifetime(),
  cluster?: string,
): Fleet {
  const input = inputOf(
    { sources: [{ name: "cluster.yaml", bytes: Buffer.from(text) }], errors: [] },
    { cluster },
    {},
  );
  if (input.errors.length > 0)
    throw new Error(`The test's file is not valid: ${JSON.stringify(input.errors)}`);
  return connectFleet(input, { network: { proxyFor: () => "" }, lifetime, concurrency: 16, sandbox });
}

export async function runEngine(
  sandbox: Sandbox,
  command: Command,
  { lifetime, duringReview, saved, deny }: EngineOptions = {},
): Promise<EngineRun> {
  let plan: Report | undefined;
  const host: Host = {
    onEvent() {},
    async approve(shown) {
      plan = shown.report;
      duringReview?.();
      return duringReview ? "as shown" : "in advance";
    },
  };
  const firstCall = sandbox.calls.length;
  const text = [command.file, ...(command.others ?? [])].map((spec) => clusterConfig(spec)).join("---\n");
  const rules = deny ? [{ name: "rules.yaml", bytes: Buffer.from(rulesText([{ name: "test", deny }])) }] : [];
  const fleet = await withRules(fleetOf(sandbox, text, lifetime, command.cluster), [], rules);
  const { report } = await run(
    fleet,
    jobOf(command),
    host,
    saved ? parseSavedPlan(saved, "plan.json") : undefined,
  );
  const changes = report.clusters.flatMap((cluster) => cluster.changes);
  const findings = report.clusters.flatMap((cluster) => cluster.findings);
  const problems = [
    ...report.errors.map(({ message }) => message),
    ...changes
      .filter(isUnfinished)
      .map(({ address, error, blocked }) => `${address}: ${error ?? blocked?.message}`),
    ...findings.filter(({ severity }) => severity === "error").map(({ message }) => message),
  ];
  const access = report.clusters.flatMap((cluster) => cluster.access);
  return {
    problems,
    changes,
    findings,
    access,
    plan: JSON.stringify(plan),
    writes: sandbox.calls.slice(firstCall).filter((call) => call.isWrite),
  };
}
