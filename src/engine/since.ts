import { loadConfigs } from "../config/load.ts";
import type { Environment } from "../config/source.ts";
import { statedAccount } from "../model/config-parts.ts";
import type { ClusterConfig } from "../model/config.ts";
import { differenceOf } from "../planner/since/difference.ts";
import type { Since } from "./fleet.ts";
import type { Input } from "./input.ts";
import { readCommit } from "./read-commit.ts";

/** Where the earlier declaration is unknown, so is what has left it, and the cluster is planned whole. */
export async function compareWithCommit(
  input: Input,
  paths: string[],
  ref: string,
  env: Environment,
): Promise<Since> {
  const earlier = loadConfigs(await readCommit(paths, ref, input.sources, env), input.options);
  const placeOf = (config: ClusterConfig): string =>
    `${config.name} ${config.region} ${statedAccount(config)}`;
  const before = new Map(
    (earlier.isPartial ? [] : earlier.clusters).map((config) => [placeOf(config), config]),
  );
  const differences = input.configs.map((config) => {
    const former = before.get(placeOf(config));
    return [config, former ? differenceOf(former, config) : "whole"] as const;
  });
  return { ref, differences: new Map(differences) };
}
