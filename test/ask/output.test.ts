import { expect, test } from "vitest";
import { clusterConfig, startBed } from "../support/index.ts";
import { addPerson } from "./support.ts";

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
