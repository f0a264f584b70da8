import { expect, test } from "vitest";
import { forceFlag, isForced, parseForce } from "../../src/planner/guards/force.ts";
import {
  actAs,
  CLUSTER_ADMIN,
  entryAt,
  expectExit,
  MASTERS,
  mapRole,
  markRows,
  OURS,
  PRUNE,
  recreateRole,
  rowAt,
  SSO_PATH,
  VIEW,
} from "../access/support.ts";
import { accessEntry, blocks, findingsAt, grant, roleArn, startBed } from "../support/index.ts";

const VIEWER = { accessPolicies: [grant("View")] };
const ADMIN = { accessPolicies: [grant("ClusterAdmin")] };
const TEAM = entryAt(roleArn("team"));

test.for([
  ["*", "foreign", true],
  ["access-entry/*", "revive", true],
  ["replace:*", "revive", false],
  ["*", "lock-out", false],
  ["*", "one-way", false],
  ["lock-out:*/team", "lock-out", true],
  ["lock-out:*/other", "lock-out", false],
  [TEAM, "lock-out", true],
] as const)("--force %s and the guard %s: %s", ([flag, guard, passes]) => {
  expect(isForced([parseForce(flag)], guard, TEAM)).toBe(passes);
});

test("the flag that a refusal prints is one word for a shell", () => {
  expect(forceFlag("foreign", "aws-auth/it's")).toBe(String.raw`--force 'foreign:aws-auth/it'"'"'s'`);
});

test("foreign keeps other managers' objects from being changed or claimed, but not from matching", async () => {
  const bed = await startBed();
  const marks = {
    ack: { "services.k8s.aws/namespace": "ack" },
    crossplane: { "crossplane-kind": "x" },
    blue: { "idrecon/owner": "blue" },
  };
  for (const [name, tags] of Object.entries(marks))
    bed.prod.addEntry(bed.scene.addRole(name), { groups: ["dev"], tags });
  const file = (group: string) => ({
    accessEntries: Object.keys(marks).map((name) =>
      accessEntry(roleArn(name), { kubernetesGroups: [group] }),
    ),
    mappings: [{ arn: roleArn("row"), groups: [group] }],
  });
  expect((await bed.expectApplied(file("dev"), "--owner", "blue")).written).toEqual(["create configmaps"]);
  for (const run of [await bed.apply(file("ops")), await bed.apply(file("dev"), "--claim")]) {
    expect([Object.values(blocks(run)), run.written]).toEqual([Array(4).fill("foreign"), []]);
  }
  const forced = await bed.apply(file("ops"), "--force", "foreign:*/ack", "--force", "aws-auth/*");
  expect(Object.keys(blocks(forced))).toEqual(["blue", "crossplane"].map((name) => entryAt(roleArn(name))));
});

test("lock-out knows an SSO caller, and the plan is otherwise the same for everyone (tf-eks#2910)", async () => {
  const bed = await startBed({ cluster: { mode: "API" } });
  const sso = bed.scene.addRole("AWSReservedSSO_Admin_0a1b", { path: SSO_PATH });
  bed.prod.addEntry(sso, { policies: [CLUSTER_ADMIN] });
  const file = { accessEntries: [accessEntry(roleArn("AWSReservedSSO_Admin_0a1b"), VIEWER)] };
  const byOther = expectExit(await bed.plan(file), 0);
  actAs(bed, sso);
  const [{ blocked, ...change } = { blocked: undefined }] = expectExit(await bed.plan(file), 1).changes;
  expect([change]).toEqual(byOther.changes);
  expect(blocked).toMatchObject({
    code: "lock-out",
    message: expect.stringMatching(/lose cluster admin.*--force lock-out:/),
  });
});

test("the caller's row is guarded against an edit, a narrower entry and a dead entry's replacement", async () => {
  const bed = await startBed();
  const ci = mapRole(bed, bed.scene.addRole("ci"), MASTERS);
  const narrower = { accessEntries: [accessEntry(ci, VIEWER)] };
  actAs(bed, ci);
  expect(blocks(await bed.apply({ mappings: [{ arn: ci, groups: ["dev"] }] }))).toEqual({
    [rowAt(ci)]: "lock-out",
  });
  expect(blocks(await bed.apply(narrower))).toEqual({ [entryAt(ci)]: "lock-out" });
  bed.prod.addEntry(ci, { policies: [VIEW] });
  actAs(bed, recreateRole(bed, ci));
  expect(blocks(await bed.apply(narrower, "--force", "replace:*"))).toEqual({ [entryAt(ci)]: "lock-out" });
  expect(bed.prod.access(ci).admin).toBe(true);
});

