import { describe, expect, it } from "vitest";
import { earlierIpv6CniPolicies } from "../../src/iam/ipv6-cni.ts";
import { WELL_KNOWN, WELL_KNOWN_FLAGS, type WellKnownForm } from "../../src/iam/well-known.ts";
import {
  allowActions,
  association,
  awsPolicy,
  type Bed,
  type Document,
  findingsAt,
  irsa,
  podTrust,
  policyDocument,
  roleTemplate,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { CLUSTER_TAGS, converge, expectQuiet, liveRole, roleOf } from "./support.ts";

const BY_EKSCTL = { "app.kubernetes.io/managed-by": "eksctl" };
const IRSA_TAG = "alpha.eksctl.io/iamserviceaccount-name";
const POD_TAG = "alpha.eksctl.io/podidentityassociation-name";
const ADDON_TAG = "alpha.eksctl.io/addon-name";
const EBS_POLICY = awsPolicy("service-role/AmazonEBSCSIDriverPolicy");

function addStack(bed: Bed, suffix: string, template: Document, tags: Record<string, string>): string {
  const stack = bed.scene.addStack({
    name: `eksctl-prod-${suffix}`,
    template,
    tags: { ...CLUSTER_TAGS, ...tags },
  });
  return String(stack.outputs.Role1);
}

function withForm(template: Document, { managed, inline }: WellKnownForm): Document {
  const resources = template.Resources as Record<string, Document> & { Role1: { Properties: Document } };
  if (managed.length > 0) resources.Role1.Properties.ManagedPolicyArns = managed;
  for (const [name, statements] of Object.entries(inline)) {
    const PolicyName = { "Fn::Sub": `\${AWS::StackName}-${name}` };
    const Properties = {
      PolicyName,
      Roles: [{ Ref: "Role1" }],
      PolicyDocument: policyDocument(...statements),
    };
    resources[name] = { Type: "AWS::IAM::Policy", Properties };
  }
  return template;
}

describe("what eksctl made", () => {
  it("plans as unchanged, for every kind of role stack", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const { prod } = bed;
    const policy = allowActions("sqs:SendMessage");
    const boundary = bed.scene.addPolicy("boundary");
    const named = prod.addEksctlStack("irsa", "shop/cart", { policy, boundary, roleName: "cart" });
    prod.addServiceAccount("shop/cart", { roleArn: named.outputs.Role1, labels: BY_EKSCTL });
    addStack(
      bed,
      "addon-found-only-by-its-tag",
      roleTemplate("", prod.irsaTrust("ci/runner-*"), { policyArns: [S3_READ] }),
      { [IRSA_TAG]: "ci/runner" },
    );
    const current = prod.addEksctlStack("pod-identity", "shop/mailer", { policyArns: [S3_READ] });
    prod.addAssociation("shop/mailer", { roleArn: String(current.outputs.Role1) });
    const podRole = roleTemplate("", podTrust(), { policyArns: [S3_READ] });
    prod.addAssociation("shop/old", {
      roleArn: addStack(bed, "podidentityrole-ns-shop-sa-old", podRole, {}),
    });
    const trustingAll = roleTemplate("", prod.irsaTrust(), { policyArns: [EBS_POLICY] });
    prod.addAddon("aws-ebs-csi-driver", {
      roleArn: addStack(bed, "addon-aws-ebs-csi-driver", trustingAll, { [ADDON_TAG]: "aws-ebs-csi-driver" }),
    });
    const recommended = roleTemplate("", podTrust(), { policyArns: [awsPolicy("AmazonEKS_CNI_Policy")] });
    const cniTags = {
      [ADDON_TAG]: "vpc-cni",
      "alpha.eksctl.io/addon-podidentityassociation-name": "/aws-node",
    };
    prod.addAddon("vpc-cni", {
      associations: {
        "aws-node": addStack(bed, "addon-vpc-cni-podidentityrole-aws-node", recommended, cniTags),
      },
    });

    const run = await expectQuiet(bed, {
      serviceAccounts: [
        irsa("shop/cart", { attachPolicy: policy, permissionsBoundary: boundary }),
        irsa("ci/runner", { subjectPattern: "runner-*", roleOnly: true }),
      ],
      associations: [association("shop/mailer"), association("shop/old")],
      addons: [
        { name: "aws-ebs-csi-driver", wellKnownPolicies: { ebsCSIController: true } },
        { name: "vpc-cni", useDefaultPodIdentityAssociations: true },
      ],
    });

    expect(findingsAt(run, "trusts-every-service-account")).toEqual(["role/addon/aws-ebs-csi-driver"]);
  });

  it("keeps every earlier form of a well-known policy until asked, then updates it in place", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const forms = WELL_KNOWN_FLAGS.flatMap((flag) =>
      WELL_KNOWN[flag].earlier.map((form) => ({ flag, form })),
    );
    const serviceAccounts = forms.map(({ flag, form }, index) => {
      const template = withForm(roleTemplate("", bed.prod.irsaTrust(`old/sa${index}`), {}), form);
      addStack(bed, `addon-iamserviceaccount-old-sa${index}`, template, { [IRSA_TAG]: `old/sa${index}` });
      return irsa(`old/sa${index}`, { wellKnownPolicies: { [flag]: true }, roleOnly: true });
    });
    const ids = (): string[] => [...bed.scene.state.roles.values()].map(({ id }) => id);
    const before = ids();

    const kept = await expectQuiet(bed, { serviceAccounts });
    expect(findingsAt(kept, "earlier-well-known-policy")).toHaveLength(forms.length);

    const updated = await bed.expectApplied({ serviceAccounts }, "--update-well-known-policies");
    expect(Object.keys(updated.actions).length).toBeGreaterThan(0);
    expect((await expectQuiet(bed, { serviceAccounts })).findings).toEqual([]);
    expect(ids()).toEqual(before);
  });

  it("keeps the inline EBS policy beside the managed one, and an earlier IPv6 CNI policy", async () => {
    const bed = await startBed({ cluster: { oidc: true, ipFamily: "ipv6" } });
    const [form] = WELL_KNOWN.ebsCSIController.earlier;
    const both = { managed: [EBS_POLICY], inline: form?.inline ?? {} };
    addStack(
      bed,
      "addon-iamserviceaccount-storage-ebs",
      withForm(roleTemplate("", bed.prod.irsaTrust("storage/ebs"), {}), both),
      { [IRSA_TAG]: "storage/ebs" },
    );
    const cni = roleTemplate("", podTrust(), { policy: earlierIpv6CniPolicies("aws")[0] });
    const cniTags = {
      [ADDON_TAG]: "vpc-cni",
      "alpha.eksctl.io/addon-podidentityassociation-name": "/aws-node",
    };
    bed.prod.addAddon("vpc-cni", {
      associations: { "aws-node": addStack(bed, "addon-vpc-cni-podidentityrole-aws-node", cni, cniTags) },
    });

    const run = await expectQuiet(bed, {
      serviceAccounts: [
        irsa("storage/ebs", {
          attachPolicyARNs: [EBS_POLICY],
          wellKnownPolicies: { ebsCSIController: true },
          roleOnly: true,
        }),
      ],
      addons: [{ name: "vpc-cni", useDefaultPodIdentityAssociations: true }],
    });

    expect(findingsAt(run, "earlier-well-known-policy")).toHaveLength(2);
  });

  it("finds the stacks whose tags eksctl's migration spoiled, under either section", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const podsOnly = roleTemplate('IAM role for serviceaccount "kube-system/logs"', podTrust(), {
      policyArns: [S3_READ],
    });
    const roleArn = addStack(bed, "addon-iamserviceaccount-kube-system-logs", podsOnly, {
      [POD_TAG]: "kube/system-logs",
    });
    bed.prod.addServiceAccount("kube-system/logs", { labels: BY_EKSCTL });
    bed.prod.addAssociation("kube-system/logs", { roleArn });
    const dnsRole = addStack(bed, "addon-external-dns", podsOnly, { [POD_TAG]: "external-dns" });
    bed.prod.addAddon("external-dns", { associations: { "external-dns": dnsRole } });

    await expectQuiet(bed, {
      serviceAccounts: [irsa("kube-system/logs")],
      addons: [{ name: "external-dns", attachPolicyARNs: [S3_READ] }],
    });
    const edited = { permissionPolicyARNs: [SQS_FULL] };
    await converge(bed, {
      associations: [association("kube-system/logs", edited)],
      addons: [
        { name: "external-dns", podIdentityAssociations: [association("external-dns/external-dns", edited)] },
      ],
    });

    expect(bed.scene.stacks()).toHaveLength(2);
    expect(roleOf(bed, "kube-system/logs")).toMatchObject({ arn: roleArn, attached: [SQS_FULL] });
    expect(liveRole(bed, dnsRole).attached).toEqual([SQS_FULL]);

    await bed.command("delete", { associations: [association("kube-system/logs")] }, "--approve");
    expect(bed.scene.role(roleArn)).toBeUndefined();
  });
});

