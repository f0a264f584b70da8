#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

/*
 * Compiling the bundle would be a fifth of a large plan's time, so the build saves V8's compiled form of it.
 * V8 ignores a cache that another version of Node made.
 */
export const CODE_CACHE: string = join(__dirname, "program.cache");

const OPTIMISE_AFTER_MICROSECONDS = 1_500_000;

function savedCode(): Buffer | undefined {
  try {
    return readFileSync(CODE_CACHE);
  } catch {
    return undefined;
  }
}

export function launch(): Script {
  const filename = join(__dirname, "program.js");
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData: savedCode() });
  const program = script.runInThisContext() as (load: NodeJS.Require) => void;
  program(require);
  return script;
}

/**
 * A run is short and makes much short-lived data, so V8's defaults, which suit servers, cost it memory and
 * time. Flags come and go between versions of V8, so they are set only on those that are known to have them.
 */
function tuneForShortRuns(): void {
  if (!/^1[1-3]\./.test(process.versions.v8)) return;
  const { setFlagsFromString } = require("node:v8") as typeof import("node:v8");
  setFlagsFromString("--heap-growing-percent=40");
  // The optimising compiler pays for itself only in a run that keeps the processor busy for longer.
  setFlagsFromString("--no-opt");
  const watch = setInterval(() => {
    if (process.cpuUsage().user < OPTIMISE_AFTER_MICROSECONDS) return;
    setFlagsFromString("--opt");
    clearInterval(watch);
  }, 250).unref();
}

if (require.main === module) {
  launch();
  // Code caches, Node's own included, are refused once a flag has changed.
  setTimeout(tuneForShortRuns);
}
