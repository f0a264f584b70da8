import type { ClusterConfig } from "../model/config.ts";
import { asFailure } from "../model/failure.ts";
import { clusterPrefix, type RunError } from "../model/plan.ts";
import type { RuleSet } from "../model/rules.ts";
import type { DeclaredEdits, Difference } from "../planner/since/difference.ts";
import type { ConnectionOptions } from "./open-cloud.ts";

/** What the user's files say, and which of their clusters a run is for. */
export interface FleetDeclaration {
  /** The selected clusters. One with an error in any of its documents is left out. */
  configs: ClusterConfig[];
  /** The same before selection, which picks changes and never trims what is declared. */
  declared: ClusterConfig[];
  errors: RunError[];
  rules?: RuleSet;
  since?: Since;
  /** For `--all-clusters`: there are no configs until this region has been listed. */
  toList?: { region: string; globs: string[] };
}

/** How each selected cluster's declaration differs from a commit's. */
export interface Since {
  ref: string;
  /** What `ref` names now. */
  commit: string;
  differences: Map<ClusterConfig, Difference>;
  /** The clusters that the commit declared and the files no longer do. */
  dropped: string[];
  /** Both sides were read with today's environment variables. */
  expandsEnv: boolean;
}

/** Undefined where the cluster is planned whole, or not at all. */
export function editsSince(
  { since }: Pick<FleetDeclaration, "since">,
  config: ClusterConfig,
): DeclaredEdits | undefined {
  const difference = since?.differences.get(config);
  return typeof difference === "object" ? difference : undefined;
}

/** The unit of every run. */
export interface Fleet extends FleetDeclaration {
  connection: ConnectionOptions;
}

/** A fault that ends one cluster's run, and no other's. */
export function clusterError(config: ClusterConfig, error: unknown): RunError {
  const { code, message, at } = asFailure(error);
  const cluster = { name: config.name, region: config.region };
  return { code, message: clusterPrefix(cluster) + message, ...at, cluster };
}

/** Works on all the selected clusters at once. One that fails adds to the input's errors and hides no other. */
export async function onEachCluster<Result>(
  fleet: Fleet,
  work: (config: ClusterConfig) => Promise<Result>,
): Promise<{ results: Result[]; errors: RunError[] }> {
  const outcomes = await Promise.all(
    fleet.configs.map((config) =>
      work(config).then(
        (result) => ({ results: [result], errors: [] }),
        (error: unknown) => ({ results: [], errors: [clusterError(config, error)] }),
      ),
    ),
  );
  return {
    results: outcomes.flatMap(({ results }) => results),
    errors: [...fleet.errors, ...outcomes.flatMap(({ errors }) => errors)],
  };
}
