import { expect, it } from "vitest";
import {
  ALWAYS,
  association,
  type Bed,
  type ConfigSpec,
  roleArn,
  S3_READ,
  startBed,
} from "../support/index.ts";

/* Two clusters of one account, in one run, with one role between them. */

const SHARED = roleArn("shared");
const holder = { associations: [association("apps/web", { roleName: "shared" })] };
const user = { associations: [association("apps/web", { roleARN: SHARED })] };

function folderOf(bed: Bed, prod: ConfigSpec, stage: ConfigSpec): string {
  bed.write(prod, "clusters/prod.yaml");
  bed.write({ ...stage, name: "stage" }, "clusters/stage.yaml");
  return "clusters";
}

/** `prod` has made the role, and `stage` uses it. */
async function startSharing(): Promise<Bed> {
  const bed = await startBed();
  bed.scene.addCluster("stage");
  await bed.expectApplied(holder);
  await bed.expectApplied({ ...user, name: "stage" });
  return bed;
}

it("loses neither cluster's edit of the role's trust", async () => {
  const bed = await startBed();
  const clusters = [bed.prod, bed.scene.addCluster("stage")];
  const trust = clusters.map((cluster) => cluster.irsaTrust("apps/web"));
  bed.scene.addRole("shared", { trust, policyArns: [S3_READ] });
  for (const cluster of clusters) {
    cluster.addOidcProvider();
    cluster.addServiceAccount("apps/web", { roleArn: SHARED });
  }
  // Without turns, each would write what it had read before the other's write.
  bed.faults.latency(300, "UpdateAssumeRolePolicy");
  const flags = ["--approve", "--remove-oidc-provider-trust-relationship"];
  const run = await bed.command("migrate pod-identity", folderOf(bed, {}, {}), ...flags);
  expect(run.code, run.output).toBe(0);
  expect(clusters.map((cluster) => cluster.association("apps/web")?.roleArn)).toEqual([SHARED, SHARED]);
  const left = JSON.stringify(bed.scene.role("shared")?.trust);
  expect(left).toContain("pods.eks.amazonaws.com");
  expect(left).not.toContain("oidc-provider");
  // One write lets pods in, and one for each cluster takes its issuer out.
  expect(run.callsTo("UpdateAssumeRolePolicy")).toHaveLength(3);
});

it("deletes the role only after the other cluster has let go of it", async () => {
  const bed = await startSharing();
  const stage = bed.scene.cluster("stage");
  bed.faults.latency(500, (call) => call.isWrite && call.params.clusterName === "stage");
  const usersAtDeletion: unknown[] = [];
  bed.faults.before("DeleteStack", () => void usersAtDeletion.push(stage.association("apps/web")));
  const run = await bed.command("delete", folderOf(bed, holder, user), "--approve");
  expect(run.code, run.output).toBe(0);
  expect(usersAtDeletion).toEqual([undefined]);
  expect(bed.scene.role("shared")).toBeUndefined();
});

it("keeps the role while the other cluster fails to let go, and the rerun deletes it", async () => {
  const bed = await startSharing();
  bed.faults.fail((call) => call.isWrite && call.params.clusterName === "stage", {
    code: "AccessDeniedException",
    ...ALWAYS,
  });
  const folder = folderOf(bed, holder, user);
  const run = await bed.command("delete", folder, "--approve");
  expect(run.change("role/pod-identity/apps/web").result, run.output).toBe("skipped");
  expect(run.code).toBe(1);
  expect(bed.scene.role("shared")).toBeDefined();

  bed.faults.clear();
  const rerun = await bed.command("delete", folder, "--approve");
  expect(rerun.code, rerun.output).toBe(0);
  expect(bed.scene.role("shared")).toBeUndefined();
});
