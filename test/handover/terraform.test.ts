import { expect, test } from "vitest";
import { isComplete } from "../../src/index.ts";
import { ACCOUNT, accessEntry, association, grant, irsa, REGION, roleArn } from "../support/index.ts";
import { entry, forgotten, type Held, handOver, podIdentity, policy, warnings } from "./support.ts";

const DEV = `access-entry/${roleArn("dev")}`;
const FILE = {
  accessEntries: [accessEntry(roleArn("dev"), { accessPolicies: [grant("View")] })],
  associations: [association("apps/web", { roleARN: roleArn("web") })],
};

test("only what the file declares for this cluster is forgotten", async () => {
  const module = "module.eks";
  const report = await handOver(FILE, [
    entry("teams/Dev", { module, key: "dev" }),
    entry("ops", { module, key: "ops" }),
    policy("dev", "View", { module, key: "dev_view" }),
    policy("dev", "Edit", { module, key: "dev_edit" }),
    entry("dev", { name: "stage", values: { cluster_name: "stage" } }),
    entry("dev", { name: "read", mode: "data" }),
    entry("dev", { module: "module.eu" }, `eu-west-1:${ACCOUNT}`),
    policy("dev", "View", { module: "module.eu" }),
    podIdentity("web"),
    podIdentity("other", { name: "other" }),
  ]);
  expect(forgotten(report)).toEqual([
    "aws_eks_pod_identity_association.this",
    'module.eks.aws_eks_access_entry.this["dev"]',
    'module.eks.aws_eks_access_policy_association.this["dev_view"]',
  ]);
  expect(warnings(report)).toEqual([`terraform-may-destroy ${DEV}`]);
  expect(report.blocks.match(/^moved \{/gm)).toHaveLength(2);
  expect(report.blocks.match(/^removed \{\n {2}from = [\w.]+\n\n.*\n {4}destroy = false/gm)).toHaveLength(3);
  expect(report.edits[1]).toMatch(/^Take "dev" out of the for_each of module\.eks.*access_entries/);
});

test("a module's call goes only if nothing else is in it", async () => {
  const module = 'module.pod["a.b[0]"]';
  const inner = podIdentity("web", { module: `${module}.module.inner` });
  expect((await handOver(FILE, [inner])).edits).toEqual([
    'Take "a.b[0]" out of the for_each of module.pod, which leaves it empty.',
  ]);
  const role = { module, type: "aws_iam_role", name: "this", values: {} };
  expect((await handOver(FILE, [inner, role])).edits).toEqual([
    `Delete the block of ${module}.module.inner.`,
  ]);
});

test.each<[string, Held[]]>([
  ["renumbers a count", [entry("dev", { key: 0 }), entry("ops", { key: 1 })]],
  [
    "renumbers a module's count",
    [entry("dev", { module: "module.a[0]" }), entry("ops", { module: "module.a[1]" })],
  ],
  [
    "deletes a block that another instance of the module needs",
    [
      entry("dev", { module: 'module.a["x"]' }),
      { module: 'module.a["x"]', type: "aws_iam_role", name: "x", values: {} },
      entry("ops", { module: 'module.a["y"]' }),
    ],
  ],
  ["shares its key", [entry("dev", { key: "a" }), { type: "aws_iam_role", name: "x", key: "a", values: {} }]],
])("an edit that %s is warned of", async (_, state) => {
  expect(warnings(await handOver(FILE, state))).toEqual([`terraform-may-destroy ${DEV}`]);
});

test("clusters of one name in two accounts have to be told apart", async () => {
  const pair = (provider: string, account: string): Held[] => [
    entry("dev", { name: provider, provider }, `${REGION}:${account}`),
    policy("dev", "View", { name: provider, provider }),
  ];
  const state = [...pair("ours", ACCOUNT), ...pair("theirs", "999999999999")];
  const ambiguous = { errors: [{ code: "ambiguous-state" }], blocks: "" };
  expect(await handOver(FILE, state)).toMatchObject(ambiguous);
  const placed = { ...FILE, metadata: { annotations: { "idrecon/account": ACCOUNT } } };
  expect(forgotten(await handOver(placed, state))).toEqual([
    "aws_eks_access_entry.ours",
    "aws_eks_access_policy_association.ours",
  ]);
  const shown = state.map((held) => ({ ...held, provider: undefined }));
  expect(await handOver(placed, shown)).toMatchObject(ambiguous);
});

test("what Terraform would still overwrite is warned of, with no value from the state", async () => {
  const held = (type: string, values: Held["values"], name = "this"): Held => ({
    type,
    name,
    values: { ...values, tags: { note: "SECRET" } },
  });
  const awsAuth = { name: "aws-auth", namespace: "kube-system" };
  const file = {
    ...FILE,
    mode: "API",
    serviceAccounts: [irsa("apps/job", { roleName: "job" })],
    addons: [{ name: "vpc-cni", serviceAccountRoleARN: roleArn("cni") }],
  };
  const report = await handOver(file, [
    entry("dev", { values: { user_name: "SECRET" } }),
    held("aws_eks_addon", { cluster_name: "prod", addon_name: "vpc-cni" }),
    held("aws_eks_cluster", { name: "prod", access_config: [{ authentication_mode: "CONFIG_MAP" }] }),
    held("aws_iam_role", { arn: roleArn("web"), assume_role_policy: "SECRET" }),
    held("aws_iam_role", { arn: roleArn("SECRET") }, "unrelated"),
    held("aws_iam_role_policies_exclusive", { role_name: "job" }),
    held("kubernetes_config_map_v1_data", { metadata: [awsAuth], data: { mapRoles: "SECRET" } }),
    held("kubernetes_manifest", { manifest: { value: { kind: "ConfigMap", metadata: awsAuth } } }),
    held("kubernetes_service_account_v1", { metadata: [{ namespace: "apps", name: "job" }] }),
  ]);
  expect(warnings(report).map((text) => text.replace("managed-elsewhere ", ""))).toEqual([
    "addon/vpc-cni",
    "auth-mode",
    `trust/${roleArn("web")}`,
    "role/irsa/apps/job",
    "aws-auth",
    "aws-auth",
    "service-account/apps/job",
  ]);
  expect(JSON.stringify(report)).not.toContain("SECRET");
});

test("an empty state gives no block, and says so", async () => {
  const report = await handOver(FILE, '\uFEFF{"format_version":"1.0"}');
  expect(report.blocks).not.toContain("removed");
  expect(report.clusters[0]?.findings).toMatchObject([{ code: "nothing-selected" }]);
  expect(isComplete(report)).toBe(true);
});

test.each<[string, string | Held[]]>([
  ["empty", ""],
  ["not JSON", '{"password": SECRET}'],
  ["nested", "[".repeat(500)],
  ["a plan", '{"format_version":"1.2","planned_values":{}}'],
  ["encrypted", '{"encrypted_data":"SECRET"}'],
  ["version 4", '{"version":3,"modules":[]}'],
  ["resources[0].name", [entry("dev", { name: "SECRET\n}" })]],
  ["resources[0].module", [entry("dev", { module: 'module.a["SECRET"]\n}' })]],
])("a bad state is refused unquoted: %s", async (cause, state) => {
  const report = await handOver(FILE, state);
  expect(report.errors).toEqual([{ code: "bad-state-file", message: expect.stringContaining(cause) }]);
  expect(JSON.stringify(report)).not.toContain("SECRET");
  expect(isComplete(report)).toBe(false);
});

test("a permission set's name in the file stands for its role in the state", async () => {
  const path = "aws-reserved/sso.amazonaws.com";
  const report = await handOver({ accessEntries: [accessEntry(roleArn("AWSReservedSSO_Ops_*"))] }, [
    entry(`${path}/AWSReservedSSO_Ops_0a1b`, { name: "ops" }),
    entry(`${path}/AWSReservedSSO_Ops_Admin_0a1b`, { name: "admin" }),
  ]);
  expect(forgotten(report)).toEqual(["aws_eks_access_entry.ops"]);
});
