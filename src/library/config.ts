import {
  type Input,
  inputOf,
  inputOfRegion,
  inputWithoutFiles,
  withLateWarnings,
  withSince,
} from "../engine/input.ts";
import { readSources, type Source } from "../engine/read-sources.ts";
import { Failure, runErrorOf } from "../model/failure.ts";
import { checkAllClusters, checkClusterName, checkOptions, checkSources } from "./arguments.ts";
import { processEnvironment } from "./process-environment.ts";
import type { AllClusters, ClusterName, Config, ConfigSource, LoadOptions } from "./types.ts";

/** What each handle stands for, out of its holder's reach. */
const inputs = new WeakMap<object, Input>();

export async function loadConfig(sources: ConfigSource[], options: LoadOptions): Promise<Config> {
  const input = await readInput(sources, options).catch(
    (error: unknown): Input => ({
      configs: [],
      declared: [],
      errors: [runErrorOf(error)],
      sources: [],
      options: {},
    }),
  );
  const clusters = input.configs.map(({ name, region }) => ({ name, region }));
  const handle = Object.freeze({ clusters, errors: structuredClone(input.errors) }) as unknown as Config;
  inputs.set(handle, input);
  return handle;
}

async function readInput(sources: ConfigSource[], options: LoadOptions): Promise<Input> {
  checkSources(sources);
  checkOptions("load", options);
  const [paths, texts] = pathsAndTexts(sources);
  const files = await readSources(paths);
  const env = options.expandEnv ? (options.env ?? processEnvironment()) : undefined;
  if (options.since !== undefined && texts.length > 0)
    throw new Failure("usage", "options.since: It compares files in Git, so give paths and no text.");
  const input = inputOf({ sources: [...files.sources, ...texts], errors: files.errors }, options, { env });
  return withSince(await withLateWarnings(input), paths, options.since, options.env ?? processEnvironment());
}

export function pathsAndTexts(sources: ConfigSource[]): [string[], Source[]] {
  const texts = sources.filter((source) => typeof source !== "string");
  return [
    sources.filter((source) => typeof source === "string"),
    texts.map(({ name, text }) => ({ name, bytes: Buffer.from(text) })),
  ];
}

export function inputOfConfig(config: Config): Input {
  const input = inputs.get(config);
  if (!input) throw new Failure("usage", "config: Give what load() resolved to.");
  return input;
}

export function inputOfTarget(target: Config | ClusterName): Input {
  const input = inputs.get(target);
  if (input) return input;
  const cluster = target as ClusterName;
  checkClusterName(cluster);
  return inputWithoutFiles([cluster.name], cluster.region);
}

export function inputOfExport(target: Config | ClusterName | AllClusters): Input {
  if (!Object.hasOwn(Object(target), "allClusters")) return inputOfTarget(target as Config | ClusterName);
  const all = target as AllClusters;
  checkAllClusters(all);
  return inputOfRegion(all.region);
}
