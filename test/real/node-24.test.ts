import { expect, test } from "vitest";
import { accessEntry, association, grant, irsa, startBed } from "../support/index.ts";
import { CLI_PATH, sandboxEnvironment } from "../support/run.ts";
import { runPart } from "./parts.ts";

test("the built CLI does the main job on Node 24, with no warning from Node", async () => {
  expect((await runPart("node", ["--version"])).stdout).toMatch(/^v24\./);
  const bed = await startBed();
  const file = bed.write({
    serviceAccounts: [irsa("shop/orders")],
    associations: [association("data/spark")],
    accessEntries: [accessEntry(bed.scene.addRole("developers"), { accessPolicies: [grant("View")] })],
  });
  const env = sandboxEnvironment(bed.sandbox, bed.dir);
  const { code, stdout, stderr } = await runPart("node", [CLI_PATH, "apply", "-f", file, "--approve"], env);
  expect(code, stdout + stderr).toBe(0);
  expect(stderr).not.toMatch(/\(node:\d+\)/);
  expect(bed.prod.association("data/spark")).toBeDefined();
  await bed.expectSettled(file);
});
