import { expect, test } from "vitest";
import { accessEntry, blocks, findingsAt, grant, roleArn, startBed } from "../support/index.ts";
import { actAs, entryAt, expectExit, MASTERS, mapRole, recreateRole, rowAt, VIEW } from "./support.ts";

const VIEWER = { accessPolicies: [grant("View")] };

test.for([true, false])(
  "the creator goes from CONFIG_MAP to API in one apply (pulumi-eks#1493; EKS makes node entries: %s)",
  async (modeSwitchCreatesEntries) => {
    const bed = await startBed({
      cluster: { mode: "CONFIG_MAP" },
      settings: { modeSwitchCreatesEntries, eksReadLagMs: 200 },
    });
    const compute = [
      bed.prod.addNodeGroup("win", { amiType: "WINDOWS_CORE_2022_x86_64" }),
      bed.prod.addFargateProfile("batch"),
    ];
    const team = mapRole(bed, bed.scene.addRole("team"), ["dev"]);
    const file = { mode: "API", accessEntries: [accessEntry(team, { kubernetesGroups: ["dev"] })] };
    const run = await bed.expectApplied(file);
    expect(run.written.join()).toMatch(/^UpdateClusterConfig(,CreateAccessEntry)+,UpdateClusterConfig$/);
    expect(bed.prod.state.mode).toBe("API");
    expect(compute.map((arn) => bed.prod.entry(arn))).toMatchObject([
      { type: "EC2_WINDOWS" },
      { type: "FARGATE_LINUX" },
    ]);
    expect(compute.map((arn) => bed.prod.entry(arn)?.tags)).toEqual([{}, {}]);
    expect(bed.prod.access(bed.scene.callerArn).admin).toBe(true);
    expect((await bed.expectApplied(file)).written).toEqual([]);
  },
);

test("the mode changes only where the file states it, and never backwards", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
  bed.scene.addCluster("stage", { mode: "API" });
  bed.scene.addCluster("broken", { status: "FAILED" });
  const team = bed.scene.addRole("team");
  const others = [
    { name: "stage", mode: "API_AND_CONFIG_MAP" },
    { name: "broken", mode: "API" },
  ].flatMap((spec) => ["-f", bed.write(spec)]);
  const run = expectExit(
    await bed.apply({ accessEntries: [accessEntry(team, VIEWER)] }, ...others, "--force", "auth-mode"),
    1,
  );
  const codes = run.json.clusters.map(({ name, changes }) => [name, changes[0]?.blocked?.code]);
  expect(Object.fromEntries(codes)).toEqual({
    prod: "config-map-mode",
    stage: "mode-backwards",
    broken: "cluster-not-active",
  });
  expect(run.written).toEqual([]);
});

test("a switch waits out another update", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
  bed.faults.before("UpdateClusterConfig", () => bed.prod.startUpdate(300));
  const run = await bed.expectApplied({ mode: "API_AND_CONFIG_MAP" });
  expect([run.writes[0]?.status, bed.prod.state.mode]).toEqual([409, "API_AND_CONFIG_MAP"]);
});

test("one-way names everyone whom the switch would shut out, and needs to be named itself", async () => {
  const bed = await startBed();
  const row = (name: string, groups = ["dev"]) => mapRole(bed, bed.scene.addRole(name), groups);
  const [noEntry, halfMade, dead, fine] = [
    row("no-entry"),
    row("half-made", MASTERS),
    row("dead"),
    row("fine"),
  ];
  bed.prod.addEntry(halfMade);
  for (const arn of [dead, fine]) bed.prod.addEntry(arn, { policies: [VIEW] });
  recreateRole(bed, dead);
  const emr = mapRole(bed, roleArn("AWSServiceRoleForAmazonEMRContainers"), []);
  const harmless = [
    fine,
    mapRole(bed, roleArn("deleted"), MASTERS),
    mapRole(bed, bed.scene.addRole("pathed", { path: "/org/" }), MASTERS),
  ];
  bed.prod.setAwsAuth({
    mapAccounts: ["444455556666"],
    mapUsers: [{ userarn: bed.scene.addRole("under-users"), groups: ["dev"] }],
  });

  const run = expectExit(await bed.apply({ mode: "API" }, "--force", "*"), 1);
  const { code, message = "" } = run.change("auth-mode").blocked ?? {};
  expect([code, run.written]).toEqual(["one-way", []]);
  for (const text of [
    noEntry,
    halfMade,
    dead,
    emr,
    "444455556666",
    "under-users",
    "--force one-way:auth-mode",
  ])
    expect(message).toContain(text);
  for (const arn of harmless) expect(message).not.toContain(arn);
  await bed.expectApplied({ mode: "API" }, "--force", "one-way:auth-mode");
  expect(bed.prod.state.mode).toBe("API");
});

test("a row that appears while the switch waits for another update stops it", async () => {
  const bed = await startBed();
  bed.faults.before("UpdateClusterConfig", () => {
    bed.prod.startUpdate(100);
    mapRole(bed, bed.scene.addRole("late"), ["dev"]);
  });
  const run = expectExit(await bed.apply({ mode: "API" }), 1);
  expect([blocks(run), bed.prod.state.mode]).toEqual([{ "auth-mode": "one-way" }, "API_AND_CONFIG_MAP"]);
});

test("the switch is not made after an entry has failed, nor while aws-auth cannot be read", async () => {
  const bed = await startBed();
  const team = mapRole(bed, bed.scene.addRole("team"), ["dev"]);
  bed.faults.deny("eks:CreateAccessEntry");
  const failed = expectExit(await bed.apply({ mode: "API", accessEntries: [accessEntry(team, VIEWER)] }), 1);
  expect([failed.change(entryAt(team)).result, failed.change("auth-mode").result]).toEqual([
    "failed",
    "skipped",
  ]);
  actAs(bed, bed.scene.addRole("outsider"));
  expect(blocks(await bed.apply({ mode: "API" }))).toEqual({ "auth-mode": "one-way" });
  expect(bed.prod.state.mode).toBe("API_AND_CONFIG_MAP");
});

test("forcing one-way does not lock out a caller who has only a row", async () => {
  const bed = await startBed();
  actAs(bed, mapRole(bed, bed.scene.addRole("ci"), MASTERS));
  const run = expectExit(await bed.apply({ mode: "API" }, "--force", "one-way:*"), 1);
  expect([blocks(run), run.written]).toEqual([{ "auth-mode": "lock-out" }, []]);
});

test("a run that lets its caller in looks again, and finishes what needs Kubernetes", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
  const fargate = bed.prod.addFargateProfile("batch");
  const ci = bed.scene.addRole("ci");
  actAs(bed, ci);
  const run = await bed.expectApplied({
    mode: "API_AND_CONFIG_MAP",
    accessEntries: [accessEntry(ci, { accessPolicies: [grant("ClusterAdmin")] })],
    mappings: [{ arn: bed.scene.addRole("team"), groups: ["dev"] }],
  });
  expect(run.change(rowAt(roleArn("team")))).toMatchObject({ action: "create", result: "applied" });
  expect([bed.prod.access(roleArn("team")).groups, bed.prod.entry(fargate)?.type]).toEqual([
    ["dev"],
    "FARGATE_LINUX",
  ]);
  expect(findingsAt(run, "not-checked")).toEqual([]);
});
