import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pipelineFiles } from "../docs/examples.ts";
import { type Result, runPart } from "./parts.ts";

const workflows = [...pipelineFiles()].filter(([path]) => path.startsWith(".github/"));

function lint(workflow: string): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "idrecon-workflow-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "workflow.yaml"), workflow);
  return runPart("actionlint", ["-oneline", join(folder, "workflow.yaml")]);
}

test.each(workflows)("%s passes actionlint", async (_path, workflow) => {
  expect(await lint(workflow)).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("actionlint sees a wrong expression and, through shellcheck, an unquoted variable", async () => {
  const broken = workflows[0]![1].replace("github.ref", "github.reff").replace('"$NUMBER"', "$NUMBER");
  const { stdout } = await lint(broken);
  expect(stdout).toContain('"reff"');
  expect(stdout).toContain("SC2086");
});
