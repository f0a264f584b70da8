import { expect, test } from "vitest";
import { podTrust } from "../../src/sandbox/index.ts";
import {
  accessEntry,
  association,
  awsPolicy,
  blocks,
  grant,
  type Run,
  S3_READ,
  startBed,
} from "../support/index.ts";
import { bind, EVERYTHING, rule } from "./rbac.ts";
import { entryAt, expectExit, MASTERS, mapRole, migrate, OURS, PRUNE, TO_API, VIEW } from "./support.ts";

function notes(run: Run): string[] {
  return run.json.clusters.flatMap(({ access }) =>
    access.map(({ subject, direction, what, risks }) =>
      [subject.replace(/^arn:.*\//, ""), direction, what, ...risks.map((risk) => `[${risk}]`)].join(" "),
    ),
  );
}

const ADMINISTRATOR = awsPolicy("AdministratorAccess");

test("a gain is told by what RBAC and the access policies give, the worst first", async () => {
  const bed = await startBed();
  bind(bed, "payments", [rule(["get"], ["secrets"])], "payments");
  bind(bed, "user:root", [EVERYTHING]);
  const entry = (name: string, fields: object) => accessEntry(bed.scene.addRole(name), { ...fields });
  const accessEntries = [
    entry("a-viewer", { accessPolicies: [grant("View", "shop")] }),
    entry("b-reader", { kubernetesGroups: ["payments", "later"] }),
    entry("c-editor", { accessPolicies: [grant("Edit", "kube-*")] }),
    entry("d-admin", { kubernetesUsername: "root" }),
  ];
  expect(notes(await bed.plan({ accessEntries }))).toMatchInlineSnapshot(`
    [
      "d-admin gains the ClusterRole root cluster-wide, by the ClusterRoleBinding root to the username root (can do anything) [cluster-admin] [reads-secrets]",
      "c-editor gains AmazonEKSEditPolicy in kube-* (can write aws-auth, read Secrets, run pods, enter pods, act as ServiceAccounts) [escalation] [reads-secrets]",
      "b-reader gains the Role payments in payments, by the RoleBinding payments to the group payments (can read Secrets) [reads-secrets]",
      "b-reader gains the group later (nothing is bound to it yet)",
      "a-viewer gains AmazonEKSViewPolicy in shop",
    ]
  `);
});

test("what a subject already holds another way is neither gained nor lost", async () => {
  const bed = await startBed();
  const [wider, narrower] = ["wider", "narrower"].map((name) => bed.scene.addRole(name));
  bed.prod.addEntry(wider, { policies: [VIEW] });
  bed.prod.addEntry(narrower, { policies: [VIEW] });
  const accessEntries = [
    accessEntry(wider, { accessPolicies: [grant("ClusterAdmin")] }),
    accessEntry(narrower, { accessPolicies: [grant("View", "shop")] }),
  ];
  expect(notes(await bed.plan({ accessEntries }))).toMatchInlineSnapshot(`
    [
      "wider gains AmazonEKSClusterAdminPolicy cluster-wide (can do anything) [cluster-admin] [reads-secrets]",
      "narrower loses AmazonEKSViewPolicy cluster-wide, except in shop",
    ]
  `);
});

test("a prune that uncovers an admin's row is a gain, also while a guard blocks it", async () => {
  const bed = await startBed();
  const ops = mapRole(bed, bed.scene.addRole("ops"), MASTERS);
  bed.prod.addEntry(ops, { policies: [VIEW], tags: OURS });
  const run = await bed.plan({ accessEntries: [] }, ...PRUNE);
  expect(blocks(run)).toEqual({ [entryAt(ops)]: "revive" });
  expect(notes(run)).toMatchInlineSnapshot(`
    [
      "ops gains the group system:masters (can do anything) [cluster-admin] [reads-secrets]",
    ]
  `);
});

test("a migration that keeps everyone's rights says so", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
  bed.prod.addNodeGroup("workers");
  mapRole(bed, bed.scene.addRole("ops"), MASTERS);
  mapRole(bed, bed.scene.addRole("dev"), ["dev"]);
  expect(notes(expectExit(await migrate(bed, ...TO_API), 0))).toEqual([
    "the cluster gains sign-in through access entries [one-way]",
    "the cluster loses sign-in through aws-auth [one-way]",
    ...["dev", "ops", "prod-workers-nodes"].map(
      (name) => `${name} gains an access entry, for the access that it already has`,
    ),
  ]);
});

test("a workload's gain is read from the role that it gets, and a changed role reaches all its users", async () => {
  const bed = await startBed();
  const own = association("shop/web", { roleName: "web" });
  await bed.expectApplied({ associations: [own] });
  bed.prod.addAssociation("shop/guest", { roleArn: bed.prod.association("shop/web").roleArn });
  const harmless = bed.scene.addRole("read-only", { trust: [podTrust()], policyArns: [ADMINISTRATOR] });
  const permissionPolicy = {
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Action: "sqs:*", Resource: "*" }],
  };
  const associations = [
    { ...own, permissionPolicyARNs: [], permissionPolicy },
    association("shop/worker", { roleARN: harmless }),
  ];
  expect(notes(await bed.plan({ associations }))).toMatchInlineSnapshot(`
    [
      "shop/worker gains policy AdministratorAccess [aws-admin] [wildcard-action]",
      "shop/worker gains use of role arn:aws:iam::111122223333:role/read-only",
      "shop/guest gains sqs:* on * [wildcard-action]",
      "shop/guest loses policy AmazonS3ReadOnlyAccess",
      "shop/web gains sqs:* on * [wildcard-action]",
      "shop/web loses policy AmazonS3ReadOnlyAccess",
    ]
  `);
});

