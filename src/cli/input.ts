import { type LoadOptions, loadConfigs, type Source } from "../config/load.ts";
import type { Declaration } from "../engine/fleet.ts";
import { emptyConfig } from "../model/config.ts";
import { Failure } from "../model/failure.ts";
import type { InputFlags } from "./flags.ts";
import { readSources } from "./read-sources.ts";

export interface Input extends Declaration {
  sources: Source[];
  options: LoadOptions;
}

/** Reads `-f`, and keeps the clusters that `--cluster` and `--region` pick. */
export async function readConfigFiles(flags: InputFlags): Promise<Input> {
  const { configFile: paths, cluster, region } = flags;
  if (!paths) throw new Failure("usage", "Name a ClusterConfig with -f FILE. See --help.");
  const options = flags.expandEnv ? { env: process.env } : {};
  const { sources, errors: unread } = await readSources(paths);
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

/** For a command that can do without a file. */
export async function readClusters(
  flags: InputFlags,
  defaultRegion: () => Promise<string | undefined>,
): Promise<Input> {
  if (flags.configFile) return readConfigFiles(flags);
  if (!flags.cluster) throw new Failure("usage", "Name the cluster with --cluster NAME, or with -f FILE.");
  const region = flags.region ?? (await defaultRegion());
  if (!region)
    throw new Failure("usage", "Name the cluster's region with --region, AWS_REGION or a profile.");
  const configs = [emptyConfig(flags.cluster, region)];
  return { configs, declared: configs, errors: [], sources: [], options: {} };
}
