import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { ACTION } from "../action/runner.ts";
import { pipelineFiles } from "../docs/examples.ts";
import { type Result, runPart } from "./parts.ts";

const RELEASE = readFileSync(".github/workflows/release.yaml", "utf8");

/** actionlint does not read a composite action's steps, so they are given to it as a workflow's. */
const ACTION_AS_WORKFLOW = stringify({
  on: {
    workflow_call: {
      inputs: Object.fromEntries(Object.keys(ACTION.inputs).map((name) => [name, { type: "string" }])),
    },
  },
  jobs: { action: { "runs-on": "ubuntu-latest", steps: ACTION.runs.steps } },
});

const workflows = new Map([
  ...[...pipelineFiles()].filter(([path]) => path.startsWith(".github/")),
  [".github/workflows/release.yaml", RELEASE],
  ["action.yml", ACTION_AS_WORKFLOW],
]);

/** In a repository that holds the Action, where actionlint checks its metadata and the inputs given to it. */
function lint(workflow: string): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "idrecon-workflow-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of [".git", ".github/workflows"]) mkdirSync(join(folder, name), { recursive: true });
  cpSync("action.yml", join(folder, "action.yml"));
  const path = join(folder, ".github/workflows/workflow.yaml");
  writeFileSync(path, workflow.replaceAll("OWNER/idrecon@COMMIT", "./"));
  return runPart("actionlint", ["-oneline", path]);
}

test.each([...workflows])("%s passes actionlint", async (_path, workflow) => {
  expect(await lint(workflow)).toEqual({ code: 0, stdout: "", stderr: "" });
});

test.each([
  [".github/workflows/identity-plan.yaml", "files:", "flies:", '"flies" is not defined'],
  ["action.yml", "inputs.token", "inputs.tokn", '"tokn" is not defined'],
  [".github/workflows/release.yaml", 'create "$GITHUB_REF_NAME"', "create $NAME", "SC2086"],
])("actionlint sees a mistake in %s", async (path, right, wrong, message) => {
  expect((await lint(workflows.get(path)!.replace(right, wrong))).stdout).toContain(message);
});