test("RBAC that may not be read is shown as unknown, and RBAC that fails to be read blocks", async () => {
  const bed = await startBed();
  const dev = bed.scene.addRole("dev");
  const file = { accessEntries: [accessEntry(dev, { kubernetesGroups: ["dev"] })] };
  const denial = bed.faults.deny("kubernetes:list:rolebindings");
  const refused = expectExit(await bed.plan(file), 0);
  expect(notes(refused)).toEqual([expect.stringContaining("dev gains the group dev (unknown: ")]);
  expect(refused.finding("not-checked")?.severity).toBe("info");

  denial.remove();
  bed.faults.fail("list rolebindings", { code: "BadRequest", status: 400, times: Infinity });
  expect(blocks(expectExit(await bed.apply(file), 1))).toEqual({ [entryAt(dev)]: "unreadable" });
});

test("a plan with nothing to do reads neither RBAC nor policy documents", async () => {
  const bed = await startBed();
  const file = {
    accessEntries: [accessEntry(bed.scene.addRole("dev"), { kubernetesGroups: ["dev"] })],
    associations: [association("shop/web")],
  };
  await bed.expectApplied(file);
  const run = await bed.plan(file);
  expect(["list rolebindings", "GetPolicyVersion"].flatMap((call) => run.callsTo(call))).toEqual([]);
});

test("a saved plan does not cover what its role or its group has come to give since", async () => {
  const bed = await startBed();
  const roleARN = bed.scene.addRole("web", { trust: [podTrust()], policyArns: [S3_READ] });
  const file = {
    accessEntries: [accessEntry(bed.scene.addRole("dev"), { kubernetesGroups: ["dev"] })],
    associations: [association("shop/web", { roleARN })],
  };
  const saved = bed.write((await bed.plan(file)).stdout, "plan.json");
  bind(bed, "dev", [EVERYTHING]);
  bed.scene.call("iam:AttachRolePolicy", { RoleName: "web", PolicyArn: ADMINISTRATOR });

  const run = expectExit(await bed.apply(file, "--plan", saved), 1);
  expect(run.written).toEqual([]);
  expect(run.json.errors.map(({ message }) => message)).toMatchInlineSnapshot(`
    [
      "On prod, pod-identity/shop/web is not as reviewed: it would give shop/web policy AdministratorAccess. Plan again.",
      "On prod, access-entry/arn:aws:iam::111122223333:role/dev is not as reviewed: it would give arn:aws:iam::111122223333:role/dev the ClusterRole dev cluster-wide, by the ClusterRoleBinding dev to the group dev (can do anything). Plan again.",
    ]
  `);
});

test("a gain that the saved plan showed as unknown covers what it turns out to be", async () => {
  const bed = await startBed();
  bind(bed, "dev", [rule(["get"], ["pods"])], "shop");
  const file = {
    accessEntries: [accessEntry(bed.scene.addRole("dev"), { kubernetesGroups: ["dev"] })],
    associations: [association("shop/web")],
  };
  const denial = bed.faults.deny("kubernetes:list:rolebindings", "iam:GetPolicyVersion");
  const saved = bed.write((await bed.plan(file)).stdout, "plan.json");
  denial.remove();
  expect(notes(await bed.expectApplied(file, "--plan", saved))).toMatchInlineSnapshot(`
    [
      "dev gains the Role dev in shop, by the RoleBinding dev to the group dev (can get on pods)",
      "shop/web gains use of the new role role/pod-identity/shop/web",
      "shop/web gains policy AmazonS3ReadOnlyAccess [wildcard-action]",
    ]
  `);
});
