import { beforeEach, describe, expect, test } from "vitest";
import type { PermissionOptions } from "../../src/kinds/common/rights.ts";
import type { CommandName } from "../../src/permissions/commands.ts";
import { addMessyCluster, allowActions, podTrust, serviceTrust } from "../../src/sandbox/index.ts";
import {
  accessEntry,
  association,
  type Bed,
  type ConfigSpec,
  customerPolicy,
  grant,
  irsa,
  REGION,
  type Run,
  roleArn,
  S3_READ,
  SQS_FULL,
  startBed,
  userArn,
} from "../support/index.ts";
import { addClusters, fileOf, GREEN, WIDER } from "../faults/support/blue-green.ts";
import { NO_ADMIN, rulesText } from "../rules/support.ts";
import { judge } from "./judge.ts";
import { permissionsFor } from "./support.ts";

let bed: Bed;

beforeEach(async () => {
  bed = await startBed();
  for (const name of ["developers", "admins", "nodes"]) bed.scene.addRole(name);
  bed.scene.addRole("pods", { trust: [podTrust()] });
  bed.scene.addUser("auditor");
  bed.scene.addPolicy("boundary");
  for (const addon of ["vpc-cni", "aws-ebs-csi-driver"]) bed.prod.addAddon(addon);
});

function flagsOf({ prune, owner, roles, cfnRoleArn }: Partial<PermissionOptions>): string[] {
  return [
    ...(prune ? ["--prune", "--owner", owner ?? "default"] : []),
    ...(roles ? ["--roles", roles] : []),
    ...(cfnRoleArn ? ["--cfn-role-arn", cfnRoleArn] : []),
  ];
}

interface Case extends Partial<PermissionOptions> {
  flags?: string[];
  exit?: number;
}

/** Runs a command, and requires that it did its work with no call beyond what was printed for it. */
async function within(
  command: CommandName,
  spec: ConfigSpec,
  { flags = [], exit = 0, ...options }: Case = {},
): Promise<Run> {
  const writes = /^(apply|delete|migrate)/.test(command);
  const args = [...flagsOf(command === "delete" ? {} : options), ...flags, ...(writes ? ["--approve"] : [])];
  const { run, refused } = await judge(bed, permissionsFor(spec, command, options), () =>
    bed.command(command.replace("migrate-", "migrate "), spec, ...args),
  );
  expect(run.code, run.output).toBe(exit);
  expect(run.writes.length > 0, run.output).toBe(writes);
  expect(refused).toEqual([]);
  return run;
}

const EVERYTHING: ConfigSpec = {
  serviceAccounts: [
    irsa("shop/orders", { attachPolicy: allowActions("sqs:SendMessage") }),
    irsa("shop/named", { roleName: "shop-named", permissionsBoundary: customerPolicy("boundary") }),
    irsa("shop/with.dot"),
    irsa("kube-system/dns", { wellKnownPolicies: { externalDNS: true }, roleOnly: true }),
  ],
  associations: [
    association("data/spark", { createServiceAccount: true }),
    association("data/airflow", { roleARN: roleArn("pods") }),
  ],
  mode: "API_AND_CONFIG_MAP",
  accessEntries: [
    accessEntry(roleArn("developers"), { accessPolicies: [grant("Edit", "shop")] }),
    accessEntry(userArn("auditor"), { kubernetesGroups: ["auditors"] }),
    accessEntry(roleArn("nodes"), { type: "EC2_LINUX" }),
  ],
  mappings: [
    { arn: roleArn("admins"), username: "admin", groups: ["system:masters"] },
    { serviceName: "emr-containers", namespace: "emr" },
  ],
  addons: [
    { name: "vpc-cni", attachPolicyARNs: [S3_READ] },
    { name: "aws-ebs-csi-driver", useDefaultPodIdentityAssociations: true },
  ],
};

const EDITED: ConfigSpec = {
  ...EVERYTHING,
  serviceAccounts: [
    irsa("shop/orders", { labels: { tier: "web" }, permissionsBoundary: customerPolicy("boundary") }),
    irsa("shop/named", { attachPolicyARNs: [SQS_FULL], tags: { team: "shop" } }),
  ],
  associations: [association("data/spark", { roleARN: roleArn("pods"), tags: { team: "data" } })],
  accessEntries: [
    accessEntry(roleArn("developers"), { accessPolicies: [grant("View")], kubernetesGroups: ["dev"] }),
  ],
  mappings: [{ arn: roleArn("admins"), username: "root", groups: ["system:masters"] }],
};

const EMPTIED: ConfigSpec = { serviceAccounts: [], associations: [], accessEntries: [], mappings: [] };

