import { expect, test } from "vitest";
import {
  addEntryStack,
  entryAt,
  expectExit,
  mappedRoles,
  mapRole,
  markRows,
  OURS,
  PRUNE,
  rowAt,
  VIEW,
} from "../access/support.ts";
import {
  accessEntry,
  association,
  type Bed,
  type ConfigSpec,
  findingsAt,
  grant,
  irsa,
  podTrust,
  roleArn,
  S3_READ,
  startBed,
} from "../support/index.ts";

const NOTHING: ConfigSpec = {
  withOIDC: false,
  serviceAccounts: [],
  associations: [],
  accessEntries: [],
  mappings: [],
};

function everyKind(bed: Bed): ConfigSpec {
  return {
    serviceAccounts: [irsa("shop/reader")],
    associations: [association("shop/worker", { createServiceAccount: true })],
    accessEntries: [accessEntry(bed.scene.addRole("team"), { accessPolicies: [grant("View")] })],
    mappings: [
      { arn: roleArn("row"), groups: ["dev"] },
      { account: "444455556666" },
      { serviceName: "emr-containers", namespace: "spark" },
    ],
  };
}

function inventory(bed: Bed): unknown {
  const { entries, associations } = bed.prod.state;
  return {
    entries: [...entries.keys()],
    associations: associations.size,
    roles: [...bed.scene.state.roles.keys()],
    stacks: bed.scene.stacks().map((stack) => [stack.name, stack.protected]),
    awsAuth: bed.prod.awsAuth(),
    accounts: ["shop/reader", "shop/worker", "kube-system/aws-node"].map((key) =>
      Boolean(bed.prod.serviceAccount(key)),
    ),
    rbac: ["roles", "rolebindings"].map((kind) => Boolean(bed.prod.object(kind, "spark/emr-containers"))),
  };
}

/** What eksctl, EKS and another owner have made. */
function addBystanders(bed: Bed): void {
  const stack = bed.prod.addEksctlStack("irsa", "kube-system/aws-node");
  bed.prod.addServiceAccount("kube-system/aws-node", { roleArn: stack.outputs.Role1 });
  bed.prod.addNodeGroup("workers");
  bed.prod.addEntry(bed.scene.addRole("blue"), { tags: { "idrecon/owner": "blue" } });
  bed.prod.addAssociation("blue/app", {
    roleArn: bed.scene.addRole("blue-app", { trust: [podTrust()] }),
    tags: { "idrecon/owner": "blue" },
  });
}

test("a prune takes every kind that is ours, users before roles, and nothing else (eksctl#2669)", async () => {
  const bed = await startBed();
  const file = everyKind(bed);
  addBystanders(bed);
  const before = inventory(bed);
  const made = Object.keys((await bed.expectApplied(file)).actions).filter(
    (address) => !/^(namespace|oidc)/.test(address),
  );

  const kept = await bed.expectApplied(NOTHING);
  expect([kept.written, findingsAt(kept, "undeclared")]).toEqual([[], made]);
  const noSections = await bed.expectApplied({}, ...PRUNE);
  expect([noSections.written, findingsAt(noSections, "undeclared")]).toEqual([[], made]);

  const run = await bed.expectApplied(NOTHING, ...PRUNE);
  expect(Object.keys(run.actions)).toEqual(made);
  expect(run.written.indexOf("DeletePodIdentityAssociation")).toBeLessThan(
    run.written.lastIndexOf("DeleteStack"),
  );
  expect(inventory(bed)).toEqual(before);
  expect([bed.prod.object("namespaces", "shop"), bed.scene.state.oidcProviders.size]).toEqual([
    expect.anything(),
    1,
  ]);
  expect((await bed.expectApplied(NOTHING, ...PRUNE)).written).toEqual([]);
});

test("delete takes every kind that the file declares, once approved, and can be run again", async () => {
  const bed = await startBed();
  const file = bed.write({ ...everyKind(bed), mode: "API_AND_CONFIG_MAP" });
  addBystanders(bed);
  const before = inventory(bed);
  await bed.expectApplied(file, "--roles", "iam");
  expect(expectExit(await bed.command("delete", file), 2).written).toEqual([]);
  const run = expectExit(await bed.command("delete", file, "--approve"), 0);
  expect([inventory(bed), run.change("auth-mode").action]).toEqual([before, "none"]);
  expect(expectExit(await bed.command("delete", file, "--approve"), 0).written).toEqual([]);
});

test("a prune needs its owner spelled out, stays on its cluster, and is off after an input error", async () => {
  const bed = await startBed();
  const team = bed.scene.addRole("team");
  bed.prod.addEntry(team, { tags: OURS });
  bed.scene.addCluster("prod-2");
  await bed.expectApplied({ name: "prod-2", associations: [association("shop/web")] });
  expect(expectExit(await bed.apply(NOTHING, "--prune"), 1).written).toEqual([]);
  const broken = bed.write({ name: "prod-2", accessEntries: [{ principalArm: team }] });
  expect(expectExit(await bed.apply(NOTHING, ...PRUNE, "-f", broken), 1).written).toEqual([]);
  expect((await bed.expectApplied(NOTHING, ...PRUNE)).written).toEqual(["DeleteAccessEntry"]);
});

