#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

/*
 * Compiling the bundle would be a fifth of a large plan's time, so the build saves V8's compiled form of it.
 * V8 ignores a cache that another version of Node made.
 */
export const CODE_CACHE: string = join(__dirname, "program.cache");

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

if (require.main === module) launch();
