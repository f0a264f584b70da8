import { expect, it } from "vitest";
import { podTrust } from "../../src/sandbox/index.ts";
import { ACCOUNT, association, type Bed, type ConfigSpec, roleArn, startBed } from "../support/index.ts";

const web = { associations: [association("apps/web", { roleARN: roleArn("web") })] };

async function startFleet(): Promise<Bed> {
  const bed = await startBed();
  bed.scene.addCluster("stage");
  bed.scene.addRole("web", { trust: [podTrust()] });
  return bed;
}

function folderOf(bed: Bed, files: ConfigSpec[]): string {
  files.forEach((file, index) => bed.write(file, `clusters/${index}.yaml`));
  return "clusters";
}

it("applies the other clusters when one does not exist, with one exit code", async () => {
  const bed = await startFleet();
  const run = await bed.apply(folderOf(bed, [web, { ...web, name: "gone" }, { ...web, name: "stage" }]));
  expect(run.json.errors).toMatchObject([
    { code: "cluster-not-found", message: expect.stringContaining("gone") },
  ]);
  expect(run.json.clusters.map(({ name, summary }) => [name, summary.applied])).toEqual([
    ["prod", 1],
    ["stage", 1],
  ]);
  expect(run.code).toBe(1);
  expect(run.callsTo("GetCallerIdentity")).toHaveLength(1);
  expect(run.callsTo("DescribeStacks")).toHaveLength(1);
});

it("picks one of the files' clusters with --cluster", async () => {
  const bed = await startFleet();
  await bed.expectApplied(folderOf(bed, [web, { ...web, name: "stage" }]), "--cluster", "stage");
  expect(bed.prod.association("apps/web")).toBeUndefined();
  expect(bed.scene.cluster("stage").association("apps/web")).toBeDefined();
});

it("prunes nothing while any input is broken", async () => {
  const bed = await startFleet();
  await bed.expectApplied(web);
  bed.write("iam: [", "broken.yaml");
  const run = await bed.apply({ associations: [] }, "-f", "broken.yaml", "--prune", "--owner", "default");
  expect(run.stderr).toContain("--prune is off");
  expect([run.code, run.writes]).toEqual([1, []]);
});

it("acts as each cluster's own role, and as --assume-role-arn for the rest", async () => {
  const bed = await startFleet();
  const [own, usual] = [bed.scene.addRole("stage-deploy"), bed.scene.addRole("fleet-deploy")];
  const stage = { ...web, name: "stage", metadata: { annotations: { "idrecon/assume-role-arn": own } } };
  const run = await bed.expectApplied(folderOf(bed, [web, stage]), "--assume-role-arn", usual);
  const writers = run.writes.map(({ params, caller }) => [params.clusterName, caller]);
  expect(Object.fromEntries(writers)).toEqual({ prod: usual, stage: own });
});

it("writes to no cluster that is in another account than expected", async () => {
  const bed = await startFleet();
  const elsewhere = {
    ...web,
    name: "stage",
    metadata: { annotations: { "idrecon/account": "444455556666" } },
  };
  const run = await bed.apply(folderOf(bed, [web, elsewhere]), "--expect-account", ACCOUNT);
  expect(run.json.errors).toMatchObject([{ code: "wrong-account" }]);
  expect(run.writes.map(({ params }) => params.clusterName)).toEqual(["prod"]);
});

it("writes to no cluster when one of them is not in the saved plan", async () => {
  const bed = await startFleet();
  const saved = bed.write((await bed.plan(web)).stdout, "plan.json");
  const run = await bed.apply(folderOf(bed, [web, { ...web, name: "stage" }]), "--plan", saved);
  expect(run.json.errors).toMatchObject([
    { code: "plan-mismatch", message: expect.stringContaining("stage") },
  ]);
  expect([run.code, run.writes]).toEqual([1, []]);
});