test("the caller may trade its row for an entry in one run, the entry first", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP", creatorArn: null } });
  const caller = mapRole(bed, bed.scene.callerArn, MASTERS);
  markRows(bed, caller);
  const run = await bed.expectApplied(
    { mode: "API", accessEntries: [accessEntry(caller, ADMIN)], mappings: [] },
    ...PRUNE,
  );
  expect(run.written).toEqual([
    "UpdateClusterConfig",
    "CreateAccessEntry",
    "AssociateAccessPolicy",
    "update configmaps",
    "UpdateClusterConfig",
  ]);
  expect(bed.prod.access(caller).admin).toBe(true);
});

test("the creator cannot narrow itself by the entry that EKS is about to make", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
  const creator = bed.scene.callerArn;
  const run = await bed.apply({ mode: "API_AND_CONFIG_MAP", accessEntries: [accessEntry(creator, VIEWER)] });
  expect([blocks(run), bed.prod.access(creator).admin]).toEqual([{ [entryAt(creator)]: "lock-out" }, true]);
});

test("the last admins stay, and one who cannot sign in does not count as another", async () => {
  const bed = await startBed({ cluster: { mode: "API", creatorArn: null } });
  const [first, second, dead, deleted] = ["first", "second", "dead", "deleted"].map((name) =>
    bed.scene.addRole(name),
  ) as [string, string, string, string];
  for (const arn of [first, second]) bed.prod.addEntry(arn, { policies: [CLUSTER_ADMIN], tags: OURS });
  for (const arn of [dead, deleted]) bed.prod.addEntry(arn, { policies: [CLUSTER_ADMIN] });
  bed.prod.addEntry(bed.scene.addRole("scoped"), {
    policies: [{ name: CLUSTER_ADMIN, namespaces: ["shop"] }],
  });
  recreateRole(bed, dead);
  bed.scene.removeRole(deleted);
  const run = await bed.apply({ accessEntries: [accessEntry(first, VIEWER)] }, ...PRUNE);
  expect([blocks(run), run.written]).toEqual([
    { [entryAt(first)]: "lock-out", [entryAt(second)]: "lock-out" },
    [],
  ]);

  const handOver = await bed.expectApplied(
    { accessEntries: [accessEntry(bed.scene.addRole("next"), ADMIN)] },
    ...PRUNE,
  );
  expect(handOver.written).toEqual([
    "CreateAccessEntry",
    "AssociateAccessPolicy",
    "DeleteAccessEntry",
    "DeleteAccessEntry",
  ]);
});

test("the old admin stays if the new one's grant fails", async () => {
  const bed = await startBed({ cluster: { mode: "API", creatorArn: null } });
  const old = bed.scene.addRole("old");
  bed.prod.addEntry(old, { policies: [CLUSTER_ADMIN], tags: OURS });
  bed.faults.deny("eks:AssociateAccessPolicy");
  const run = expectExit(
    await bed.apply({ accessEntries: [accessEntry(bed.scene.addRole("next"), ADMIN)] }, ...PRUNE),
    1,
  );
  expect([blocks(run), bed.prod.access(old).admin]).toEqual([{ [entryAt(old)]: "lock-out" }, true]);
});

test("revive stops a deletion over a broader row, and access that remains is always said", async () => {
  const bed = await startBed();
  const [broader, same, both] = [
    ["broader", MASTERS],
    ["same", ["dev"]],
    ["both", MASTERS],
  ].map(([name, groups]) => mapRole(bed, bed.scene.addRole(String(name)), groups as string[])) as [
    string,
    string,
    string,
  ];
  for (const arn of [broader, same, both]) bed.prod.addEntry(arn, { groups: ["dev"], tags: OURS });
  markRows(bed, both);
  const nothing = { accessEntries: [], mappings: [] };
  const run = expectExit(await bed.apply(nothing, ...PRUNE), 1);
  expect([blocks(run), findingsAt(run, "access-remains")]).toEqual([
    { [entryAt(broader)]: "revive" },
    [entryAt(same)],
  ]);
  expect(run.written.indexOf("update configmaps")).toBeLessThan(
    run.writes.findIndex(({ params }) => params.principalArn === both),
  );
  expect(bed.prod.access(both).via).toBe("none");
  const forced = await bed.expectApplied(nothing, ...PRUNE, "--force", "revive:*");
  expect(findingsAt(forced, "access-remains")).toEqual([entryAt(broader)]);
});

test("revive does not take an aws-auth that it cannot parse or read for an empty one", async () => {
  const bed = await startBed();
  bed.prod.addEntry(bed.scene.addRole("team"), { policies: [VIEW], tags: OURS });
  bed.prod.setAwsAuth({ mapRoles: `- rolearn: ${roleArn("team")}\n  groups: [system:masters\n` });
  expect(blocks(await bed.apply({ accessEntries: [] }, ...PRUNE))).toEqual({ [TEAM]: "revive" });
  actAs(bed, bed.scene.addRole("outsider"));
  expect(blocks(await bed.apply({ accessEntries: [] }, ...PRUNE))).toEqual({ [TEAM]: "revive" });
});
