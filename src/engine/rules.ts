import type { Source } from "../config/source.ts";
import type { FleetDeclaration } from "./fleet.ts";
import { readSources } from "./read-sources.ts";

/** Adds the rules of these files and texts. A fault in one leaves no cluster to run on. */
export async function withRules<Input extends FleetDeclaration>(
  input: Input,
  paths: string[] = [],
  texts: Source[] = [],
): Promise<Input> {
  if (paths.length + texts.length === 0) return input;
  const [{ readRules }, files] = await Promise.all([import("../rules/read.ts"), readSources(paths)]);
  const today = new Date().toISOString().slice(0, "YYYY-MM-DD".length);
  const { errors, ...rules } = readRules([...files.sources, ...texts], today);
  const faults = [...files.errors, ...errors];
  return faults.length > 0
    ? { ...input, configs: [], errors: [...faults, ...input.errors] }
    : { ...input, rules };
}