test("--claim marks what others made, of every kind, so that a prune takes it", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  const [team, stacked, app] = [
    bed.scene.addRole("team"),
    bed.scene.addRole("stacked"),
    bed.scene.addRole("app", { trust: [podTrust()] }),
  ];
  bed.prod.addServiceAccount("shop/reader", {
    roleArn: bed.prod.addEksctlStack("irsa", "shop/reader", { policyArns: [S3_READ] }).outputs.Role1,
  });
  bed.prod.addAssociation("shop/worker", { roleArn: app });
  bed.prod.addEntry(team, { groups: ["dev"] });
  addEntryStack(bed, stacked, { KubernetesGroups: ["dev"] });
  mapRole(bed, roleArn("row"), ["dev"], "row");
  bed.prod.setAwsAuth({ mapAccounts: ["444455556666"] });
  const file = {
    serviceAccounts: [irsa("shop/reader")],
    associations: [association("shop/worker", { roleARN: app })],
    accessEntries: [team, stacked].map((arn) => accessEntry(arn, { kubernetesGroups: ["dev"] })),
    mappings: [{ arn: roleArn("row"), username: "row", groups: ["dev"] }, { account: "444455556666" }],
  };
  expect((await bed.expectApplied(file, "--owner", "green")).written).toEqual([]);
  await bed.expectApplied(file, "--claim", "--owner", "green");
  expect((await bed.expectApplied(file, "--claim", "--owner", "green")).written).toEqual([]);

  await bed.expectApplied(NOTHING, "--prune", "--owner", "green");
  expect([bed.prod.entry(team), bed.prod.entry(stacked), bed.prod.association("shop/worker")]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect([bed.scene.stacks(), mappedRoles(bed), bed.prod.awsAuth().mapAccounts]).toEqual([[], [], []]);
  expect(bed.scene.role(app)).toBeDefined();
  expect(bed.prod.serviceAccount("shop/reader")?.metadata.annotations ?? {}).toEqual({});
});

test("an entry or a row that loses our mark during the run is not pruned", async () => {
  const bed = await startBed();
  const [team, row] = [bed.scene.addRole("team"), mapRole(bed, roleArn("row"), ["dev"])];
  const entry = bed.prod.addEntry(team, { policies: [VIEW], tags: OURS });
  markRows(bed, row);
  bed.faults.before("CreateAccessEntry", () => {
    entry.tags = {};
    markRows(bed);
  });
  const run = await bed.apply(
    { accessEntries: [accessEntry(bed.scene.addRole("new"), { kubernetesGroups: ["dev"] })], mappings: [] },
    ...PRUNE,
  );
  expect(run.actions).toMatchObject({ [entryAt(team)]: "delete", [rowAt(row)]: "delete" });
  expect([bed.prod.access(team).via, mappedRoles(bed)]).toEqual(["entry", [row]]);
});

test("delete takes an eksctl entry through its stack, a stack that holds nothing, and the entry of a deleted role", async () => {
  const bed = await startBed();
  const [held, emptied, rolledBack, kept] = ["held", "emptied", "rolled-back", "kept"].map((name) =>
    bed.scene.addRole(name),
  ) as [string, string, string, string];
  const gone = bed.scene.addRole("gone", { path: "/org/" });
  for (const arn of [rolledBack, gone]) bed.prod.addEntry(arn);
  const stacks = [held, emptied, rolledBack, kept].map((arn) => addEntryStack(bed, arn));
  bed.prod.removeEntry(emptied);
  bed.scene.removeRole(gone);
  const file = bed.write({
    accessEntries: [held, emptied, rolledBack, roleArn("gone")].map((arn) => accessEntry(arn)),
  });
  const plan = bed.write((await bed.command("delete", file)).stdout, "plan.json");

  const run = expectExit(await bed.command("delete", file, "--approve", "--plan", plan), 0);
  expect(run.callsTo("DeleteAccessEntry").map(({ params }) => params.principalArn)).toEqual(
    expect.not.arrayContaining([held]),
  );
  expect([held, rolledBack, gone].map((arn) => bed.prod.entry(arn))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(bed.scene.stacks()).toMatchObject([{ name: stacks[3], protected: true }]);
});

test("a pruned role stays while something else uses it, and a prune that cannot look fails", async () => {
  const bed = await startBed();
  await bed.expectApplied({ associations: [association("shop/web")] });
  const role = bed.prod.association("shop/web")?.roleArn ?? "";
  bed.prod.addAssociation("other/app", { roleArn: role });
  bed.faults.deny("kubernetes:get:configmaps");
  const run = expectExit(await bed.apply(NOTHING, ...PRUNE), 1);
  expect([run.written, findingsAt(run, "role-in-use")]).toEqual([
    ["DeletePodIdentityAssociation"],
    ["role/pod-identity/shop/web"],
  ]);
  expect(run.finding("not-checked")).toMatchObject({
    severity: "error",
    message: expect.stringContaining("aws-auth rows"),
  });
});

test("delete leaves an add-on installed without its identity, and a prune leaves the role that an add-on uses", async () => {
  const bed = await startBed();
  bed.prod.addAddon("vpc-cni", { configurationValues: '{"env":{"A":"1"}}' });
  const file = { addons: [{ name: "vpc-cni", useDefaultPodIdentityAssociations: true }] };
  await bed.expectApplied(file);
  const pruned = await bed.expectApplied({ ...NOTHING, addons: [] }, ...PRUNE);
  expect([pruned.written, findingsAt(pruned, "role-in-use")]).toEqual([[], ["role/addon/vpc-cni/aws-node"]]);

  expectExit(await bed.command("delete", file, "--approve"), 0);
  expect([bed.prod.association("kube-system/aws-node"), bed.scene.stacks()]).toEqual([undefined, []]);
  expect(bed.prod.addon("vpc-cni")?.configurationValues).toBe('{"env":{"A":"1"}}');
});
