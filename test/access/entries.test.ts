import { expect, test } from "vitest";
import { accessEntry, ALWAYS, blocks, findingsAt, grant, roleArn, startBed } from "../support/index.ts";
import {
  addEntryStack,
  CLUSTER_ADMIN,
  entryAt,
  expectExit,
  fixture,
  grantsOf,
  MASTERS,
  mapRole,
  OURS,
  recreateRole,
  SSO_PATH,
  VIEW,
} from "./support.ts";

test.for([true, false])(
  "what EKS fills in for nodes is never drift (ack#2144; extra groups: %s)",
  async (extraNodeGroups) => {
    const bed = await startBed({ settings: { extraNodeGroups } });
    const roles = ["linux-nodes", "windows-nodes", "fargate-pods", "hybrid-nodes", "auto-nodes"].map((name) =>
      bed.scene.addRole(name),
    );
    const file = fixture("node-entry.yaml");
    expect((await bed.expectApplied(file)).written).not.toContain("UpdateAccessEntry");
    expect(roles.map((arn) => bed.prod.entry(arn)?.type)).toEqual([
      "EC2_LINUX",
      "EC2_WINDOWS",
      "FARGATE_LINUX",
      "HYBRID_LINUX",
      "EC2",
    ]);
    expect(grantsOf(bed, roleArn("auto-nodes"))).toEqual(["AmazonEKSAutoNodePolicy"]);
    expect((await bed.expectApplied(file)).written).toEqual([]);
  },
);

test("an entry is marked in its create call, under its principal's full ARN, and then stays (capa#6003)", async () => {
  const bed = await startBed();
  const sso = bed.scene.addRole("AWSReservedSSO_Dev_0a1b", { path: SSO_PATH });
  const user = bed.scene.addUser("sam", "/staff/");
  const partner = "arn:aws:iam::444455556666:role/partner";
  const principals = [roleArn("AWSReservedSSO_Dev_0a1b"), user, partner];
  const file = {
    accessEntries: principals.map((arn) => accessEntry(arn, { accessPolicies: [grant("View")] })),
  };
  const run = await bed.expectApplied(file);
  const sent = run.callsTo("CreateAccessEntry").map(({ params }) => [params.principalArn, params.tags]);
  expect(Object.fromEntries(sent)).toEqual({ [sso]: OURS, [user]: OURS, [partner]: OURS });
  await bed.expectSettled(file);
});

test("entries that others made are matched, completed or shown, and never made anew (tf-eks#2968, ack#2917, tf#36742)", async () => {
  const bed = await startBed();
  const nodes = bed.prod.addNodeGroup("workers");
  const [half, byHand] = [bed.scene.addRole("half"), bed.scene.addRole("by-hand")];
  bed.prod.addEntry(half);
  bed.prod.addEntry(byHand, { policies: [VIEW] });
  bed.prod.addEntry("arn:aws:iam::444455556666:role/org/partner", { policies: [VIEW] });
  const run = await bed.expectApplied({
    accessEntries: [
      accessEntry(bed.scene.callerArn, { accessPolicies: [grant("ClusterAdmin")] }),
      accessEntry(nodes, { type: "EC2_LINUX" }),
      accessEntry(half, { accessPolicies: [grant("Edit", "shop")] }),
      accessEntry("arn:aws:iam::444455556666:role/partner", { accessPolicies: [grant("View")] }),
    ],
  });
  expect(run.written).toEqual(["AssociateAccessPolicy"]);
  expect(grantsOf(bed, half)).toEqual(["AmazonEKSEditPolicy shop"]);
  expect(findingsAt(run, "unmanaged")).toEqual([entryAt(byHand)]);
});

