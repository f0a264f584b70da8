import { expect, test } from "vitest";
import { S3_READ, startBed } from "../support/index.ts";
import { roleOf } from "../workloads/support.ts";
import { blocksOf } from "./examples.ts";
import { runScript } from "./scripts.ts";

test("the guide to sharing a cluster takes in one workload that eksctl made, and no other", async () => {
  const bed = await startBed();
  bed.write({}, "cluster.yaml");
  for (const workload of ["shop/cart", "shop/other"]) {
    const { outputs } = bed.prod.addEksctlStack("pod-identity", workload, { policyArns: [S3_READ] });
    bed.prod.addAssociation(workload, { roleArn: String(outputs.Role1) });
  }
  expect(await runScript(bed, blocksOf("docs/guides/sharing-with-eksctl.md", "sh").join(""))).toBe(0);
  expect(roleOf(bed, "shop/cart").tags["idrecon/owner"]).toBe("platform");
  expect(bed.prod.association("shop/cart")?.tags["idrecon/owner"]).toBe("platform");
  expect(bed.prod.association("shop/other")?.tags).toEqual({});
});
