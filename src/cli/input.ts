import {
  type Input,
  inputOf,
  inputOfRegion,
  inputWithoutFiles,
  withLateWarnings,
  withSince,
} from "../engine/input.ts";
import { readSources } from "../engine/read-sources.ts";
import { withRules } from "../engine/rules.ts";
import { Failure } from "../model/failure.ts";
import type { InputFlags } from "./flags.ts";

/** Reads `-f`, and keeps the clusters that `--cluster` and `--region` pick. */
export async function readConfigFiles(flags: InputFlags): Promise<Input> {
  const { configFile: paths } = flags;
  if (!paths) throw new Failure("usage", "Name a ClusterConfig with -f FILE. See --help.");
  const options = { env: flags.expandEnv ? process.env : undefined, namesSuffice: flags.namesSuffice };
  const sources = await readSources(paths, paths.includes("-") ? process.stdin : undefined);
  const input = await withLateWarnings(inputOf(sources, flags, options));
  return withGuardrails(await withSince(input, paths, flags.since, process.env), flags);
}

/** For a command that can do without a file. */
export async function readClusters(
  flags: InputFlags,
  defaultRegion: () => Promise<string | undefined>,
): Promise<Input> {
  if (flags.configFile) return readConfigFiles(flags);
  if (!flags.cluster && !flags.allClusters)
    throw new Failure("usage", "Name the cluster with --cluster NAME, or with -f FILE.");
  const region = flags.region ?? (await defaultRegion());
  if (!region)
    throw new Failure("usage", "Name the cluster's region with --region, AWS_REGION or a profile.");
  if (flags.allClusters) return inputOfRegion(region, flags.cluster);
  return withGuardrails(inputWithoutFiles(flags.cluster ?? [], region), flags);
}

async function withGuardrails(bare: Input, { rules, failOn = [] }: InputFlags): Promise<Input> {
  const input = await withRules(bare, rules);
  const isDefault = failOn.every((word) => word === "never");
  if (!isDefault && input.configs.length > 0)
    (await import("../rules/fail-on.ts")).checkFailOn(failOn, input.rules);
  return input;
}
