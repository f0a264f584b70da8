import { expect, test } from "vitest";
import {
  actAs,
  entryAt,
  expectExit,
  grantsOf,
  mappedRoles,
  PRUNE,
  rowAt,
  SSO_PATH,
} from "../access/support.ts";
import { rulesText } from "../rules/support.ts";
import {
  ACCOUNT,
  accessEntry,
  type Bed,
  type ConfigSpec,
  clusterConfig,
  grant,
  roleArn,
  startBed,
} from "../support/index.ts";
import { commit, sharedIdentity } from "./support.ts";

const setNamed = (name: string): string => roleArn(`AWSReservedSSO_${name}_*`);
const withoutPath = (arn: string): string => arn.replace(SSO_PATH, "/");
const addSet = (bed: Bed, name: string, digit = "a"): string =>
  bed.scene.addRole(`AWSReservedSSO_${name}_${digit.repeat(16)}`, { path: SSO_PATH });

const DEV_ENTRY = accessEntry(setNamed("Dev"), { accessPolicies: [grant("View")] });
const OPS_ROW = { arn: setNamed("Ops"), groups: ["ops"] };
const BOTH: ConfigSpec = { accessEntries: [DEV_ENTRY], mappings: [OPS_ROW] };

async function bedWithSets() {
  const bed = await startBed();
  addSet(bed, "Dev_Admin");
  return { bed, dev: addSet(bed, "Dev"), ops: addSet(bed, "Ops") };
}

test("a recreated role's entry and row come before the old ones go, as reviewed, with no prune", async () => {
  const { bed, dev, ops } = await bedWithSets();
  const first = await bed.expectApplied(BOTH);
  expect(first.actions).toEqual({ [entryAt(dev)]: "create", [rowAt(withoutPath(ops))]: "create" });
  await bed.expectSettled(BOTH, ...PRUNE);

  for (const arn of [dev, ops]) bed.scene.removeRole(arn);
  const [newDev, newOps] = [addSet(bed, "Dev", "b"), addSet(bed, "Ops", "b")];
  const plan = expectExit(await bed.plan(BOTH), 0);
  expect(plan.actions).toEqual({
    [entryAt(dev)]: "delete",
    [entryAt(newDev)]: "create",
    [rowAt(withoutPath(ops))]: "delete",
    [rowAt(withoutPath(newOps))]: "create",
  });
  expect((await bed.plan(BOTH, ...PRUNE)).actions).toEqual(plan.actions);
  const alone = await bed.apply(BOTH, "--include", entryAt(dev), "--exclude", entryAt(newDev));
  expect(alone.written).toEqual([]);

  const run = await bed.expectApplied(BOTH, "--plan", bed.write(plan.stdout, "plan.json"));
  expect(run.written.filter((name) => /Access/.test(name))).toEqual([
    "CreateAccessEntry",
    "AssociateAccessPolicy",
    "DeleteAccessEntry",
  ]);
  expect([bed.prod.entry(dev), grantsOf(bed, newDev)]).toEqual([undefined, ["AmazonEKSViewPolicy"]]);
  expect(mappedRoles(bed)).toEqual([withoutPath(newOps)]);

  expectExit(await bed.command("delete", BOTH, "--approve"), 0);
  expect([bed.prod.entry(newDev), mappedRoles(bed)]).toEqual([undefined, []]);
});

test("a plan that was reviewed for one role does not cover its successor", async () => {
  const { bed, dev } = await bedWithSets();
  const saved = bed.write((await bed.plan(BOTH)).stdout, "plan.json");
  bed.scene.removeRole(dev);
  addSet(bed, "Dev", "b");
  expect(expectExit(await bed.apply(BOTH, "--plan", saved), 1).written).toEqual([]);
});

test("an old role's entry stays if it is not ours", async () => {
  const { bed, dev } = await bedWithSets();
  bed.prod.addEntry(dev);
  bed.scene.removeRole(dev);
  const newDev = addSet(bed, "Dev", "b");
  expect((await bed.plan({ accessEntries: [DEV_ENTRY] }, ...PRUNE)).actions).toEqual({
    [entryAt(newDev)]: "create",
  });
});

test.each<[string, string, string, (bed: Bed, dev: string) => unknown]>([
  ["no role", "missing-principal", "AWSReservedSSO_Dev_Admin_", (bed, dev) => bed.scene.removeRole(dev)],
  ["two roles", "ambiguous-principal", "b".repeat(16), (bed) => addSet(bed, "Dev", "b")],
  ["a refused listing", "unreadable", "iam:ListRoles", (bed) => bed.faults.deny("iam:ListRoles")],
])("%s blocks the set, and no prune takes its entry", async (_, code, text, spoil) => {
  const { bed, dev } = await bedWithSets();
  await bed.expectApplied({ accessEntries: [DEV_ENTRY] });
  spoil(bed, dev);
  const other = bed.scene.addRole("other");
  const file = { accessEntries: [DEV_ENTRY, accessEntry(other)] };
  const run = expectExit(await bed.apply(file, ...PRUNE, "--exclusive", "--force", "*"), 1);
  expect(run.change(entryAt(setNamed("Dev"))).blocked).toEqual({
    code,
    message: expect.stringContaining(text),
  });
  expect(run.written).toEqual(["CreateAccessEntry"]);
  expect(bed.prod.entry(other)).toBeDefined();
});

