import { beforeEach, describe, expect, it } from "vitest";
import { type Bed, POD_IDENTITY_AGENT, podTrust, roleArn, S3_READ, startBed } from "../support/index.ts";
import { addIrsa, addPodIdentity, addRows, auditOf, faultsIn, recreate } from "./support.ts";

let bed: Bed;
beforeEach(async () => {
  bed = await startBed({ cluster: { oidc: true } });
});

const faults = async (): Promise<string[]> => faultsIn(await auditOf(bed));

function addHealthyCluster(): void {
  const { prod } = bed;
  prod.addNodeGroup("general");
  prod.addFargateProfile("batch");
  addIrsa(bed, "batch/report");
  addPodIdentity(bed, "shop/web");
  prod.addPod("shop/web-1", { serviceAccount: "web" });
  const stack = prod.addEksctlStack("irsa", "shop/orders", { policyArns: [S3_READ] });
  prod.addServiceAccount("shop/orders", {
    roleArn: stack.outputs.Role1,
    labels: { "app.kubernetes.io/managed-by": "Helm" },
  });
  addRows(bed, [bed.scene.addRole("admins"), "system:masters"]);
}

describe("a healthy cluster", () => {
  beforeEach(addHealthyCluster);

  it("has no error and no warning, and lists its admins", async () => {
    const audit = await auditOf(bed);
    expect(faultsIn(audit)).toEqual([]);
    expect(
      audit.findings.filter(({ code }) => code === "cluster-admin").map(({ address }) => address),
    ).toEqual([`access-entry/${bed.scene.callerArn}`, `aws-auth/${roleArn("admins")}`]);
  });

  it("lists each path with its managers", async () => {
    const { workloads, principals } = await auditOf(bed);
    expect(workloads.find(({ workload }) => workload === "shop/orders")).toMatchObject({
      via: "irsa",
      works: true,
      manager: "Helm",
      role: { manager: "eksctl", managedPolicies: [S3_READ] },
    });
    expect(principals).toContainEqual(expect.objectContaining({ nodeType: "EC2_LINUX", manager: "EKS" }));
  });

  it.each([
    "eks:ListAccessEntries",
    "eks:DescribeAccessEntry",
    "eks:ListAssociatedAccessPolicies",
    "eks:ListPodIdentityAssociations",
    "eks:DescribePodIdentityAssociation",
    "eks:DescribeAddon",
    "eks:ListNodegroups",
    "eks:DescribeFargateProfile",
    "iam:*",
    "iam:GetOpenIDConnectProvider",
    "cloudformation:*",
  ])("is not checked, and nothing in it is called broken, without %s", async (action) => {
    bed.faults.deny(action);
    expect(new Set(await faults())).toEqual(new Set(["error not-checked"]));
  });

  it("is not checked when Kubernetes refuses the caller, and no stack is called orphaned", async () => {
    bed.faults.fail((call) => call.service === "kubernetes", { code: "Forbidden", times: Infinity });
    expect(new Set(await faults())).toEqual(new Set(["error not-checked"]));
  });
});

