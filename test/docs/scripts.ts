import { execFile } from "node:child_process";
import { ACCOUNT, type Bed, CLI_PATH, sandboxEnvironment } from "../support/index.ts";

/** Runs a script as a CI runner does, and gives its exit code. */
export async function runScript(bed: Bed, script: string): Promise<number | string> {
  return (await runShell(bed, script)).code;
}

export function runShell(bed: Bed, script: string): Promise<{ code: number | string; output: string }> {
  const job = {
    NODE: process.execPath,
    CLI_PATH,
    GITHUB_STEP_SUMMARY: "summary.md",
    CLUSTER: "prod",
    ACCOUNT,
  };
  const options = { cwd: bed.dir, env: sandboxEnvironment(bed.sandbox, bed.dir, { env: job }) };
  const withCli = `idrecon() { "$NODE" "$CLI_PATH" "$@"; }\n${script}`;
  return new Promise((resolve) => {
    execFile("bash", ["-eo", "pipefail", "-c", withCli], options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? "killed") : 0, output: stdout + stderr }),
    );
  });
}
