import { describe, expect, it } from "vitest";
import {
  association,
  blocks,
  findingsAt,
  irsa,
  LEGACY_ADDON_VERSION,
  podTrust,
  roleArn,
  roleTemplate,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import {
  addIrsaRole,
  annotation,
  CI_TRUST,
  CLUSTER_TAGS,
  converge,
  expectMigrated,
  expectQuiet,
  FORMS,
  liveRole,
  migrate,
  REMOVE,
  roleOf,
  trustOf,
} from "./support.ts";

const CNI = "kube-system/aws-node";
const OIDC = { cluster: { oidc: true } };

it("goes agent, trust, association, annotation, OIDC trust, and finishes from each of those points", async () => {
  const bed = await startBed({ cluster: { oidc: true, agent: false } });
  const role = addIrsaRole(bed, "api", "apps/api");
  const done: string[] = [];

  // Each run is allowed one write.
  for (let finished = false; !finished && done.length < 10; ) {
    const stop = bed.faults.fail(({ isWrite }) => isWrite, { code: "AccessDenied", nth: 2, times: Infinity });
    const run = await migrate(bed, REMOVE);
    stop.remove();
    done.push(...run.writes.filter((call) => call.done).map(({ operation }) => operation));
    finished = run.code === 0;
  }

  expect(done).toEqual([
    "CreateAddon",
    "UpdateAssumeRolePolicy",
    "CreatePodIdentityAssociation",
    "patch serviceaccounts",
    "UpdateAssumeRolePolicy",
  ]);
  expect(trustOf(liveRole(bed, role))).toEqual([podTrust()]);
  expect(bed.prod.association("apps/api")).toMatchObject({ roleArn: role });
  expect(bed.prod.association("apps/api")?.tags).toEqual({ "idrecon/migrated-from": "irsa" });
  expect((await expectMigrated(bed, REMOVE)).written).toEqual([]);
});

it("removes nothing while a running pod uses IRSA, and names it", async () => {
  const bed = await startBed(OIDC);
  const role = addIrsaRole(bed, "api", "apps/api");
  const pod = { serviceAccount: "api", deployment: "api" };
  bed.prod.addPod("apps/api-1", pod);
  bed.prod.addPod("apps/finished", { serviceAccount: "api", phase: "Succeeded" });
  const stopping = bed.prod.addPod("apps/stopping", { serviceAccount: "api" });
  Object.assign(stopping.metadata, {
    deletionTimestamp: new Date().toISOString(),
    deletionGracePeriodSeconds: 30,
  });

  const run = await migrate(bed, REMOVE);

  expect(run.code).toBe(1);
  expect(blocks(run)).toEqual({
    "service-account/apps/api": "pods-use-irsa",
    [`trust/${role}`]: "pods-use-irsa",
  });
  const restart = run.findings.find(({ code, address }) => code === "restart-needed" && address);
  expect(restart?.fix).toContain("kubectl -n apps rollout restart deployment/api");
  expect([annotation(bed, "apps/api"), bed.prod.association("apps/api")?.roleArn]).toEqual([role, role]);
  expect(trustOf(liveRole(bed, role))).toHaveLength(2);

  bed.prod.addPod("apps/api-1", pod);
  await expectMigrated(bed, REMOVE);
  expect(annotation(bed, "apps/api")).toBeUndefined();
});

it("gives a shared role one statement, and takes only the chosen ServiceAccounts' trust", async () => {
  const bed = await startBed(OIDC);
  const staging = bed.scene.addCluster("staging", { oidc: true });
  const staying = [
    bed.prod.irsaTrust("apps/excluded"),
    bed.prod.irsaTrust("jobs/*"),
    staging.irsaTrust("apps/a"),
    CI_TRUST,
  ];
  bed.sandbox.settings.trustPolicySize = 4096;
  const role = bed.scene.addRole("shared", {
    path: "/team/",
    trust: [bed.prod.irsaTrust("apps/a"), bed.prod.irsaTrust("apps/b"), ...staying],
  });
  for (const key of ["apps/a", "apps/b", "apps/excluded", "jobs/nightly", "other/unchosen"]) {
    bed.prod.addServiceAccount(key, { roleArn: role });
  }

  const run = await expectMigrated(bed, REMOVE, "--include", "apps/*,jobs/*", "--exclude", "apps/excluded");

  expect(trustOf(liveRole(bed, role))).toEqual([...staying, podTrust()]);
  expect(
    [...bed.prod.state.associations.values()].map(({ serviceAccount }) => serviceAccount).sort(),
  ).toEqual(["a", "b", "nightly"]);
  expect(annotation(bed, "apps/excluded")).toBe(role);
  expect(run.findings.map(({ code }) => code)).toEqual(
    expect.arrayContaining(["wildcard-trust-stays", "over-default-quota", "session-tags"]),
  );
});

it("skips, with the reason, whatever pod identity would break or widen (eksctl#7752)", async () => {
  const bed = await startBed({ cluster: { oidc: true, agent: false } });
  const { prod } = bed;
  prod.addFargateProfile("serverless", { selectors: [{ namespace: "batch-*", labels: { tier: "x" } }] });
  addIrsaRole(bed, "various", "batch-1/idle", "apps/windows", "apps/associated");
  prod.addPod("apps/iis", { serviceAccount: "windows", compute: "windows" });
  const forPods = bed.scene.addRole("for-pods", { trust: [podTrust()] });
  prod.addAssociation("apps/associated", { roleArn: forPods });
  prod.addServiceAccount("apps/far", { roleArn: "arn:aws:iam::444455556666:role/various" });
  prod.addServiceAccount("apps/garbled", { roleArn: "various" });
  prod.addServiceAccount("apps/deleted", { roleArn: roleArn("deleted") });
  prod.addServiceAccount("apps/untrusted", { roleArn: forPods });
  prod.addAddon("vpc-cni", { version: LEGACY_ADDON_VERSION, roleArn: addIrsaRole(bed, "cni", CNI) });
  prod.addAddon("aws-ebs-csi-driver", { version: LEGACY_ADDON_VERSION });
  addIrsaRole(bed, "ebs", "kube-system/ebs-csi-controller-sa");

  const run = await expectMigrated(bed, REMOVE);

  const reasons = run.findings.filter(({ code }) => code === "migration-skipped");
  expect(Object.fromEntries(reasons.map(({ address, message }) => [address, message]))).toEqual({
    "pod-identity/batch-1/idle": expect.stringContaining("Fargate"),
    "pod-identity/apps/windows": expect.stringContaining("Windows"),
    "pod-identity/apps/associated": expect.stringContaining("another role"),
    "pod-identity/apps/far": expect.stringContaining("another account"),
    "pod-identity/apps/garbled": expect.stringContaining("not a role's ARN"),
    "pod-identity/apps/deleted": expect.stringContaining("does not exist"),
    "pod-identity/apps/untrusted": expect.stringContaining("new access"),
    [`pod-identity/${CNI}`]: expect.stringContaining("add-on vpc-cni"),
    "pod-identity/kube-system/ebs-csi-controller-sa": expect.stringContaining(LEGACY_ADDON_VERSION),
    "addon/vpc-cni": expect.stringContaining(LEGACY_ADDON_VERSION),
  });
  expect(run.written).toEqual([]);
});

it("finishes what eksctl's migration left without OIDC trust and without an association", async () => {
  const bed = await startBed(OIDC);
  const { outputs } = bed.scene.addStack({
    name: "eksctl-prod-addon-iamserviceaccount-apps-my-api",
    template: roleTemplate('IAM role for serviceaccount "apps/my-api"', podTrust(), {}),
    tags: { ...CLUSTER_TAGS, "alpha.eksctl.io/podidentityassociation-name": "apps/my-api" },
  });
  for (const key of ["apps/my-api", "apps-my/api"])
    bed.prod.addServiceAccount(key, { roleArn: outputs.Role1 });
  bed.prod.addAddon("vpc-cni", { roleArn: bed.scene.addRole("cni", { trust: [podTrust()] }) });

  const run = await expectMigrated(bed);

  expect(run.actions).toEqual({ "pod-identity/apps/my-api": "create", "addon/vpc-cni": "update" });
  expect(findingsAt(run, "migration-skipped")).toEqual(["pod-identity/apps-my/api"]);
});

it("puts back the trust that a later update by eksctl took away, which a plan warns of", async () => {
  const bed = await startBed(OIDC);
  const { outputs } = bed.prod.addEksctlStack("irsa", "apps/api", { policyArns: [S3_READ] });
  bed.prod.addAssociation("apps/api", { roleArn: String(outputs.Role1) });

  const plan = await bed.plan({ serviceAccounts: [irsa("apps/api", { roleOnly: true })] });
  await expectMigrated(bed);

  expect(plan.findings.map(({ code }) => code)).toEqual([
    "migrated",
    "stack-tags-outdated",
    "trust-refuses-pods",
  ]);
  expect(trustOf(roleOf(bed, "apps/api"))).toContainEqual(podTrust());
});

describe("an add-on", () => {
  it.each([false, true])("moves through its own API (associations drop the role: %s)", async (drops) => {
    const bed = await startBed({ settings: { addonAssociationsDropRole: drops } });
    const kept = { version: "v1.18.0-eksbuild.1", configurationValues: '{"env":{"A":"1"}}' };
    bed.prod.addAddon("vpc-cni", kept);
    const file = { withOIDC: true, addons: [{ name: "vpc-cni", attachPolicyARNs: [S3_READ] }] };
    await bed.expectApplied(file);
    const role = roleOf(bed, CNI);

    const run = await expectMigrated(bed, REMOVE);

    expect(new Set(run.written)).toEqual(new Set(["UpdateStack", "UpdateAddon"]));
    expect(bed.prod.addon("vpc-cni")).toMatchObject({ ...kept, roleArn: undefined });
    expect(bed.prod.association(CNI)).toMatchObject({ roleArn: role.arn, ownerArn: expect.any(String) });
    expect(trustOf(role)).toEqual([podTrust()]);
    expect((await expectMigrated(bed, REMOVE)).written).toEqual([]);
    await expectQuiet(bed, file);
  });

  it("keeps its IRSA role for a ServiceAccount of its own that cannot move, but holds back no other", async () => {
    const bed = await startBed(OIDC);
    const role = addIrsaRole(
      bed,
      "efs",
      "kube-system/efs-csi-controller-sa",
      "kube-system/efs-csi-node-sa",
      "apps/backup",
    );
    bed.prod.addAddon("aws-efs-csi-driver", { roleArn: role });

    const run = await expectMigrated(bed, REMOVE);

    expect(findingsAt(run, "irsa-stays")).toEqual(["addon/aws-efs-csi-driver"]);
    expect(bed.prod.addon("aws-efs-csi-driver")?.roleArn).toBe(role);
    expect(trustOf(liveRole(bed, role))).toContainEqual(bed.prod.irsaTrust("kube-system/efs-csi-node-sa"));
    expect(trustOf(liveRole(bed, role))).not.toContainEqual(bed.prod.irsaTrust("apps/backup"));
    expect([bed.prod.association("apps/backup")?.roleArn, annotation(bed, "apps/backup")]).toEqual([
      role,
      undefined,
    ]);
  });
});

it.each(FORMS)("is undone by neither the old file nor the new one (--roles %s)", async (form) => {
  const bed = await startBed();
  const old = (fields = {}) => ({
    serviceAccounts: [irsa("apps/api", { tags: { team: "web" }, ...fields })],
  });
  await bed.expectApplied(old(), "--roles", form);
  const { id } = roleOf(bed, "apps/api");

  const run = await expectMigrated(bed, REMOVE);
  expect(run.written).toContain(form === "stack" ? "UpdateStack" : "UpdateAssumeRolePolicy");

  const edited = await bed.expectApplied(old({ attachPolicyARNs: [SQS_FULL] }));
  expect(edited.actions).toEqual({ "role/irsa/apps/api": "update" });
  expect(edited.findings.map(({ code }) => code)).toEqual(["migrated"]);
  const renamed = await bed.plan(old({ roleName: "renamed" }), "--force", "*");
  expect(blocks(renamed)["role/irsa/apps/api"]).toBe("migrated-role-renamed");

  await converge(
    bed,
    { serviceAccounts: [], associations: [association("apps/api")] },
    "--prune",
    "--owner",
    "default",
  );
  expect(roleOf(bed, "apps/api")).toMatchObject({ id, attached: [S3_READ] });
  expect(trustOf(roleOf(bed, "apps/api"))).toEqual([podTrust()]);
  expect(annotation(bed, "apps/api")).toBeUndefined();
});
