import type { Environment } from "./types.ts";

/** The default of the option `env`, and all that the library knows of its process. */
export function processEnvironment(): Environment {
  // oxlint-disable-next-line no-restricted-globals
  return process.env;
}
