import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

const TSC = resolve("node_modules/typescript/bin/tsc");

/** Declarations that had decayed to `any` would let these compile. */
const MISUSES = `
// @ts-expect-error Only load makes a Config.
export const forged = () => plan({ clusters: [], errors: [] });
// @ts-expect-error There is no such action.
export const action = planned.clusters[0]?.changes[0]?.action === "destroy";
export const laterCode = planned.errors[0]?.code === "a-later-code";
export const laterRisk = planned.clusters[0]?.access[0]?.risks.includes("a-later-risk");
`;

async function variablesOf(sandbox) {
  const variables = {};
  for await (const line of createInterface({ input: sandbox.stdout })) {
    const [, name, value] = /^export (\w+)='?([^']*)'?$/.exec(line) ?? [];
    if (name) variables[name] = value;
    if (name === "AWS_EC2_METADATA_DISABLED") return variables;
  }
  throw new Error("The sandbox did not start.");
}

/** Compiles the example of docs/reference/library.md in a project that has the package and demo.yaml, and runs it. */
export async function checkLibrary(command, project, env) {
  const [, example] = /^```ts\n(.*?)^```$/ms.exec(readFileSync("docs/reference/library.md", "utf8"));
  writeFileSync(join(project, "example.mts"), example + MISUSES);
  const node = (args, more) =>
    execFileSync(process.execPath, args, { cwd: project, env: { ...env, ...more }, encoding: "utf8" });
  node([TSC, "--strict", "--module", "nodenext", "--target", "es2022", "example.mts"]);

  const stdio = ["ignore", "pipe", "ignore"];
  const sandbox = spawn(command, ["sandbox", "-f", "demo.yaml"], {
    cwd: project,
    env,
    stdio,
    timeout: 60_000,
  });
  const closed = once(sandbox, "exit");
  try {
    const output = node(["example.mjs"], await variablesOf(sandbox));
    assert.match(output, / gains .*The cluster matches the file\.\n$/s);
  } finally {
    sandbox.kill();
    await closed;
  }
}
