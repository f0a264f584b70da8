import { expect, test } from "vitest";
import { blocks, findingsAt, roleArn, startBed, userArn } from "../support/index.ts";
import { expectExit, MASTERS, mappedRoles, mapRole, markRows, PRUNE, rowAt } from "./support.ts";

const EMR_ROLE = roleArn("AWSServiceRoleForAmazonEMRContainers");
const emr = (namespace: string) => ({ serviceName: "emr-containers", namespace });

test("roles, users and accounts go into a missing aws-auth in one write, roles without their path (authenticator#268)", async () => {
  const bed = await startBed();
  const [role, user] = [bed.scene.addRole("Admins", { path: "/org/" }), bed.scene.addUser("sam", "/staff/")];
  const file = {
    mappings: [
      { arn: role, username: "{{SessionName}}", groups: MASTERS },
      { arn: user, groups: ["no"] },
      { account: "044455556666" },
    ],
  };
  expect((await bed.expectApplied(file)).written).toEqual(["create configmaps"]);
  expect(bed.prod.awsAuth()).toEqual({
    mapRoles: [{ rolearn: roleArn("Admins"), username: "{{SessionName}}", groups: MASTERS }],
    mapUsers: [{ userarn: user, groups: ["no"] }],
    mapAccounts: ["044455556666"],
  });
  const record = bed.prod.object("configmaps", "kube-system/aws-auth")?.metadata.annotations?.[
    "idrecon/owners"
  ];
  expect(JSON.parse(record ?? "")).toEqual({
    "044455556666": "default",
    [roleArn("admins")]: "default",
    [user]: "default",
  });
  await bed.expectSettled(file);
});

test("rows are compared by meaning, and the last duplicate counts (eksctl#4957)", async () => {
  const bed = await startBed();
  mapRole(bed, roleArn("team"), ["stale"]);
  mapRole(bed, roleArn("TEAM"), ["b", "a"]);
  const shadowed = mapRole(bed, bed.scene.addRole("shadowed"), ["a"]);
  bed.prod.addEntry(shadowed);
  const byHand = mapRole(bed, roleArn("by-hand"), MASTERS);
  const run = await bed.expectApplied({
    mappings: [
      { arn: roleArn("team"), groups: ["a", "b"] },
      { arn: shadowed, groups: ["a"] },
    ],
  });
  expect(run.written).toEqual([]);
  expect(findingsAt(run, "duplicate-rows")).toEqual([rowAt(roleArn("team"))]);
  expect(findingsAt(run, "unmanaged")).toEqual([rowAt(byHand)]);
  expect(findingsAt(run, "row-shadowed")).toEqual([rowAt(shadowed)]);
});

test("a declared row that is there but cannot be counted on is put right, and not doubled", async () => {
  const bed = await startBed();
  const [pathed, misfiled] = [bed.scene.addRole("pathed", { path: "/org/" }), bed.scene.addUser("misfiled")];
  bed.prod.setAwsAuth({
    mapRoles: [
      { rolearn: pathed, groups: ["dev"] },
      { rolearn: misfiled, groups: ["dev"] },
    ],
  });
  await bed.expectApplied({ mappings: [pathed, misfiled].map((arn) => ({ arn, groups: ["dev"] })) });
  expect(mappedRoles(bed)).toEqual([roleArn("pathed")]);
  expect(bed.prod.awsAuth().mapUsers.map(({ userarn }) => userarn)).toEqual([misfiled]);
  expect([pathed, misfiled].map((arn) => bed.prod.access(arn).groups)).toEqual([["dev"], ["dev"]]);
});

test("aws-auth is updated in place, and a racing writer's row stays (pulumi-eks#918)", async () => {
  const bed = await startBed();
  const nodes = bed.prod.addNodeGroup("workers");
  bed.faults.before("update configmaps", () => void mapRole(bed, roleArn("late"), ["x"]));
  const run = await bed.expectApplied({ mappings: [{ arn: roleArn("team"), groups: ["dev"] }] });
  expect(run.writes.map(({ operation, status }) => [operation, status])).toEqual([
    ["update configmaps", 409],
    ["update configmaps", 200],
  ]);
  expect(mappedRoles(bed)).toEqual([nodes, roleArn("late"), roleArn("team")]);
});

test("content that cannot be parsed is left alone, and neither an apply nor a prune passes it as done", async () => {
  const bed = await startBed();
  bed.prod.setAwsAuth({ mapRoles: `- rolearn: ${roleArn("gone")}\n  username: {{SessionName}}\n` });
  markRows(bed, roleArn("gone"));
  const run = expectExit(
    await bed.apply({ mappings: [{ arn: userArn("sam"), groups: ["dev"] }] }, ...PRUNE, "--force", "*"),
    1,
  );
  expect(blocks(run)).toEqual({
    [rowAt(roleArn("gone"))]: "aws-auth-unparsable",
    [rowAt(userArn("sam"))]: "aws-auth-unparsable",
  });
  expect(run.written).toEqual([]);
});

test("in API mode a mapping is blocked, with the entry to write instead", async () => {
  const bed = await startBed({ cluster: { mode: "API" } });
  const run = expectExit(
    await bed.apply({
      mappings: [{ arn: roleArn("admins"), groups: [...MASTERS, "ops"] }, { account: "444455556666" }],
    }),
    1,
  );
  expect(Object.values(blocks(run))).toEqual(["api-mode", "api-mode"]);
  expect(run.change(rowAt(roleArn("admins"))).blocked?.message).toMatch(
    /"kubernetesGroups":\["ops"\].*AmazonEKSClusterAdminPolicy/,
  );
  expect(run.written).toEqual([]);
});

test("EMR gets one row and its RBAC in each namespace, which is reported and pruned once it leaves the file", async () => {
  const bed = await startBed();
  await bed.expectApplied({ mappings: [emr("spark"), emr("flink")] });
  expect(bed.prod.awsAuth().mapRoles).toEqual([{ rolearn: EMR_ROLE, username: "emr-containers" }]);
  expect(bed.prod.object("rolebindings", "flink/emr-containers")).toMatchObject({
    subjects: [{ kind: "User", name: "emr-containers" }],
  });

  const smaller = { mappings: [emr("spark")] };
  const kept = await bed.expectApplied(smaller);
  expect([kept.written, findingsAt(kept, "undeclared")]).toEqual([[], ["rbac/flink/emr-containers"]]);
  expect((await bed.expectApplied(smaller, ...PRUNE)).written).toEqual([
    "delete rolebindings",
    "delete roles",
  ]);
  expect(bed.prod.object("roles", "spark/emr-containers")).toBeDefined();
  expect(mappedRoles(bed)).toEqual([EMR_ROLE]);
});