test("a row stays while the set that takes its place as an entry is blocked", async () => {
  const { bed } = await bedWithSets();
  await bed.expectApplied({ mappings: [OPS_ROW] });
  bed.faults.deny("iam:ListRoles");
  const moved = { mode: "API", accessEntries: [accessEntry(setNamed("Ops"))], mappings: [] };
  expect(expectExit(await bed.apply(moved, ...PRUNE), 1).written).toEqual([]);
});

test("one shared line serves a cluster, whose own item for the role replaces it", async () => {
  const { bed, dev, ops } = await bedWithSets();
  const accessEntries = [
    { ...DEV_ENTRY, principalARN: setNamed("Dev").replace(ACCOUNT, "${cluster.account}") },
  ];
  const shared = ["-f", bed.write(sharedIdentity("base", { accessEntries, mappings: [OPS_ROW] }))];
  const metadata = { annotations: { "idrecon/account": ACCOUNT } };
  await bed.expectApplied({ metadata }, ...shared);
  expect(bed.prod.entry(dev)?.tags["idrecon/shared"]).toBe("base");
  expect(mappedRoles(bed)).toEqual([withoutPath(ops)]);
  await bed.expectApplied(
    { metadata, accessEntries: [accessEntry(dev, { accessPolicies: [grant("Edit")] })] },
    ...shared,
  );
  expect(grantsOf(bed, dev)).toEqual(["AmazonEKSEditPolicy"]);
  const twice = await bed.plan({ accessEntries: [DEV_ENTRY, accessEntry(dev)] });
  expect(twice.change(entryAt(setNamed("Dev"))).blocked?.code).toBe("conflict");
});

test("--since and --include pick a set as the file names it", async () => {
  const { bed, dev, ops } = await bedWithSets();
  const write = (spec: ConfigSpec): string => bed.write(spec, "prod.yaml");
  const picked = await bed.expectApplied(write(BOTH), "--include", entryAt(setNamed("Dev")));
  expect(picked.actions).toEqual({ [entryAt(dev)]: "create" });
  await bed.expectApplied(write(BOTH));
  commit(bed);
  const since = async (spec: ConfigSpec) =>
    expectExit(await bed.plan(write(spec), "--since", "HEAD", ...PRUNE), 0).actions;
  const edited = { ...DEV_ENTRY, kubernetesGroups: ["dev"] };
  expect(await since({ ...BOTH, accessEntries: [edited] })).toEqual({ [entryAt(dev)]: "update" });
  expect(await since({ ...BOTH, accessEntries: [{ ...DEV_ENTRY, principalARN: dev }] })).toEqual({});
  expect(await since({ accessEntries: [], mappings: [] })).toEqual({
    [entryAt(dev)]: "delete",
    [rowAt(withoutPath(ops))]: "delete",
  });
});

test("rules know the set's file, explain its role, and the lock-out guard its users", async () => {
  const { bed, dev } = await bedWithSets();
  const rules = bed.write(rulesText([{ name: "not-here", deny: "grant.file.endsWith('team.yaml')" }]));
  const admin = { accessEntries: [{ ...DEV_ENTRY, accessPolicies: [grant("ClusterAdmin")] }] };
  const denied = await bed.plan(bed.write(admin, "team.yaml"), "--rules", rules);
  expect(denied.change(entryAt(dev)).blocked?.code).toBe("rule");
  await bed.expectApplied(admin);
  const explained = await bed.run(["explain", setNamed("Dev"), "--cluster", "prod"]);
  expect(expectExit(explained, 0).stdout).toContain(dev);
  actAs(bed, dev);
  expect((await bed.plan({ accessEntries: [] }, ...PRUNE)).change(entryAt(dev)).blocked?.code).toBe(
    "lock-out",
  );
});

test("a migration keeps the set's name in the file", async () => {
  const { bed, ops } = await bedWithSets();
  const file = bed.write(clusterConfig({ mappings: [OPS_ROW] }));
  await bed.expectApplied(file);
  const flags = ["--target-authentication-mode", "API", "--approve", "--write-config"];
  expectExit(await bed.command("migrate access-entries", file, ...flags), 0);
  expect(bed.read(file)).toContain(`principalARN: "${setNamed("Ops")}"`);
  expect(bed.read(file)).not.toContain("a".repeat(16));
  expect(bed.prod.entry(ops)?.tags["idrecon/owner"]).toBe("default");
  await bed.expectSettled(file);
});

test("a migration names the shared row of a set as out of date", async () => {
  const { bed } = await bedWithSets();
  const own = bed.write({});
  const shared = ["-f", bed.write(sharedIdentity("base", { mappings: [OPS_ROW] }), "base.yaml")];
  await bed.expectApplied(own, ...shared);
  const flags = ["--target-authentication-mode", "API", "--approve", "--write-config"];
  const run = expectExit(await bed.command("migrate access-entries", own, ...shared, ...flags), 1);
  expect(run.json.errors).toMatchObject([
    { code: "config-not-editable", message: expect.stringContaining("base.yaml:") },
  ]);
  expect(bed.read(own)).toContain(setNamed("Ops"));
});
