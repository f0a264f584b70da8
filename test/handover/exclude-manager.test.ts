import { expect, test } from "vitest";
import { exportConfig } from "../../src/index.ts";
import { onlyCluster, optionsFor, PROD, pendingIn } from "../inspect/support.ts";
import { podTrust, S3_READ, startBed } from "../support/index.ts";

test("an export leaves out what the named tools manage, and keeps what idrecon has claimed", async () => {
  const bed = await startBed();
  const { scene, prod } = bed;
  const tags = { ManagedBy: "Terraform" };
  prod.addEntry(scene.addRole("theirs"), { tags });
  const claimed = scene.addRole("claimed");
  prod.addEntry(claimed, { tags: { ...tags, "idrecon/owner": "default" } });
  const roleArn = scene.addRole("pods", { trust: [podTrust()], tags });
  prod.addAssociation("apps/theirs", { roleArn, tags: { Terraform: "true" } });
  prod.addAssociation("apps/plain", { roleArn });
  prod.addOidcProvider();
  const { outputs } = prod.addEksctlStack("irsa", "apps/chart", { policyArns: [S3_READ] });
  prod.addServiceAccount("apps/chart", {
    roleArn: String(outputs.Role1),
    annotations: { "argocd.argoproj.io/tracking-id": "chart" },
  });

  const excludeManager = ["terraform", "argocd", "pulumi"];
  const result = onlyCluster(await exportConfig(PROD, { ...optionsFor(bed), excludeManager }));
  expect(result.leftOut.flatMap(({ manager }) => manager ?? [])).toEqual([
    "Terraform",
    "Terraform",
    "Argo CD",
  ]);
  expect(result.exported).toEqual(
    expect.arrayContaining([`access-entry/${claimed}`, "pod-identity/apps/plain", "role/irsa/apps/chart"]),
  );
  expect(result.findings.filter(({ severity }) => severity === "warning")).toMatchObject([
    { code: "nothing-selected", message: expect.stringContaining("pulumi") },
  ]);
  expect(await pendingIn(bed, result.config, true)).toEqual([]);
});