describe.each(["stack", "iam"] as const)("with --roles %s, the printed permissions allow", (roles) => {
  test("planning, creating, updating and pruning every kind", async () => {
    await within("plan", EVERYTHING, { roles });
    await within("apply", EVERYTHING, { roles });
    bed.prod.addPod("shop/orders-1", { serviceAccount: "orders" });
    await within("apply", EDITED, { roles });
    const force = ["--force", `lock-out:access-entry/${roleArn("nodes")}`];
    await within("plan", EMPTIED, { roles, prune: true, flags: force });
    await within("apply", EMPTIED, { roles, prune: true, flags: force });
  });

  test("sharing roles, passing them on and deleting them", async () => {
    addClusters(bed.scene);
    const blue = fileOf("blue", "green");
    await within("apply", blue, { roles });
    await within("apply", GREEN, { roles });
    await within("delete", blue, { roles });
    await within("apply", fileOf("green", "blue", WIDER), { roles });
    await within("delete", GREEN, { roles });
  });

  test("deleting what a file declares", async () => {
    await bed.expectApplied(EVERYTHING, "--roles", roles);
    const run = await within("delete", EVERYTHING, { roles });
    expect(run.written).toContain(roles === "iam" ? "DeleteRole" : "DeleteStack");
  });
});

describe("the printed permissions allow", () => {
  test.each(["serviceAccounts", "associations", "accessEntries", "mappings", "addons"] as const)(
    "a file that has only %s",
    async (section) => {
      await within("apply", { [section]: EVERYTHING[section], withOIDC: section === "addons" || undefined });
    },
  );

  test("associations with existing roles, and installing the agent", async () => {
    bed.scene.addCluster("bare", { agent: false });
    const associations = ["a", "b", "c", "d", "e"].map((name) =>
      association(`data/${name}`, { roleARN: roleArn("pods") }),
    );
    const run = await within("apply", {
      name: "bare",
      associations,
      addons: [{ name: "eks-pod-identity-agent" }],
    });
    expect(run.written).toContain("CreateAddon");
  });

  test("the names that a long cluster name with underscores leads to", async () => {
    const name = "a_very_long_cluster_name_".repeat(4);
    bed.scene.addCluster(name);
    await within("apply", { name, associations: [association("data/spark")] });
    await within("apply", { name, associations: [association("data/other")] }, { roles: "iam" });
  });

  test("claiming what eksctl made, repairing drift and remaking a dead stack", async () => {
    bed.prod.addOidcProvider(["other"]);
    const drifted = bed.prod.addEksctlStack("irsa", "shop/orders", { policyArns: [S3_READ] }).outputs.Role1;
    bed.scene.call("iam:DetachRolePolicy", { RoleName: drifted?.split("/").at(-1), PolicyArn: S3_READ });
    bed.prod.addEksctlStack("irsa", "shop/dead", { policyArns: [customerPolicy("missing")] });
    bed.prod.addAssociation("data/airflow", { roleArn: roleArn("pods") });
    bed.prod.addEntry(roleArn("developers"));
    const spec = {
      serviceAccounts: [irsa("shop/orders"), irsa("shop/dead")],
      associations: [association("data/airflow", { roleARN: roleArn("pods") })],
      accessEntries: [accessEntry(roleArn("developers"))],
    };
    const run = await within("apply", spec, { flags: ["--claim"] });
    expect(run.written).toEqual(expect.arrayContaining(["AttachRolePolicy", "DeleteStack", "TagResource"]));
  });

  test("a stack that fails, and the search for its cause", async () => {
    await bed.expectApplied({ associations: [association("data/spark")] });
    bed.scene.addPolicy("brief");
    bed.faults.before("UpdateStack", () => bed.scene.removePolicy(customerPolicy("brief")));
    const associations = [association("data/spark", { permissionPolicyARNs: [customerPolicy("brief")] })];
    const run = await within("apply", { associations }, { exit: 1 });
    expect(run.callsTo("DescribeStackEvents")).not.toEqual([]);
  });

  test("forced replacements", async () => {
    const before = {
      associations: [association("data/spark", { roleName: "old" })],
      accessEntries: [accessEntry(roleArn("nodes"))],
    };
    await bed.expectApplied(before);
    const after = {
      associations: [association("data/spark", { roleName: "new" })],
      accessEntries: [accessEntry(roleArn("nodes"), { type: "EC2_LINUX" })],
    };
    const run = await within("apply", after, { flags: ["--force", "replace:*"] });
    expect(run.written).toContain("DeleteAccessEntry");
  });

  test("a switch of mode that repairs the access of nodes", async () => {
    const old = bed.scene.addCluster("old", { mode: "CONFIG_MAP" });
    old.addNodeGroup("general");
    old.addFargateProfile("batch", { row: false });
    const run = await within("apply", { name: "old", mode: "API_AND_CONFIG_MAP" });
    expect(run.written).toEqual(expect.arrayContaining(["UpdateClusterConfig", "update configmaps"]));
  });

  test("stacks that act as a role of their own, with no IAM write left to the caller", async () => {
    const cfnRoleArn = bed.scene.addRole("stacks", { trust: [serviceTrust("cloudformation.amazonaws.com")] });
    const spec = { associations: [association("data/spark")] };
    await within("apply", spec, { cfnRoleArn });
    const { iam, kubernetes, cloudFormationRole } = permissionsFor(spec, "apply", { cfnRoleArn });
    expect(JSON.stringify(iam)).not.toMatch(/iam:(Create|Attach|Put|Update|Delete)/);

    // What the stack does is recorded only when it has no role, so that run is held to both policies.
    const both = {
      iam: { ...iam, Statement: [...iam.Statement, ...cloudFormationRole!.Statement] },
      kubernetes,
    };
    const { refused } = await judge(bed, both, () =>
      bed.expectApplied({ associations: [association("data/other")] }),
    );
    expect(bed.sandbox.stackActions).toContain("iam:CreateRole");
    expect(refused).toEqual([]);
  });

  test("the read-only commands on a messy cluster", async () => {
    const messy = addMessyCluster(bed.scene, REGION);
    const targetRoleArn = bed.scene.addRole("target");
    const first = bed.scene.addRole("first", {
      trust: [podTrust()],
      policyArns: [customerPolicy("boundary")],
    });
    messy.addAssociation("shop/chained", { roleArn: first, targetRoleArn });
    const spec = { name: "messy" };
    await within("export", spec);
    const audit = await within("audit", spec, { exit: 2 });
    expect(audit.callsTo("GetPolicyVersion")).not.toEqual([]);
    await within("explain", spec, { flags: ["monitoring/loki"], exit: 2 });
    await within("explain", spec, { flags: [userArn("break-glass")] });
    await within("explain", spec, { flags: ["break-glass"] });
    await within("who-can", spec, { flags: ["s3:PutObject", "--indirect"] });
    await within("audit", spec, { flags: ["--security"], exit: 2 });
  });

  test("exporting and auditing every kind", async () => {
    await bed.expectApplied(EVERYTHING);
    await within("export", {});
    await within("audit", {}, { flags: ["--fail-on", "never"] });
  });

  test("both migrations of a messy cluster", async () => {
    addMessyCluster(bed.scene, REGION);
    const spec = { name: "messy" };
    await within("migrate-pod-identity", spec);
    await within("migrate-access-entries", spec);
  });

  test("keeping a migrated entry in step with its row", async () => {
    const rows = (...groups: string[]): ConfigSpec => ({
      mappings: [{ arn: roleArn("admins"), username: "root", groups }],
    });
    await bed.expectApplied(rows("system:masters"));
    await within("migrate-access-entries", {});
    await within("apply", rows("view"));
    expect(bed.prod.access(roleArn("admins")).admin).toBe(false);
  });

  test("the last step of each migration", async () => {
    await bed.expectApplied({ serviceAccounts: [irsa("shop/orders")], mappings: EDITED.mappings });
    await within("migrate-pod-identity", {}, { flags: ["--remove-oidc-provider-trust-relationship"] });
    await within("migrate-pod-identity", {}, { flags: ["--rollback"] });
    await within("migrate-access-entries", {}, { flags: ["--target-authentication-mode", "API"] });
  });
});

test("a drift check, and an exclusive prune under rules", async () => {
  bed.prod.addEntry(roleArn("admins"));
  bed.prod.addAssociation("shop/stray", { roleArn: roleArn("pods") });
  bed.prod.addServiceAccount("shop/chart", { roleArn: roleArn("pods") });
  const spec = {
    associations: [],
    accessEntries: [accessEntry(roleArn("developers"), { kubernetesGroups: ["dev"] })],
  };
  await within("plan", spec, { failOn: ["unmanaged"], flags: ["--fail-on", "unmanaged"], exit: 2 });
  const rules = bed.write(
    rulesText([NO_ADMIN], [{ rule: "unmanaged", address: "*/deployer", reason: "CI" }]),
  );
  await within("apply", spec, { prune: true, flags: ["--exclusive", "--rules", rules] });
});
