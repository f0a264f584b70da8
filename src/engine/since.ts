import { type Loaded, loadConfigs } from "../config/load.ts";
import type { Environment } from "../config/source.ts";
import { statedAccount } from "../model/config-parts.ts";
import type { ClusterConfig } from "../model/config.ts";
import { type Difference, differenceOf } from "../planner/since/difference.ts";
import type { Since } from "./fleet.ts";
import type { Input } from "./input.ts";
import { readCommit } from "./read-commit.ts";

/** A cluster whose earlier declaration cannot be loaded is planned whole, as what has left its file is unknown. */
export async function compareWithCommit(
  input: Input,
  paths: string[],
  ref: string,
  env: Environment,
): Promise<Since> {
  const { commit, sources, deleted } = await readCommit(paths, ref, input.sources, env);
  const earlier = loadConfigs(sources, input.options);
  const before = byClusterKey(earlier);
  const withDeleted =
    deleted.length > 0 && byClusterKey(loadConfigs([...sources, ...deleted], input.options));

  function difference(config: ClusterConfig): Difference {
    const former = before.get(clusterKey(config));
    if (!former || earlier.isPartial) return "whole";
    if (withDeleted) {
      const fuller = withDeleted.get(clusterKey(config));
      if (!fuller || differenceOf(former, fuller) !== "none") return "whole";
    }
    return differenceOf(former, config);
  }
  const named = new Set(input.declared.map(({ name, region }) => `${name} ${region}`));
  const dropped = earlier.clusters.filter(({ name, region }) => !named.has(`${name} ${region}`));
  return {
    ref,
    commit,
    differences: new Map(input.configs.map((config) => [config, difference(config)])),
    // A cluster with an error is left out too.
    dropped: input.errors.length > 0 ? [] : dropped.map(({ name }) => name),
    expandsEnv: input.options.env !== undefined,
  };
}

function clusterKey(config: ClusterConfig): string {
  return `${config.name} ${config.region} ${statedAccount(config)}`;
}

function byClusterKey({ clusters }: Loaded): Map<string, ClusterConfig> {
  return new Map(clusters.map((config) => [clusterKey(config), config]));
}
