import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Sandbox } from "../../src/sandbox/index.ts";
import { CLI_PATH, sandboxEnvironment } from "../support/run.ts";

const GNU_TIME = "/usr/bin/time";

export interface Cost {
  seconds: number;
  calls: number;
  /** The peak of the largest process. */
  mebibytes: number;
}

export const idrecon = (...args: string[]) => [process.execPath, CLI_PATH, ...args];

/** Runs a command against the sandbox, and throws unless it exits with 0. */
export async function measure(sandbox: Sandbox, folder: string, argv: string[], env = {}): Promise<Cost> {
  if (!existsSync(GNU_TIME)) throw new Error(`The benchmarks measure memory with GNU time, at ${GNU_TIME}.`);
  const peakFile = join(folder, "peak");
  const options = { cwd: folder, env: sandboxEnvironment(sandbox, folder, { env }), maxBuffer: 2 ** 28 };
  sandbox.calls.length = 0;
  const startedAt = performance.now();
  await promisify(execFile)(GNU_TIME, ["-f", "%M", "-o", peakFile, ...argv], options);
  return {
    seconds: (performance.now() - startedAt) / 1000,
    calls: sandbox.calls.length,
    mebibytes: Number(readFileSync(peakFile, "utf8")) / 1024,
  };
}

export async function median(runs: number, run: () => Promise<Cost>): Promise<Cost> {
  const costs: Cost[] = [];
  for (let count = 0; count < runs; count++) costs.push(await run());
  return middleOf(costs);
}

export function middleOf(costs: Cost[]): Cost {
  return costs.toSorted((left, right) => left.seconds - right.seconds)[Math.floor(costs.length / 2)];
}

export function show(label: string, cost: Cost): Cost {
  const { seconds, calls, mebibytes } = cost;
  const figures = [
    `${seconds.toFixed(2).padStart(6)} s`,
    `${String(calls).padStart(6)} calls`,
    `${mebibytes.toFixed(0).padStart(4)} MiB`,
  ];
  console.log(`  ${label.padEnd(36)}${figures.join(" ")}`);
  return cost;
}
