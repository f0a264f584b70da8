import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { OFFLINE } from "./offline.mjs";

const SAMPLE = "scripts/warm-up.yaml";

// V8 compiles a function when it is first called, so the cache is taken at the end of a real run.
const RUN_AND_SAVE = `
  const { launch, CODE_CACHE } = require(process.argv[1]);
  const script = launch();
  process.on("exit", () => require("node:fs").writeFileSync(CODE_CACHE, script.createCachedData()));
`;

/** Runs the built program in its sandbox, and keeps what V8 compiled. The program works without that too. */
export async function saveCompiledCode(outdir) {
  const home = await mkdtemp(join(tmpdir(), "idrecon-build-"));
  const apply = ["apply", "-f", SAMPLE, "--approve", "--roles", "iam", "--sandbox", "--timeout", "30s"];
  try {
    const args = ["--input-type=commonjs", "-e", RUN_AND_SAVE, resolve(outdir, "idrecon.js"), ...apply];
    await promisify(execFile)(process.execPath, args, { env: { ...OFFLINE, HOME: home } });
  } catch (error) {
    console.warn(
      `The warm-up run failed, so idrecon may start more slowly: ${error.stderr || error.message}`,
    );
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}
