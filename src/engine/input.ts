import { withActionWarnings } from "../config/check-actions.ts";
import { type LoadOptions, loadConfigs, type Source } from "../config/load.ts";
import type { Environment } from "../config/source.ts";
import { type ClusterConfig, emptyConfig } from "../model/config.ts";
import { Failure } from "../model/failure.ts";
import { hasWildcard, isPicked, unmatchedGlob } from "../model/glob.ts";
import type { RunError } from "../model/plan.ts";
import type { FleetDeclaration } from "./fleet.ts";

export interface Input extends FleetDeclaration {
  sources: Source[];
  options: LoadOptions;
}

/** Loads what has been read, and keeps the clusters that `cluster` and `region` pick. */
export function inputOf(
  { sources, errors: unread }: { sources: Source[]; errors: RunError[] },
  { cluster = [], region }: { cluster?: string | string[]; region?: string },
  options: LoadOptions,
): Input {
  const loaded = loadConfigs(sources, options);
  const errors = [...unread, ...loaded.errors];
  const globs = [cluster].flat();
  const inRegion = loaded.clusters.filter((config) => config.region === (region ?? config.region));
  const configs = inRegion.filter(({ name }) => isPicked(globs, name));
  const names = inRegion.map(({ name }) => name);
  const unmatched = unmatchedGlob(globs, names);
  if ((configs.length === 0 || unmatched !== undefined) && errors.length === 0) {
    const held = loaded.clusters.map((config) => `${config.name} (${config.region})`).join(", ");
    const what = configs.length === 0 ? "--cluster and --region match" : `--cluster ${unmatched} matches`;
    throw new Failure("usage", `${what} no cluster of the files, which hold ${held}.`);
  }
  // These belong to no one cluster, so they are reported once, with the first.
  configs[0]?.findings.unshift(...loaded.findings);
  return { configs, declared: loaded.clusters, errors, sources, options };
}

/** Adds the warnings that need data which most runs never load. */
export async function withLateWarnings(input: Input): Promise<Input> {
  const checked = new Map<ClusterConfig, ClusterConfig>();
  for (const config of input.configs) checked.set(config, await withActionWarnings(config));
  const declared = input.declared.map((config) => checked.get(config) ?? config);
  return { ...input, configs: [...checked.values()], declared };
}

/** With a `ref`, compares the files at `paths` with what they were in that commit. */
export async function withSince(
  input: Input,
  paths: string[],
  ref: string | undefined,
  env: Environment,
): Promise<Input> {
  if (ref === undefined || input.configs.length === 0) return input;
  const { compareWithCommit } = await import("./since.ts");
  return { ...input, since: await compareWithCommit(input, paths, ref, env) };
}

/** For a run that names its clusters and has no file. */
export function inputWithoutFiles(clusters: string[], region: string): Input {
  const glob = clusters.find(hasWildcard);
  if (glob)
    throw new Failure(
      "usage",
      `--cluster ${glob} picks among the clusters of files. Add -f, or give one cluster's name.`,
    );
  const configs = [...new Set(clusters)].map((name) => emptyConfig(name, region));
  return { configs, declared: configs, errors: [], sources: [], options: {} };
}

/** For a run over the clusters that a region turns out to have, or those of them that the globs match. */
export function inputOfRegion(region: string, globs: string[] = []): Input {
  return { ...inputWithoutFiles([], region), toList: { region, globs } };
}