describe("our stacks", () => {
  it("have eksctl's names, tags, logical ids, output and protection", async () => {
    const bed = await startBed();
    await bed.expectApplied({
      metadata: { tags: { env: "prod" } },
      serviceAccounts: [
        irsa("certs/manager", { wellKnownPolicies: { certManager: true }, tags: { team: "web" } }),
      ],
      associations: [
        association("shop/mailer", {
          permissionPolicy: allowActions("ses:SendEmail"),
          permissionPolicyName: "send-mail",
        }),
      ],
    });

    const common = { ...CLUSTER_TAGS, env: "prod", "idrecon/owner": "default" };
    const forIrsa = bed.scene.stack("eksctl-prod-addon-iamserviceaccount-certs-manager");
    expect(forIrsa?.tags).toEqual({ ...common, team: "web", [IRSA_TAG]: "certs/manager" });
    expect([...(forIrsa?.resources.keys() ?? [])].sort()).toEqual([
      "PolicyCertManagerChangeSet",
      "PolicyCertManagerGetChange",
      "PolicyCertManagerHostedZones",
      "Role1",
    ]);
    const forPods = bed.scene.stack("eksctl-prod-podidentityrole-shop-mailer");
    expect(forPods?.tags).toEqual({ ...common, [POD_TAG]: "shop/mailer" });
    expect([...(forPods?.resources.keys() ?? [])].sort()).toEqual(["Role1", "sendmail"]);
    expect(forPods).toMatchObject({
      protected: true,
      outputs: { Role1: roleOf(bed, "shop/mailer").arn },
    });
    expect(bed.prod.association("shop/mailer")?.tags).toEqual({
      [POD_TAG]: "shop/mailer",
      "idrecon/owner": "default",
    });
  });

  it("are never mixed up by similar, illegal or long names (eksctl#8484, #7703)", async () => {
    const bed = await startBed();
    const keys = [
      "a-b/c",
      "a/b-c",
      "service/api",
      "other-service/api",
      "apps/with.dots",
      `${"n".repeat(63)}/${"s".repeat(253)}`,
    ];
    await bed.expectApplied({ associations: [association("a/b-c")] });
    const first = roleOf(bed, "a/b-c").arn;
    await bed.expectApplied({ associations: keys.map((key) => association(key)) });

    const edited = keys
      .toReversed()
      .map((key) => association(key, key === "service/api" ? { permissionPolicyARNs: [SQS_FULL] } : {}));
    const run = await bed.expectApplied({ associations: edited });

    expect(run.actions).toEqual({ "role/pod-identity/service/api": "update" });
    expect(new Set(keys.map((key) => roleOf(bed, key).arn)).size).toBe(keys.length);
    expect(roleOf(bed, "a/b-c").arn).toBe(first);
  });

  it("keep the tags that identify them, whatever tags the file gives", async () => {
    const bed = await startBed();
    const tags = { [POD_TAG]: "other/name", team: "entry" };

    await converge(bed, {
      metadata: { tags: { Team: "all" } },
      associations: [association("shop/mailer", { tags })],
    });

    expect(roleOf(bed, "shop/mailer").tags).toMatchObject({
      "idrecon/owner": "default",
      [POD_TAG]: "shop/mailer",
      Team: "entry",
    });
  });
});
