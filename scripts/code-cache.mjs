import { execFile, spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { OFFLINE } from "./offline.mjs";

const SAMPLE = "scripts/warm-up.yaml";
const APPLY = ["apply", "-f", SAMPLE, "--approve", "--roles", "iam", "--timeout", "30s"];

// V8 compiles a function when it is first called, so the cache is taken at the end of a real run.
const RUN_AND_SAVE = `
  const { launch, CODE_CACHE } = require(process.argv[1]);
  const script = launch();
  process.on("exit", () => require("node:fs").writeFileSync(CODE_CACHE, script.createCachedData()));
`;

async function variablesOf(sandbox) {
  const variables = {};
  for await (const line of createInterface({ input: sandbox.stdout })) {
    const [, name, value] = /^export (\w+)='(.*)'$/.exec(line) ?? [];
    if (name) variables[name] = value;
    if (name === "AWS_EC2_METADATA_DISABLED") return variables;
  }
  throw new Error("the sandbox did not start");
}

/** Runs the built program against its sandbox, and keeps what V8 compiled. The program works without that too. */
export async function saveCompiledCode(outdir) {
  const cli = resolve(outdir, "idrecon.js");
  const env = { ...OFFLINE, HOME: await mkdtemp(join(tmpdir(), "idrecon-build-")) };
  // In a process of its own, so that its code stays out of the cache.
  const sandbox = spawn(process.execPath, [cli, "sandbox", "-f", SAMPLE], {
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    const args = ["--input-type=commonjs", "-e", RUN_AND_SAVE, cli, ...APPLY];
    await promisify(execFile)(process.execPath, args, { env: { ...env, ...(await variablesOf(sandbox)) } });
  } catch (error) {
    console.warn(
      `The warm-up run failed, so idrecon may start more slowly: ${error.stderr || error.message}`,
    );
  } finally {
    sandbox.kill();
    await rm(env.HOME, { recursive: true, force: true });
  }
}
