import { expect } from "vitest";
import { type Command, type EngineRun, runEngine } from "../faults/support/host.ts";
import type { Bed, ConfigSpec } from "../support/index.ts";

type Flags = Partial<Command>;

export function apply(bed: Bed, file: ConfigSpec, flags: Flags = {}): Promise<EngineRun> {
  return runEngine(bed.sandbox, { name: "apply", file, ...flags });
}

export function prune(bed: Bed, file: ConfigSpec, flags: Flags = {}): Promise<EngineRun> {
  return apply(bed, file, { prune: true, ...flags });
}

export async function succeeds(running: Promise<EngineRun>): Promise<EngineRun> {
  const run = await running;
  expect(run.problems).toEqual([]);
  return run;
}

export function messagesOf({ findings }: EngineRun, code: string): string {
  return findings.flatMap((finding) => (finding.code === code ? finding.message : [])).join("\n");
}
