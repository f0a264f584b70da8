import { execFile } from "node:child_process";
import { join } from "node:path";
import { OFFLINE } from "../../scripts/offline.mjs";
import { REAL_PARTS } from "./location.mjs";

export const part = (name: string): string => join(REAL_PARTS, "bin", name);

export interface Result {
  code: number | string;
  stdout: string;
  stderr: string;
}

/** Runs one of the installed programs, with the others on its PATH. */
export function runPart(
  name: string,
  args: string[],
  env: Record<string, string | undefined> = {},
): Promise<Result> {
  const options = {
    env: { ...OFFLINE, ...env, PATH: `${part("")}:${process.env.PATH}` },
    maxBuffer: 2 ** 26,
  };
  return new Promise((resolve) => {
    execFile(part(name), args, options, (error, stdout, stderr) => {
      resolve({ code: error ? (error.code ?? "killed") : 0, stdout, stderr });
    });
  });
}
