import { expect, test } from "vitest";
import { podTrust } from "../../src/sandbox/index.ts";
import { association, type Bed, irsa, isWrite, startBed } from "../support/index.ts";
import { apply, findings, plan, refusals, rulesText } from "./support.ts";

const EXCLUSIVE = { prune: true, exclusive: true, owner: "default" };
const DEPLOYER = { rule: "unmanaged", address: "*role/deployer", reason: "It runs the pipeline" };
const RULES = rulesText([], [DEPLOYER]);

function intrude(bed: Bed): { byEntry: string; byRow: string } {
  const [byEntry, byRow] = [bed.scene.addRole("by-entry"), bed.scene.addRole("by-row")];
  const role = bed.scene.addRole("stray", { trust: [podTrust()] });
  bed.prod.addEntry(byEntry);
  bed.prod.setAwsAuth({
    mapRoles: [{ rolearn: byRow, username: "row", groups: ["system:masters"] }],
    mapAccounts: ["999999999999"],
  });
  bed.prod.addAssociation("shop/stray", { roleArn: role });
  bed.prod.addServiceAccount("shop/chart", { annotations: { "eks.amazonaws.com/role-arn": role } });
  return { byEntry, byRow };
}

test("a drift check sees both forms of each section, and fails if it cannot look", async () => {
  const bed = await startBed();
  const { byEntry, byRow } = intrude(bed);
  const flags = ["--rules", bed.write(RULES), "--fail-on", "unmanaged"];
  const file = { accessEntries: [], associations: [] };
  const run = await bed.plan(file, ...flags);
  expect(run.code).toBe(2);
  expect(run.findings.filter(({ code }) => code === "unmanaged").map(({ address }) => address)).toEqual([
    `access-entry/${byEntry}`,
    "aws-auth/999999999999",
    `aws-auth/${byRow}`,
    "pod-identity/shop/stray",
    "service-account/shop/chart",
  ]);
  expect((await bed.plan(file, "--fail-on", "unmanged")).json.errors[0]?.message).toContain(
    "Did you mean unmanaged?",
  );
  bed.faults.deny("kubernetes:list:serviceaccounts");
  expect((await bed.plan(file, ...flags)).code).toBe(1);
});

test("a role that is only named like a service's is seen by the drift check and the audit", async () => {
  const bed = await startBed();
  const lookalike = bed.scene.addRole("AWSServiceRoleForBackups");
  bed.prod.addEntry(lookalike, { groups: ["system:masters"] });
  const rules = [
    "--rules",
    bed.write(rulesText([{ name: "any", deny: "grant.subject.endsWith('Backups')" }])),
  ];
  const address = `access-entry/${lookalike}`;
  const planned = await bed.plan({ accessEntries: [] }, "--fail-on", "unmanaged");
  expect(planned.finding("unmanaged")).toMatchObject({ address });
  expect((await bed.command("audit", {}, ...rules)).finding("rule")).toMatchObject({ address });
});

test("an exclusive prune takes what nobody else holds, within the limit on deletes", async () => {
  const bed = await startBed();
  const { byEntry, byRow } = intrude(bed);
  const nodes = bed.prod.addNodeGroup("nodes");
  const acks = bed.scene.addRole("acks");
  bed.prod.addEntry(acks, { tags: { "services.k8s.aws/namespace": "ack" } });
  const file = { accessEntries: [], associations: [], mappings: [] };

  const capped = await apply(bed, file, RULES, { ...EXCLUSIVE, maxDeletes: 3 });
  expect(capped.errors).toMatchObject([{ code: "too-many-deletes" }]);
  expect(bed.sandbox.calls.filter(isWrite)).toEqual([]);

  const { clusters } = await apply(bed, file, RULES, { ...EXCLUSIVE, maxDeletes: 4 });
  expect(clusters[0]?.changes.map(({ address, result }) => `${result} ${address}`)).toEqual([
    `applied access-entry/${byEntry}`,
    "applied aws-auth/999999999999",
    `applied aws-auth/${byRow}`,
    "applied pod-identity/shop/stray",
  ]);
  expect([nodes, acks].map((arn) => Boolean(bed.prod.entry(arn)))).toEqual([true, true]);
});

test("an exclusive prune keeps to the file's sections and to the guards", async () => {
  const bed = await startBed();
  const { byEntry } = intrude(bed);
  const report = await plan(
    bed,
    { accessEntries: [] },
    rulesText([], [{ ...DEPLOYER, rule: "lock-out" }]),
    EXCLUSIVE,
  );
  const deployer = `access-entry/${bed.scene.arn("role/deployer")}`;
  expect(report.clusters[0]?.changes.map(({ address }) => address)).toEqual([
    `access-entry/${byEntry}`,
    deployer,
  ]);
  expect(refusals(report)).toEqual({ [deployer]: "lock-out" });
  expect(findings(report, "unused-waiver")).toEqual(["warning unused-waiver"]);
});

test("a migrated ServiceAccount keeps its association, and an overriding one goes", async () => {
  const bed = await startBed();
  const serviceAccounts = ["moved", "taken"].map((name) => irsa(`shop/${name}`, { roleName: name }));
  await apply(bed, { serviceAccounts }, RULES);
  const PolicyDocument = JSON.stringify({ Statement: [podTrust()] });
  bed.scene.call("iam:UpdateAssumeRolePolicy", { RoleName: "moved", PolicyDocument });
  for (const key of ["shop/moved", "shop/taken"])
    bed.prod.addAssociation(key, { roleArn: bed.scene.arn("role/moved") });
  const report = await apply(bed, { serviceAccounts, associations: [] }, RULES, EXCLUSIVE);
  expect(refusals(report)).toEqual({});
  expect(["moved", "taken"].map((name) => Boolean(bed.prod.association(`shop/${name}`)))).toEqual([
    true,
    false,
  ]);
});

test("trust that somebody added to a role of ours fails a drift check", async () => {
  const bed = await startBed();
  const file = { associations: [association("shop/api", { roleName: "api" })] };
  await apply(bed, file, RULES);
  const outsider = {
    Effect: "Allow",
    Principal: { AWS: "arn:aws:iam::999999999999:root" },
    Action: "sts:AssumeRole",
  };
  const PolicyDocument = JSON.stringify({ Statement: [podTrust(), outsider] });
  bed.scene.call("iam:UpdateAssumeRolePolicy", { RoleName: "api", PolicyDocument });
  const run = await bed.plan(file, "--fail-on", "outside-trust");
  expect([run.code, run.finding("outside-trust")?.message]).toEqual([
    2,
    expect.stringContaining("999999999999"),
  ]);
});
