import { describe, expect, it } from "vitest";
import {
  association,
  awsPolicy,
  blocks,
  findingsAt,
  irsa,
  LEGACY_ADDON_VERSION,
  podTrust,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import {
  annotation,
  converge,
  expectMigrated,
  expectQuiet,
  liveRole,
  REMOVE,
  roleOf,
  trustOf,
} from "./support.ts";

const CNI = "kube-system/aws-node";
const EBS = "kube-system/ebs-csi-controller-sa";
const AUTO_APPLY = { addonsConfig: { autoApplyPodIdentityAssociations: true } };

it.each([false, true])(
  "changes identity and nothing else (associations drop the role: %s)",
  async (drops) => {
    const bed = await startBed({ settings: { addonAssociationsDropRole: drops } });
    const kept = { version: "v1.18.0-eksbuild.1", configurationValues: '{"env":{"A":"1"}}' };
    const former = bed.scene.addRole("former", { trust: [bed.prod.irsaTrust(CNI)] });
    bed.prod.addAddon("vpc-cni", { ...kept, roleArn: former });
    bed.prod.addAddon("aws-efs-csi-driver", { roleArn: former });
    for (const name of ["external-dns", "partner-agent"]) bed.prod.addAddon(name);

    const run = await converge(bed, {
      withOIDC: true,
      addons: [
        { name: "vpc-cni", version: "latest", useDefaultPodIdentityAssociations: true },
        { name: "external-dns", wellKnownPolicies: { externalDNS: true } },
        { name: "partner-agent", attachPolicyARNs: [S3_READ] },
        { name: "aws-efs-csi-driver" },
      ],
    });

    expect(bed.prod.addon("vpc-cni")).toMatchObject({ ...kept, roleArn: undefined });
    expect(roleOf(bed, CNI).attached).toEqual([awsPolicy("AmazonEKS_CNI_Policy")]);
    expect(trustOf(roleOf(bed, "external-dns/external-dns"))).toEqual([
      bed.prod.irsaTrust("external-dns/external-dns"),
    ]);
    expect(findingsAt(run, "trusts-every-service-account")).toEqual(["role/addon/partner-agent"]);
    expect(bed.prod.addon("aws-efs-csi-driver")?.roleArn).toBe(former);
    expect(run.written).not.toContain("CreatePodIdentityAssociation");
  },
);

it("applies the defaults to every listed add-on that supports them, but keeps a role that somebody chose", async () => {
  const bed = await startBed({ cluster: { ipFamily: "ipv6" } });
  const chosen = bed.scene.addRole("chosen", { trust: [podTrust()] });
  bed.prod.addAddon("aws-ebs-csi-driver", { associations: { "ebs-csi-controller-sa": chosen } });
  for (const name of ["vpc-cni", "coredns"]) bed.prod.addAddon(name);

  const addons = ["vpc-cni", "coredns", "aws-ebs-csi-driver", "not-installed"].map((name) => ({ name }));
  const run = await converge(bed, { addons, extra: AUTO_APPLY });

  expect(run.actions).toEqual({ "addon/vpc-cni": "update", "role/addon/vpc-cni/aws-node": "create" });
  expect([...roleOf(bed, CNI).inline.values()].join()).toContain("ec2:AssignIpv6Addresses");
});

it("blocks at plan time, before any role is made, what EKS would refuse", async () => {
  const bed = await startBed();
  const role = bed.scene.addRole("other", { trust: [podTrust()] });
  bed.prod.addAddon("vpc-cni", { version: LEGACY_ADDON_VERSION });
  for (const name of ["aws-ebs-csi-driver", "aws-efs-csi-driver", "aws-mountpoint-s3-csi-driver"])
    bed.prod.addAddon(name);
  bed.prod.addAssociation("kube-system/efs-csi-controller-sa", {
    roleArn: bed.scene.addRole("standalone", { trust: [podTrust()] }),
  });
  bed.prod.addAddon("external-dns").tags["crossplane-kind"] = "addon";

  const run = await bed.apply({
    addons: [
      { name: "vpc-cni", podIdentityAssociations: [association(CNI)] },
      { name: "aws-ebs-csi-driver", podIdentityAssociations: [association("kube-system/misspelled")] },
      {
        name: "aws-efs-csi-driver",
        podIdentityAssociations: [association("kube-system/efs-csi-controller-sa", { roleARN: role })],
      },
      { name: "aws-mountpoint-s3-csi-driver", attachPolicyARNs: [S3_READ] },
      {
        name: "external-dns",
        podIdentityAssociations: [association("external-dns/external-dns", { roleARN: role })],
      },
      { name: "metrics-server", serviceAccountRoleARN: role },
    ],
  });

  expect(blocks(run)).toMatchObject({
    "addon/vpc-cni": "addon-unsupported",
    "addon/aws-ebs-csi-driver": "addon-unsupported",
    "addon/aws-efs-csi-driver": "standalone-association",
    "role/addon/aws-mountpoint-s3-csi-driver": "missing-oidc-provider",
    "addon/external-dns": "foreign",
    "addon/metrics-server": "missing-addon",
  });
  expect(run.change("addon/aws-ebs-csi-driver").blocked?.message).toContain("ebs-csi-controller-sa");
  expect(run.written).toEqual([]);
});

it("accepts an association with its role that appears while the add-on is being updated", async () => {
  const bed = await startBed();
  const roleARN = bed.scene.addRole("cni", { trust: [podTrust()] });
  bed.prod.addAddon("vpc-cni");
  bed.faults.before("UpdateAddon", () => bed.prod.addAssociation(CNI, { roleArn: roleARN }));

  const run = await bed.expectApplied({
    addons: [{ name: "vpc-cni", podIdentityAssociations: [association(CNI, { roleARN })] }],
  });

  expect(run.written).toEqual(["UpdateAddon"]);
});

describe("a ServiceAccount that both an add-on and iam claim", () => {
  it.each([
    ["serviceAccounts", irsa],
    ["associations", association],
  ])("settles on one answer, with a finding, under iam's %s", async (section, entry) => {
    const bed = await startBed();
    for (const name of ["vpc-cni", "aws-ebs-csi-driver"]) bed.prod.addAddon(name);
    const addons = [
      { name: "vpc-cni", podIdentityAssociations: [association(CNI, { permissionPolicyARNs: [SQS_FULL] })] },
      { name: "aws-ebs-csi-driver", attachPolicyARNs: [SQS_FULL] },
    ];
    const file = { withOIDC: true, [section]: [entry(CNI), entry(EBS)], addons };

    const first = await bed.expectApplied(file);
    const second = await expectQuiet(bed, file);

    const winner = section === "associations" ? [S3_READ] : [SQS_FULL];
    expect([roleOf(bed, CNI).attached, roleOf(bed, EBS).attached]).toEqual([winner, winner]);
    expect(findingsAt(first, "claimed-twice")).toHaveLength(2);
    expect(findingsAt(second, "claimed-twice")).toHaveLength(2);
  });

  it("is not changed behind the add-on's back, and moves to iam when the add-on gives it up", async () => {
    const bed = await startBed();
    const roleARN = bed.scene.addRole("cni", { trust: [podTrust()] });
    bed.prod.addAddon("vpc-cni", { associations: { "aws-node": roleARN } });

    const refused = await bed.plan({ associations: [association(CNI)] });
    expect(blocks(refused)).toEqual({ [`pod-identity/${CNI}`]: "addon-owned" });

    await converge(bed, {
      associations: [association(CNI, { roleARN })],
      addons: [{ name: "vpc-cni", podIdentityAssociations: [] }],
    });
    expect(bed.prod.association(CNI)?.roleArn).toBe(roleARN);
    expect(bed.prod.association(CNI)?.ownerArn).toBeUndefined();
  });
});

describe("after a migration", () => {
  it("gives the inherited role to one ServiceAccount only, so that two entries cannot fight over it", async () => {
    const bed = await startBed();
    bed.scene.offerAddon("collector", { serviceAccounts: ["logs", "metrics"] });
    bed.prod.addAddon("collector");
    await bed.expectApplied({ withOIDC: true, addons: [{ name: "collector", attachPolicyARNs: [S3_READ] }] });
    const former = bed.prod.addon("collector")?.roleArn;
    await expectMigrated(bed, REMOVE);
    const podIdentityAssociations = [
      association("kube-system/logs"),
      association("kube-system/metrics", { permissionPolicyARNs: [SQS_FULL] }),
    ];

    await converge(bed, { addons: [{ name: "collector", podIdentityAssociations }] });

    expect(roleOf(bed, "kube-system/logs")).toMatchObject({ arn: former, attached: [S3_READ] });
    expect(roleOf(bed, "kube-system/metrics").attached).toEqual([SQS_FULL]);
  });

  it("goes back to IRSA in one run, trust first, when the file clears the associations", async () => {
    const bed = await startBed();
    bed.prod.addAddon("vpc-cni");
    const addon = { name: "vpc-cni", attachPolicyARNs: [S3_READ] };
    await bed.expectApplied({ withOIDC: true, addons: [addon] });
    await expectMigrated(bed, REMOVE);

    const run = await converge(bed, { withOIDC: true, addons: [{ ...addon, podIdentityAssociations: [] }] });

    expect(run.written).toEqual(["UpdateStack", "UpdateAddon"]);
    expect(bed.prod.association(CNI)).toBeUndefined();
    expect(trustOf(liveRole(bed, annotation(bed, CNI)))).toContainEqual(bed.prod.irsaTrust(CNI));
  });
});
