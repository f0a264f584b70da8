import { withActionWarnings } from "../config/check-actions.ts";
import { type LoadOptions, loadConfigs, type Source } from "../config/load.ts";
import { type ClusterConfig, emptyConfig } from "../model/config.ts";
import { Failure } from "../model/failure.ts";
import type { RunError } from "../model/plan.ts";
import type { Declaration } from "./fleet.ts";

export interface Input extends Declaration {
  sources: Source[];
  options: LoadOptions;
}

/** Loads what has been read, and keeps the clusters that `cluster` and `region` pick. */
export function inputOf(
  { sources, errors: unread }: { sources: Source[]; errors: RunError[] },
  { cluster, region }: { cluster?: string; region?: string },
  options: LoadOptions,
): Input {
  const loaded = loadConfigs(sources, options);
  const errors = [...unread, ...loaded.errors];
  const configs = loaded.clusters.filter(
    (config) => config.name === (cluster ?? config.name) && config.region === (region ?? config.region),
  );
  if (configs.length === 0 && errors.length === 0) {
    const held = loaded.clusters.map((config) => `${config.name} (${config.region})`).join(", ");
    throw new Failure("usage", `--cluster and --region match no cluster of the files, which hold ${held}.`);
  }
  return { configs, declared: loaded.clusters, errors, sources, options };
}

/** Adds the warnings that need data which most runs never load. */
export async function withLateWarnings(input: Input): Promise<Input> {
  const checked = new Map<ClusterConfig, ClusterConfig>();
  for (const config of input.configs) checked.set(config, await withActionWarnings(config));
  const declared = input.declared.map((config) => checked.get(config) ?? config);
  return { ...input, configs: [...checked.values()], declared };
}

/** For a run that names its cluster and has no file. */
export function inputWithoutFiles(cluster: string, region: string): Input {
  const configs = [emptyConfig(cluster, region)];
  return { configs, declared: configs, errors: [], sources: [], options: {} };
}
