import { split } from "shlex";
import { expect, test } from "vitest";
import { blocksOf } from "../docs/examples.ts";
import { clusterConfig, startBed } from "../support/index.ts";
import { addPerson } from "./support.ts";

test.each(["denied-pod", "off-boarding"])("the commands of the guide %s do what it says", async (guide) => {
  const bed = await startBed();
  const page = `docs/guides/${guide}.md`;
  const lines = blocksOf(page, "sh").join("").replaceAll("\\\n", "").trim().split("\n");
  let output = "";
  for (const line of lines) {
    const run = await bed.run(split(line.replace(/ [>#] .*/, "")).slice(1));
    expect(run.code, run.output).toBe(Number(/exits with (\d)/.exec(line)?.[1] ?? 0));
    output += run.stdout;
  }
  for (const shown of blocksOf(page, "text").join("").trim().split("\n")) expect(output).toContain(shown);
});

test("over a fleet, explain opens with a line for each cluster, and who-can says its limits once", async () => {
  const bed = await startBed();
  bed.scene.addCluster("staging");
  addPerson(bed, "leaver", "View");
  const files = ["prod", "staging", "gone"].flatMap((name) => ["-f", bed.write(clusterConfig({ name }))]);
  const explained = await bed.run(["explain", "leaver", ...files]);
  expect(explained.stdout.split("\n").slice(0, 3)).toEqual([
    expect.stringMatching(/^prod .*: has access: .*role\/leaver$/),
    expect.stringMatching(/^staging .*: no access$/),
    expect.stringMatching(/^not checked: .*gone/),
  ]);
  const asked = await bed.run(["who-can", "s3:GetObject", ...files, "-o", "markdown"]);
  expect(asked.stdout.match(/Resource policies/g)).toHaveLength(1);
  expect([explained.code, asked.code]).toEqual([1, 1]);
});

test("Kubernetes' controllers are folded unless -v", async () => {
  const bed = await startBed();
  const words = ["who-can", "get", "secrets", "--sandbox", "--cluster", "messy"];
  expect((await bed.run(words)).stdout).not.toContain("garbage-collector");
  expect((await bed.run([...words, "-v"])).stdout).toContain("garbage-collector");
});