test("groups, policies and scopes change with no gap in access (eksctl#7842)", async () => {
  const bed = await startBed();
  const team = bed.scene.addRole("team");
  const policies = [
    { name: "AmazonEKSEditPolicy", namespaces: ["a"] },
    { name: VIEW, namespaces: ["b"] },
    "AmazonEKSAdminViewPolicy",
  ];
  bed.prod.addEntry(team, { username: "team:{{SessionName}}", groups: ["old"], policies });
  const seen: string[] = [];
  bed.faults.after(
    (call) => call.isWrite,
    () => void seen.push(grantsOf(bed, team).join(",")),
    ALWAYS,
  );
  await bed.expectApplied({
    accessEntries: [
      accessEntry(team, {
        kubernetesGroups: ["new"],
        accessPolicies: [grant("Edit", "b"), grant("View", "a")],
      }),
    ],
  });
  expect(seen.filter((grants) => !(/ a\b/.test(grants) && / b\b/.test(grants)))).toEqual([]);
  expect(grantsOf(bed, team)).toEqual(["AmazonEKSEditPolicy b", "AmazonEKSViewPolicy a"]);
  expect(bed.prod.entry(team)).toMatchObject({ username: "team:{{SessionName}}", groups: ["new"], tags: {} });
});

test("an omitted field is reset on our entries and eksctl's, and kept on any other, where [] clears it", async () => {
  const bed = await startBed();
  const [ours, stacked, theirs, cleared] = ["ours", "stacked", "theirs", "cleared"].map((name) =>
    bed.scene.addRole(name),
  ) as [string, string, string, string];
  bed.prod.addEntry(ours, { groups: ["dev"], tags: { ...OURS, team: "a" } });
  addEntryStack(bed, stacked, { KubernetesGroups: ["dev"] });
  for (const arn of [theirs, cleared]) bed.prod.addEntry(arn, { groups: ["dev"] });
  const view = { accessPolicies: [grant("View")] };
  const run = await bed.expectApplied({
    accessEntries: [
      ...[ours, stacked, theirs].map((arn) => accessEntry(arn, view)),
      accessEntry(cleared, { ...view, kubernetesGroups: [] }),
    ],
  });
  expect([ours, stacked, theirs, cleared].map((arn) => bed.prod.entry(arn)?.groups)).toEqual([
    [],
    [],
    ["dev"],
    [],
  ]);
  expect(findingsAt(run, "unstated-field-kept")).toEqual([entryAt(theirs)]);
  expect(bed.prod.entry(ours)?.tags).toEqual({ ...OURS, team: "a" });
  expect(run.writes.filter(({ service }) => service !== "eks")).toEqual([]);
});

test("an entry that appears between the plan and the create is adopted, though reads lag", async () => {
  const bed = await startBed({ settings: { eksReadLagMs: 400 } });
  const team = bed.scene.addRole("team");
  bed.faults.before("CreateAccessEntry", () => void bed.prod.addEntry(team));
  const run = await bed.expectApplied({
    accessEntries: [accessEntry(team, { accessPolicies: [grant("View")] })],
  });
  expect(run.change(entryAt(team)).result).toBe("adopted");
  expect(grantsOf(bed, team)).toEqual([VIEW]);
});

test.for([true, false])(
  "no create repeats the token of an earlier one (a replay gives the deleted entry: %s)",
  async (replayReturnsDeleted) => {
    const bed = await startBed({ settings: { replayReturnsDeleted } });
    const team = bed.scene.addRole("team");
    const file = { accessEntries: [accessEntry(team, { kubernetesGroups: ["dev"] })] };
    bed.faults.dropReply("CreateAccessEntry");
    await bed.expectApplied(file);
    bed.prod.removeEntry(team);
    expect((await bed.expectApplied(file)).written).toEqual(["CreateAccessEntry"]);
    expect(bed.prod.access(team).groups).toEqual(["dev"]);
  },
);

test("no --force passes a missing principal or policy, and the rest is applied (roadmap#2336)", async () => {
  const bed = await startBed();
  const current = bed.scene.addRole("AWSReservedSSO_Ops_ffff", { path: SSO_PATH });
  const [stale, typo, fine] = [
    roleArn("AWSReservedSSO_Ops_0000"),
    bed.scene.addRole("typo"),
    bed.scene.addRole("fine"),
  ];
  const entries = [
    [stale, "View"],
    [typo, "Veiw"],
    [fine, "View"],
  ] as const;
  const file = {
    accessEntries: entries.map(([arn, policy]) => accessEntry(arn, { accessPolicies: [grant(policy)] })),
  };
  const run = expectExit(await bed.apply(file, "--force", "*"), 1);
  expect(blocks(run)).toEqual({ [entryAt(stale)]: "missing-principal", [entryAt(typo)]: "missing-policy" });
  expect(run.change(entryAt(stale)).blocked?.message).toContain(current);
  expect(bed.prod.entry(typo)).toBeUndefined();
  expect(grantsOf(bed, fine)).toEqual([VIEW]);
});

