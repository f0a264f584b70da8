import { expect, test } from "vitest";
import { accessEntry, association, blocks, findingsAt, roleArn, startBed } from "../support/index.ts";
import {
  BY_HOST,
  BY_SESSION,
  entryAt,
  expectExit,
  fixture,
  mappedRoles,
  mapRole,
  markRows,
  NODE_GROUPS,
  OURS,
  PRUNE,
  rowAt,
} from "./support.ts";

const FARGATE_GROUPS = [...NODE_GROUPS, "system:node-proxier"];
const naming = (section: string, ...names: string[]) => ({ [section]: names.map((name) => ({ name })) });

test.for([true, false])(
  "Fargate keeps its row and gains an entry on the move (terraform-aws-eks#2912; EKS makes it: %s)",
  async (modeSwitchCreatesEntries) => {
    const bed = await startBed({ cluster: { mode: "CONFIG_MAP" }, settings: { modeSwitchCreatesEntries } });
    const pods = bed.prod.addFargateProfile("batch");
    const [row] = bed.prod.awsAuth().mapRoles;
    await bed.expectApplied(fixture("fargate-move.yaml"), ...PRUNE);
    expect(bed.prod.awsAuth().mapRoles).toEqual([
      row,
      expect.objectContaining({ rolearn: roleArn("operators") }),
    ]);
    expect(bed.prod.entry(pods)?.type).toBe("FARGATE_LINUX");
  },
);

test("a cluster that has already lost Fargate's row and entry gets both back, unmarked (terraform-aws-eks#2912)", async () => {
  const bed = await startBed();
  const pods = bed.prod.addFargateProfile("batch", {
    roleArn: bed.scene.addRole("pods", { path: "/eks/" }),
    entry: false,
    row: false,
  });
  await bed.expectApplied(fixture("fargate-move.yaml"), "--claim");
  expect(bed.prod.awsAuth().mapRoles).toContainEqual({
    rolearn: roleArn("pods"),
    username: BY_SESSION,
    groups: FARGATE_GROUPS.toSorted(),
  });
  expect([bed.prod.entry(pods)?.type, bed.prod.entry(pods)?.tags]).toEqual(["FARGATE_LINUX", {}]);
  expect((await bed.expectApplied({ mappings: [], accessEntries: [] }, ...PRUNE)).actions).toEqual({
    [rowAt(roleArn("operators"))]: "delete",
  });
});

test("under CONFIG_MAP a named node group gets a row, and one that the file does not name is left alone", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
  const named = bed.prod.addNodeGroup("named", { row: false });
  bed.prod.addNodeGroup("other", { row: false });
  await bed.expectApplied({ extra: naming("managedNodeGroups", "named", "not-made-yet") });
  expect(bed.prod.awsAuth().mapRoles).toEqual([{ rolearn: named, username: BY_HOST, groups: NODE_GROUPS }]);
});

test("putting a wrong type right is a replacement, and no lock-out", async () => {
  const bed = await startBed();
  const pods = bed.prod.addFargateProfile("batch", { entry: false, row: false });
  bed.prod.addEntry(pods, { type: "EC2_LINUX" });
  mapRole(bed, pods, NODE_GROUPS, BY_HOST);
  const file = { extra: naming("fargateProfiles", "batch") };
  expect(blocks(await bed.plan(file))).toEqual({ [entryAt(pods)]: "replace" });
  await bed.expectApplied(file, "--force", "replace:*");
  expect([bed.prod.entry(pods)?.type, bed.prod.awsAuth().mapRoles[0]?.username]).toEqual([
    "FARGATE_LINUX",
    BY_SESSION,
  ]);
});

test("a role that cannot join is reported where no repair is planned", async () => {
  const bed = await startBed();
  const nodes = bed.prod.addNodeGroup("workers", { entry: false });
  bed.prod.addEntry(nodes, { groups: ["dev"] });
  const pods = bed.prod.addFargateProfile("batch", { row: false });
  const run = await bed.expectApplied({
    mode: "API_AND_CONFIG_MAP",
    accessEntries: [accessEntry(nodes, { kubernetesGroups: ["dev"] })],
    extra: naming("managedNodeGroups", "workers"),
  });
  expect([run.written, findingsAt(run, "cannot-join")]).toEqual([[], [entryAt(nodes), rowAt(pods)]]);
});

test("lock-out keeps what live nodes need, however it would be taken", async () => {
  const bed = await startBed();
  const pruned = bed.prod.addNodeGroup("pruned", { entry: false, row: false });
  bed.prod.addEntry(pruned, { type: "EC2_LINUX", tags: OURS });
  const shadowed = bed.prod.addNodeGroup("shadowed", { entry: false });
  const narrowed = bed.prod.addNodeGroup("narrowed", { entry: false });
  const wider = mapRole(
    bed,
    bed.prod.addNodeGroup("wider", { entry: false, row: false }),
    [...NODE_GROUPS, "monitoring"],
    BY_HOST,
  );
  const covered = bed.prod.addFargateProfile("covered");
  const hasRow = bed.prod.addFargateProfile("has-row", { entry: false });
  bed.prod.addEntry(hasRow, { type: "FARGATE_LINUX", tags: OURS });
  const selfManaged = mapRole(bed, bed.scene.addRole("self-managed"), NODE_GROUPS, BY_HOST);
  bed.prod.putObject("nodes", { metadata: { name: "ip-10-0-0-1" } });
  const retired = mapRole(bed, bed.scene.addRole("retired-pods"), FARGATE_GROUPS, BY_SESSION);
  markRows(bed, covered, selfManaged, retired);

  const file = {
    accessEntries: [
      accessEntry(shadowed, { kubernetesGroups: ["dev"] }),
      accessEntry(wider, { type: "EC2_LINUX" }),
    ],
    mappings: [{ arn: narrowed, groups: ["system:nodes"] }],
  };
  const run = expectExit(await bed.apply(file, ...PRUNE, "--force", "*"), 1);
  const guarded = [
    ...[pruned, hasRow, shadowed, wider].map(entryAt),
    ...[narrowed, covered, selfManaged].map(rowAt),
  ];
  expect(blocks(run)).toEqual(Object.fromEntries(guarded.map((address) => [address, "lock-out"])));
  expect(run.change(entryAt(wider)).blocked?.message).toContain("the group monitoring");
  expect(mappedRoles(bed)).toEqual([shadowed, narrowed, wider, covered, hasRow, selfManaged]);
});

test("a marked entry that a named node group needs is reported, and no prune takes it", async () => {
  const bed = await startBed({ cluster: { mode: "API" } });
  const nodes = bed.prod.addNodeGroup("workers", { entry: false });
  bed.prod.addEntry(nodes, { type: "EC2_LINUX", tags: OURS });
  const run = await bed.expectApplied(
    { accessEntries: [], extra: naming("managedNodeGroups", "workers") },
    ...PRUNE,
  );
  expect([run.written, findingsAt(run, "undeclared")]).toEqual([[], [entryAt(nodes)]]);
});

test("node groups that cannot be read fail the run, unless --include is about something else", async () => {
  const bed = await startBed();
  bed.faults.deny("eks:ListNodegroups");
  const file = { associations: [association("shop/web")], extra: naming("managedNodeGroups", "workers") };
  expect(expectExit(await bed.plan(file), 1).finding("not-checked")?.severity).toBe("error");
  expectExit(await bed.plan(file, "--include", "shop/*"), 0);
});
