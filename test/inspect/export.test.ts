import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { WELL_KNOWN } from "../../src/iam/well-known.ts";
import {
  accessEntry,
  allowActions,
  association,
  type Bed,
  type ConfigSpec,
  clusterConfig,
  grant,
  irsa,
  POD_IDENTITY_AGENT,
  podTrust,
  policyDocument,
  roleArn,
  roleTemplate,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { addIrsa, addPodIdentity, addRows, exportOf, pendingIn, recreate } from "./support.ts";

const CLUSTER_TAG = { "alpha.eksctl.io/cluster-name": "prod" };

/** Exports, and requires that a plan of the export is empty. */
async function settledExport(bed: Bed, prune = false): ReturnType<typeof exportOf> {
  const exported = await exportOf(bed);
  expect(await pendingIn(bed, exported.config, prune), exported.config).toEqual([]);
  return exported;
}

function everyField(bed: Bed): ConfigSpec {
  const policy = allowActions("s3:GetObject");
  const boundary = bed.scene.addPolicy("fence");
  bed.prod.addAddon("vpc-cni");
  bed.prod.addAddon("aws-ebs-csi-driver");
  return {
    serviceAccounts: [
      irsa("a/dns", { wellKnownPolicies: { externalDNS: true, certManager: true }, labels: { tier: "on" } }),
      irsa("a/named", {
        roleName: "named",
        attachPolicy: policy,
        permissionsBoundary: boundary,
        tags: { team: "007" },
      }),
      irsa("a/runner", {
        roleOnly: true,
        subjectPattern: "runner-*",
        wellKnownPolicies: { imageBuilder: true },
      }),
    ],
    associations: [
      association("b/hop", {
        roleARN: bed.scene.addRole("hop", { trust: [podTrust()] }),
        targetRoleARN: "arn:aws:iam::999988887777:role/far",
        disableSessionTags: true,
        policy: JSON.stringify(policy, null, 2),
      }),
      association("b/web", {
        createServiceAccount: true,
        permissionPolicy: policy,
        permissionPolicyName: "Reads",
        tags: { team: "b" },
      }),
    ],
    mode: "API_AND_CONFIG_MAP",
    accessEntries: [
      accessEntry(bed.scene.callerArn, { accessPolicies: [grant("ClusterAdmin")] }),
      accessEntry(bed.scene.addRole("dev", { path: "/teams/" }), {
        kubernetesUsername: "dev:{{SessionName}}",
        kubernetesGroups: ["dev"],
        accessPolicies: [grant("Edit", "a", "b")],
      }),
      accessEntry(bed.scene.addRole("workers"), { type: "EC2_LINUX" }),
    ],
    mappings: [
      { account: "012345678901" },
      { arn: bed.scene.addUser("jo"), username: "jo", groups: ["no"] },
      { serviceName: "emr-containers", namespace: "a" },
    ],
    addons: [
      {
        name: "aws-ebs-csi-driver",
        podIdentityAssociations: [association("kube-system/ebs-csi-controller-sa")],
      },
      { name: POD_IDENTITY_AGENT },
      { name: "vpc-cni", attachPolicyARNs: [SQS_FULL] },
    ],
  };
}

describe("what a file made", () => {
  it.each(["stack", "iam"])("comes out as that file, with --roles %s", async (roles) => {
    const bed = await startBed();
    const spec = everyField(bed);
    await bed.expectApplied(spec, "--roles", roles);
    expect((await settledExport(bed, true)).file).toEqual(parse(clusterConfig(spec)));
  });

  it("comes out as an association with the same policies once it has been migrated", async () => {
    const bed = await startBed();
    const file = { serviceAccounts: [irsa("a/web")] };
    await bed.expectApplied(file);
    expect((await bed.command("migrate pod-identity", file, "--approve")).code).toBe(0);
    expect((await settledExport(bed, true)).file.iam).toEqual({
      withOIDC: true,
      podIdentityAssociations: [association("a/web", { createServiceAccount: true })],
    });
  });
});

describe("roles", () => {
  it("keep a well-known policy in an earlier eksctl's form as its flag", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const template = roleTemplate("old", bed.prod.irsaTrust("a/scaler"), {
      policy: policyDocument(...(WELL_KNOWN.autoScaler.earlier[0]?.inline.PolicyAutoScaling ?? [])),
    });
    const stack = bed.scene.addStack({
      name: "eksctl-prod-addon-iamserviceaccount-a-scaler",
      template: JSON.stringify(template).replaceAll("Policy1", "PolicyAutoScaling"),
      tags: { ...CLUSTER_TAG, "alpha.eksctl.io/iamserviceaccount-name": "a/scaler" },
    });
    bed.prod.addServiceAccount("a/scaler", { roleArn: stack.outputs.Role1 });
    expect((await settledExport(bed)).file.iam.serviceAccounts).toEqual([
      irsa("a/scaler", { wellKnownPolicies: { autoScaler: true } }),
    ]);
  });

  it("are given by ARN to all but the ServiceAccount that their stack is for", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const shared = bed.prod.addEksctlStack("irsa", "a/first", { policyArns: [S3_READ] }).outputs.Role1;
    bed.prod.addServiceAccount("a/first", {
      roleArn: shared,
      labels: { "app.kubernetes.io/managed-by": "Helm" },
    });
    bed.prod.addServiceAccount("a/second", { roleArn: shared });
    const other = addPodIdentity(bed, "a/third");
    expect((await settledExport(bed)).file.iam).toEqual({
      withOIDC: true,
      serviceAccounts: [irsa("a/first", { roleOnly: true }), irsa("a/second", { attachRoleARN: shared })],
      podIdentityAssociations: [association("a/third", { roleARN: other })],
    });
  });

  it("are given by ARN, with the cause, once they have drifted from their stack", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const arn = bed.prod.addEksctlStack("irsa", "a/web", { policyArns: [S3_READ] }).outputs.Role1 ?? "";
    bed.prod.addServiceAccount("a/web", { roleArn: arn });
    bed.scene.call("iam:DetachRolePolicy", { RoleName: bed.scene.role(arn)?.name, PolicyArn: S3_READ });
    const { file, config } = await settledExport(bed);
    expect(file.iam.serviceAccounts).toEqual([irsa("a/web", { attachRoleARN: arn })]);
    expect(config).toContain("drifted");
  });

  it("say in a comment what was attached behind their stack", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const arn = bed.prod.addEksctlStack("irsa", "a/web", { policyArns: [S3_READ] }).outputs.Role1 ?? "";
    bed.scene.call("iam:AttachRolePolicy", { RoleName: bed.scene.role(arn)?.name, PolicyArn: SQS_FULL });
    const { file, config } = await settledExport(bed);
    expect(file.iam.serviceAccounts[0].attachPolicyARNs).toEqual([S3_READ]);
    expect(config).toMatch(/#.*AmazonSQSFullAccess/);
  });
});