test("a recreated principal's entry is replaced only by force, and gets back what it had (roadmap#2441)", async () => {
  const bed = await startBed();
  const [theirs, moved] = [bed.scene.addRole("theirs"), bed.scene.addRole("moved")];
  bed.prod.addEntry(theirs, { groups: ["dev"], policies: [VIEW] });
  bed.prod.addEntry(moved, { policies: [VIEW], tags: OURS });
  recreateRole(bed, theirs);
  const newArn = recreateRole(bed, moved, "/teams/");
  const file = {
    accessEntries: [
      accessEntry(theirs, { kubernetesGroups: ["dev"] }),
      accessEntry(moved, { accessPolicies: [grant("View")] }),
    ],
  };
  const refused = expectExit(await bed.apply(file), 1);
  expect(blocks(refused)).toEqual({ [entryAt(theirs)]: "replace", [entryAt(moved)]: "replace" });
  expect(refused.written).toEqual([]);

  await bed.expectApplied(file, "--force", "replace:*");
  expect([grantsOf(bed, theirs), grantsOf(bed, newArn)]).toEqual([[VIEW], [VIEW]]);
  expect((await bed.expectApplied(file)).written).toEqual([]);
});

test("a node role's entry of the wrong type is replaced through its stack, though reads lag (karpenter#7558)", async () => {
  const bed = await startBed();
  const nodes = bed.scene.addRole("karpenter-nodes");
  addEntryStack(bed, nodes, { Type: "STANDARD" });
  bed.sandbox.settings.eksReadLagMs = 500;
  const file = { accessEntries: [accessEntry(nodes, { type: "EC2_LINUX" })] };
  const plan = expectExit(await bed.plan(file), 1);
  expect(plan.change(entryAt(nodes))).toMatchObject({ action: "replace", blocked: { code: "replace" } });

  const run = await bed.expectApplied(file, "--force", entryAt(nodes));
  const done = run.writes.filter((call) => call.done).map((call) => call.operation);
  expect(done).toEqual(["UpdateTerminationProtection", "DeleteStack", "CreateAccessEntry"]);
  expect(bed.prod.entry(nodes)).toMatchObject({ type: "EC2_LINUX", tags: OURS });
});

test("a new entry whose policy is refused is withdrawn, so that the row under it keeps working", async () => {
  const bed = await startBed();
  const admins = mapRole(bed, bed.scene.addRole("admins"), MASTERS);
  const file = {
    accessEntries: [accessEntry(admins, { accessPolicies: [grant("View"), grant("ClusterAdmin")] })],
  };
  const denial = bed.faults.deny("eks:AssociateAccessPolicy");
  const failed = expectExit(await bed.apply(file), 1);
  expect(failed.change(entryAt(admins)).error).toContain("deleted again");
  expect(bed.prod.access(admins)).toMatchObject({ via: "aws-auth", admin: true });

  denial.remove();
  const run = await bed.expectApplied(file);
  expect(run.callsTo("AssociateAccessPolicy")[0]?.params.policyArn).toContain(CLUSTER_ADMIN);
  expect(findingsAt(run, "shadows-row")).toEqual([entryAt(admins)]);
});

test("an entry that cannot be read is neither absent nor unchanged", async () => {
  const bed = await startBed();
  const team = bed.scene.addRole("team");
  bed.prod.addEntry(team, { policies: [VIEW] });
  bed.faults.deny("eks:ListAssociatedAccessPolicies");
  const run = expectExit(
    await bed.apply({ accessEntries: [accessEntry(team, { accessPolicies: [grant("View")] })] }),
    1,
  );
  expect(blocks(run)).toEqual({ [entryAt(team)]: "unreadable" });
  expect(run.written).toEqual([]);
});
