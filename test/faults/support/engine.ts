import { AwsConnector } from "../../../src/aws/connect.ts";
import { loadConfigs } from "../../../src/config/load.ts";
import { applyCluster } from "../../../src/engine/apply-cluster.ts";
import { openCloud, type ConnectionOptions } from "../../../src/engine/open-cloud.ts";
import { type PlanRequest, planCluster } from "../../../src/engine/plan-cluster.ts";
import { entriesMigration } from "../../../src/migrate/access-entries.ts";
import { podIdentityMigration } from "../../../src/migrate/pod-identity.ts";
import type { ClusterConfig } from "../../../src/model/config.ts";
import { asFailure } from "../../../src/model/failure.ts";
import { type ReconcileOptions, defaultOptions } from "../../../src/model/goal.ts";
import type { Change } from "../../../src/model/plan.ts";
import { Lifetime } from "../../../src/net/lifetime.ts";
import { changesOf } from "../../../src/planner/changes.ts";
import { declaredGoals } from "../../../src/planner/goals/declared.ts";
import { deletionGoals } from "../../../src/planner/goals/deletion.ts";
import { parseForce } from "../../../src/planner/guards/force.ts";
import { isUnfinished } from "../../../src/report/summary.ts";
import { type Call, type ConfigSpec, clusterConfig, type Sandbox } from "../../support/index.ts";

/* Drives the engine in this process, over HTTP to a sandbox, for tests that need hundreds of runs. */

export interface Command {
  name: "apply" | "delete" | "migrate pod-identity" | "migrate access-entries";
  file?: ConfigSpec;
  prune?: boolean;
  roles?: ReconcileOptions["roles"];
  force?: string[];
}

export interface EngineRun {
  /** Why the CLI would not exit 0. */
  problems: string[];
  changes: Change[];
  writes: Call[];
}

export interface EngineOptions {
  lifetime?: Lifetime;
  /** Happens between the plan and its execution, which is then held to that plan. */
  duringReview?: () => void;
}

/** Polls and retries `haste` times sooner than a real run, as the sandbox is far quicker than AWS. */
export class HurriedLifetime extends Lifetime {
  private readonly haste: number;

  constructor(haste = 25) {
    super(100_000);
    this.haste = haste;
  }

  override sleep(ms: number): Promise<void> {
    return super.sleep(ms / this.haste);
  }
}

function configOf({ file }: Command): ClusterConfig {
  const { clusters, errors } = loadConfigs([
    { name: "cluster.yaml", bytes: Buffer.from(clusterConfig(file)) },
  ]);
  if (!clusters[0]) throw new Error(`The test's file is not valid: ${JSON.stringify(errors)}`);
  return clusters[0];
}

function requestOf(command: Command, config: ClusterConfig): PlanRequest {
  const { name, prune = false, roles = "stack", force = [] } = command;
  const options = { ...defaultOptions({}), prune, roles };
  const selection = { include: [], exclude: [] };
  const goalSets: Record<Command["name"], PlanRequest["goalSet"]> = {
    apply: (snapshot) => declaredGoals(config, options, false, snapshot),
    delete: (snapshot) => deletionGoals(config, options, snapshot),
    "migrate pod-identity": (snapshot) =>
      podIdentityMigration({ config, options, selection, removeIrsa: true }, snapshot),
    "migrate access-entries": (snapshot) => entriesMigration("API", options, snapshot),
  };
  return { goalSet: goalSets[name], selection, force: force.map(parseForce) };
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

function reachOf(sandbox: Sandbox, lifetime: Lifetime): ConnectionOptions {
  const network = { proxyFor: () => "" };
  return { network, lifetime, connector: new AwsConnector({ network, lifetime, concurrency: 16, sandbox }) };
}

export async function runEngine(
  sandbox: Sandbox,
  command: Command,
  { lifetime = new HurriedLifetime(), duringReview }: EngineOptions = {},
): Promise<EngineRun> {
  const config = configOf(command);
  const request = requestOf(command, config);
  const connection = reachOf(sandbox, lifetime);
  const reopen = () => openCloud(config, connection);
  const firstCall = sandbox.calls.length;
  const writes = () => sandbox.calls.slice(firstCall).filter((call) => call.isWrite);
  try {
    const cloud = await reopen();
    const plan = await planCluster(cloud.observer, request);
    const reviewed = duringReview && new Map(changesOf(plan.steps).map((change) => [change.address, change]));
    duringReview?.();
    const execution = {
      ...request,
      reviewed,
      waited: Boolean(duringReview),
      laneWidth: 16,
      onEvent: () => {},
      reopen,
    };
    const { changes, findings } = await applyCluster(cloud, plan, execution);
    const problems = [
      ...changes
        .filter(isUnfinished)
        .map(({ address, error, blocked }) => `${address}: ${error ?? blocked?.message}`),
      ...findings.filter(({ severity }) => severity === "error").map(({ message }) => message),
    ];
    return { problems, changes, writes: writes() };
  } catch (error) {
    return { problems: [asFailure(error).message], changes: [], writes: writes() };
  }
}