describe("findings", () => {
  it("tell of roles that are gone", async () => {
    const entry = bed.scene.addRole("entry");
    bed.prod.addEntry(entry, { groups: ["dev"] });
    for (const arn of [entry, addIrsa(bed, "a/irsa"), addPodIdentity(bed, "a/pod")])
      bed.scene.removeRole(arn);
    addRows(bed, [roleArn("row"), "system:masters"]);
    const audit = await auditOf(bed);
    expect(faultsIn(audit)).toEqual([
      `error missing-principal access-entry/${entry}`,
      "error missing-role pod-identity/a/pod",
      "error missing-role service-account/a/irsa",
      `warning missing-principal aws-auth/${roleArn("row")}`,
    ]);
    expect(audit.findings.filter(({ code }) => code === "cluster-admin")).toHaveLength(1);
  });

  it("tell of roles that were recreated", async () => {
    const entry = bed.scene.addRole("entry");
    bed.prod.addEntry(entry, { groups: ["dev"] });
    for (const arn of [entry, addIrsa(bed, "a/irsa"), addPodIdentity(bed, "a/pod")]) recreate(bed, arn);
    bed.prod.addPod("a/irsa-1", { serviceAccount: "irsa" });
    expect(await faults()).toEqual([
      `error principal-recreated access-entry/${entry}`,
      "warning role-recreated pod-identity/a/pod",
      "warning role-recreated service-account/a/irsa",
    ]);
  });

  it("tell of wide trust and of other issuers, on unused roles too, but not of another cluster's roles", async () => {
    const { prod, scene } = bed;
    const staging = scene.addCluster("staging");
    const pattern = addIrsa(bed, "a/pattern", [prod.irsaTrust("a/*")]);
    const two = addIrsa(bed, "a/two", [prod.irsaTrust("a/two"), prod.irsaTrust("a/other")]);
    const shared = addIrsa(bed, "a/shared", [prod.irsaTrust("a/shared"), staging.irsaTrust("a/shared")]);
    const unused = scene.addRole("unused", { trust: [prod.irsaTrust()] });
    scene.addRole("elsewhere", { trust: [staging.irsaTrust()] });
    expect(await faults()).toEqual([
      `warning other-issuer trust/${shared}`,
      ...[pattern, two, unused].map((arn) => `warning wide-trust trust/${arn}`),
    ]);
  });

  it("tell of dead and orphaned stacks, but not of a cluster's whose name starts the same", async () => {
    const { prod, scene } = bed;
    prod.addEksctlStack("irsa", "a/failed", { policyArns: [scene.arn("policy/missing")] });
    prod.addEksctlStack("pod-identity", "a/unused");
    scene.removeRole(prod.addEksctlStack("irsa", "a/emptied").outputs.Role1 ?? "");
    scene.forceStackStatus(prod.addEksctlStack("irsa", "a/stuck").name, "UPDATE_ROLLBACK_FAILED");
    scene.addCluster("prod-eu").addEksctlStack("pod-identity", "b/unused");
    expect(await faults()).toEqual([
      "warning dead-stack role/irsa/a/emptied",
      "warning dead-stack role/irsa/a/failed",
      "warning orphaned-stack role/pod-identity/a/unused",
      "warning stack-stuck role/irsa/a/stuck",
    ]);
  });

  it("tell of shadowed, duplicate and path-bearing rows", async () => {
    const [shadowed, twice] = [bed.scene.addRole("shadowed"), bed.scene.addRole("twice")];
    bed.prod.addEntry(shadowed, { groups: ["dev"] });
    addRows(bed, [shadowed, "system:masters"], [twice, "system:masters"], [twice, "dev"]);
    addRows(bed, [bed.scene.addRole("pathed", { path: "/teams/" }), "system:masters"]);
    const audit = await auditOf(bed);
    expect(faultsIn(audit)).toEqual([
      `warning duplicate-rows aws-auth/${twice}`,
      `warning row-never-matches aws-auth/${roleArn("pathed")}`,
      `warning row-shadowed aws-auth/${shadowed}`,
    ]);
    expect(audit.principals.filter(({ admin }) => admin).map(({ principal }) => principal)).toEqual([
      bed.scene.callerArn,
    ]);
  });

  it("name the admins that RBAC makes, by group or by a username that a session can take", async () => {
    const subjects = [
      { kind: "Group", name: "platform" },
      { kind: "User", name: "ci:release" },
    ];
    const roleRef = { kind: "ClusterRole", name: "cluster-admin" };
    bed.prod.putObject("clusterrolebindings", { metadata: { name: "owners" }, roleRef, subjects });
    addRows(bed, [bed.scene.addRole("platform"), "platform"], [bed.scene.addRole("readers"), "readers"]);
    bed.prod.addEntry(bed.scene.addRole("ci"), { username: "ci:{{SessionName}}" });
    const admins = (await auditOf(bed)).principals.filter(({ admin }) => admin);
    expect(admins.map(({ principal }) => principal)).toEqual(["ci", "deployer", "platform"].map(roleArn));
  });

  it("tell of aws-auth that cannot be parsed", async () => {
    bed.prod.setAwsAuth({ mapRoles: "- rolearn: [" });
    expect(await faults()).toEqual(["error aws-auth-unparsable"]);
  });

  it("tell once of a missing agent, with whom it affects", async () => {
    for (const key of ["a/one", "a/two"]) addPodIdentity(bed, key);
    bed.prod.state.addons.delete(POD_IDENTITY_AGENT);
    const errors = (await auditOf(bed)).findings.filter(({ severity }) => severity === "error");
    expect(errors).toMatchObject([
      { code: "missing-agent", message: expect.stringContaining("a/one, a/two") },
    ]);
  });

  it("do not count an association that comes before its ServiceAccount as broken", async () => {
    bed.prod.addAssociation("a/later", { roleArn: bed.scene.addRole("later", { trust: [podTrust()] }) });
    expect(await faults()).toEqual([]);
  });
});

it("says what each migration would move, and what stands in its way", async () => {
  const { prod, scene } = bed;
  prod.addFargateProfile("batch");
  for (const key of ["batch/report", "shop/web"]) addIrsa(bed, key);
  const [plain, reserved, stale] = ["plain", "reserved", "stale"].map((name) => scene.addRole(name)) as [
    string,
    string,
    string,
  ];
  addRows(bed, [plain, "dev"], [reserved, "system:monitoring"], [stale, "dev"], [roleArn("gone"), "dev"]);
  prod.addEntry(stale, { groups: ["dev"] });
  recreate(bed, stale);
  prod.setAwsAuth({ mapAccounts: ["999988887777"] });
  const [pods, entries] = (await auditOf(bed)).migrations;
  expect(pods).toMatchObject({
    ready: ["shop/web"],
    obstacles: [{ subject: "batch/report", reason: expect.stringContaining("Fargate") }],
  });
  expect(entries?.ready).toEqual([plain]);
  expect(entries?.obstacles.map(({ address }) => address)).toEqual([
    `aws-auth/${reserved}`,
    `access-entry/${stale}`,
    "aws-auth/999988887777",
  ]);
});