describe("what is left out", () => {
  it("is what others own and what is broken, each listed in a comment", async () => {
    const bed = await startBed();
    const { prod, scene } = bed;
    const nodes = prod.addNodeGroup("general");
    prod.addAssociation("a/ack", {
      roleArn: addIrsa(bed, "a/kept"),
      tags: { "services.k8s.aws/namespace": "a" },
    });
    scene.removeRole(addPodIdentity(bed, "a/gone"));
    prod.addServiceAccount("a/junk", { roleArn: "${ROLE}" });
    prod.addEksctlStack("pod-identity", "a/unused");
    prod.addEntry(scene.addRole("stale"));
    recreate(bed, "stale");
    addRows(bed, [scene.addRole("ops", { path: "/teams/" }), "ops"]);

    const { exported, leftOut, config } = await settledExport(bed);
    expect(exported).toEqual([
      `access-entry/${scene.callerArn}`,
      `addon/${POD_IDENTITY_AGENT}`,
      "auth-mode",
      "oidc-provider",
      "service-account/a/kept",
    ]);
    expect(leftOut.map(({ kind, address }) => `${kind} ${address}`).sort()).toEqual([
      `owned access-entry/${roleArn("aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS")}`,
      `owned access-entry/${nodes}`,
      `owned aws-auth/${nodes}`,
      "owned pod-identity/a/ack",
      `undeclarable access-entry/${roleArn("stale")}`,
      `undeclarable aws-auth/${roleArn("teams/ops")}`,
      "undeclarable pod-identity/a/gone",
      "undeclarable role/pod-identity/a/unused",
      "undeclarable service-account/a/junk",
    ]);
    for (const { address } of leftOut) expect(config).toContain(`#   ${address}\n`);
  });

  it("includes the mode, when stating it would plan a repair", async () => {
    const bed = await startBed();
    bed.prod.addFargateProfile("batch", { entry: false });
    expect((await settledExport(bed)).file.accessConfig.authenticationMode).toBeUndefined();
  });

  it("includes IRSA on a cluster with no OIDC provider, which eksctl would refuse", async () => {
    const bed = await startBed();
    bed.prod.addServiceAccount("a/web", { roleArn: bed.scene.addRole("web") });
    expect((await settledExport(bed)).file.iam).toBeUndefined();
  });

  it("includes another owner's objects only with --owner", async () => {
    const bed = await startBed();
    const tags = { "idrecon/owner": "team-b" };
    bed.prod.addAssociation("b/web", { roleArn: bed.scene.addRole("web", { trust: [podTrust()] }), tags });
    expect((await exportOf(bed)).exported).toContain("pod-identity/b/web");
    expect((await exportOf(bed, "team-b")).exported).toContain("pod-identity/b/web");
    expect((await exportOf(bed, "team-a")).exported).not.toContain("pod-identity/b/web");
  });
});

it.each([
  "eks:ListAccessEntries",
  "eks:DescribePodIdentityAssociation",
  "eks:ListAddons",
  "eks:ListNodegroups",
  "iam:*",
  "cloudformation:*",
])("an export without %s says on its first line that it is incomplete", async (action) => {
  const bed = await startBed();
  addPodIdentity(bed, "a/web");
  bed.faults.deny(action);
  const { complete, config } = await exportOf(bed);
  expect(complete).toBe(false);
  expect(config).toMatch(/^# INCOMPLETE/);
});
