import type { Tags } from "../core/state.ts";
import { withoutRolePath } from "../core/values.ts";
import { LEGACY_ADDON_VERSION } from "../eks/catalogue.ts";
import type { ClusterScene } from "./cluster.ts";
import { allowActions, podTrust } from "./documents.ts";
import type { RoleSpec } from "./account.ts";
import { addMessyRbac } from "./messy-rbac.ts";
import type { Scene } from "./scene.ts";
import type { PodSpec } from "./workloads.ts";

/* A cluster that eksctl, Terraform, Helm, Crossplane and people in a hurry have all worked on. */

export const MESSY_CLUSTER = "messy";

interface Stage {
  scene: Scene;
  cluster: ClusterScene;
  /** IAM is global, so a second region's messy cluster needs names of its own. */
  suffix: string;
}

const EKSCTL_LABELS = { "app.kubernetes.io/managed-by": "eksctl" };
const HELM_LABELS = { "app.kubernetes.io/managed-by": "Helm" };

function addRole({ scene, suffix }: Stage, name: string, spec?: RoleSpec): string {
  return scene.role(name + suffix)?.arn ?? scene.addRole(name + suffix, spec);
}

function managed({ scene }: Stage, name: string): string[] {
  return [`arn:${scene.state.partition}:iam::aws:policy/${name}`];
}

function deploy(
  { cluster }: Stage,
  workload: string,
  labels: Tags,
  roleArn?: string,
  pod: PodSpec = {},
): void {
  const [namespace = "", name = ""] = workload.split("/");
  const release = { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace };
  cluster.addServiceAccount(workload, {
    roleArn,
    labels,
    annotations: labels === HELM_LABELS ? release : {},
  });
  cluster.addPod(`${workload}-6d4cf56db6-x7k2p`, { serviceAccount: name, deployment: name, ...pod });
}

function addEksctlWorkloads(stage: Stage): void {
  const { cluster, scene } = stage;
  const orders = cluster.addEksctlStack("irsa", "shop/orders", {
    policyArns: managed(stage, "AmazonSQSFullAccess"),
    policy: allowActions("dynamodb:GetItem", "dynamodb:PutItem"),
  });
  deploy(stage, "shop/orders", EKSCTL_LABELS, orders.outputs.Role1);

  const policyArns = managed(stage, "AmazonS3ReadOnlyAccess");
  const catalog = cluster.addEksctlStack("pod-identity", "shop/catalog", { policyArns });
  const tags = { "alpha.eksctl.io/podidentityassociation-name": "shop/catalog" };
  cluster.addAssociation("shop/catalog", { roleArn: catalog.outputs.Role1 ?? "", tags });
  deploy(stage, "shop/catalog", EKSCTL_LABELS);

  // Its policy does not exist, so this stack ends in ROLLBACK_COMPLETE.
  cluster.addEksctlStack("irsa", "shop/invoices", { policyArns: [scene.arn("policy/invoices-writer")] });
}

function addOtherWorkloads(stage: Stage): void {
  const { cluster, scene } = stage;
  const irsaRole = (name: string, workload: string, policy: string) =>
    addRole(stage, name, {
      trust: [cluster.irsaTrust(workload)],
      policyArns: managed(stage, policy),
      tags: { ManagedBy: "Terraform" },
    });
  deploy(
    stage,
    "monitoring/grafana",
    HELM_LABELS,
    irsaRole("grafana", "monitoring/grafana", "CloudWatchReadOnlyAccess"),
  );
  const shared = irsaRole("data-platform", "data/*", "AmazonS3FullAccess");
  deploy(stage, "data/airflow", HELM_LABELS, shared);
  deploy(stage, "data/spark", HELM_LABELS, shared);
  const reports = irsaRole("batch-reports", "batch/reports", "AmazonAthenaFullAccess");
  deploy(stage, "batch/reports", HELM_LABELS, reports, { compute: "fargate" });
  // The chart was moved to another namespace and the trust policy was not.
  deploy(stage, "monitoring/loki", HELM_LABELS, irsaRole("loki", "logging/loki", "AmazonS3ReadOnlyAccess"));

  cluster.addAssociation("shop/mailer", { roleArn: scene.arn("role/mailer") });
  deploy(stage, "shop/mailer", HELM_LABELS);

  const tags = {
    "crossplane-kind": "podidentityassociation.eks.aws.upbound.io",
    "crossplane-name": "external-secrets",
    "crossplane-providerconfig": "default",
  };
  const inline = { read: allowActions("secretsmanager:GetSecretValue") };
  const roleArn = addRole(stage, "external-secrets", { trust: [podTrust()], inline, tags });
  cluster.addAssociation("external-secrets/external-secrets", { roleArn, tags });
  deploy(stage, "external-secrets/external-secrets", HELM_LABELS);
}

function addAddons(stage: Stage): void {
  const { cluster } = stage;
  const irsaRole = (name: string, account: string, policy: string) =>
    addRole(stage, name, {
      trust: [cluster.irsaTrust(`kube-system/${account}`)],
      policyArns: managed(stage, policy),
    });
  cluster.addAddon("coredns");
  cluster.addAddon("kube-proxy");
  cluster.addAddon("vpc-cni", {
    roleArn: irsaRole("vpc-cni", "aws-node", "AmazonEKS_CNI_Policy"),
    configurationValues: '{"env":{"ENABLE_PREFIX_DELEGATION":"true"}}',
  });
  cluster.addAddon("aws-efs-csi-driver", {
    version: LEGACY_ADDON_VERSION,
    roleArn: irsaRole("efs-csi", "efs-csi-controller-sa", "service-role/AmazonEFSCSIDriverPolicy"),
  });
  const policyArns = managed(stage, "service-role/AmazonEBSCSIDriverPolicy");
  const ebs = addRole(stage, "ebs-csi", { trust: [podTrust()], policyArns });
  cluster.addAddon("aws-ebs-csi-driver", { associations: { "ebs-csi-controller-sa": ebs } });
}

function addPeople(stage: Stage): void {
  const { cluster, scene, suffix } = stage;
  const path = `/aws-reserved/sso.amazonaws.com/${cluster.state.region}/`;
  const sso = addRole(stage, "AWSReservedSSO_AdministratorAccess_5f1c2a9e7b3d4c68", { path });
  const developers = addRole(stage, "developers");
  const ci = addRole(stage, "ci");
  const oncall = addRole(stage, "oncall", { path: "/teams/" });
  cluster.addEntry(developers, { policies: [{ name: "AmazonEKSEditPolicy", namespaces: ["shop"] }] });
  cluster.addEntry(addRole(stage, "auditors"), { policies: ["AmazonEKSViewPolicy"] });
  // An admin, though nothing in AWS or aws-auth says so.
  cluster.addEntry(addRole(stage, "platform"), { groups: ["platform"] });
  cluster.putObject("clusterrolebindings", {
    metadata: { name: "platform-team" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "Group", name: "platform" }],
  });
  cluster.setAwsAuth({
    mapRoles: [
      ...cluster.awsAuth().mapRoles,
      { rolearn: withoutRolePath(sso), username: "admin:{{SessionName}}", groups: ["system:masters"] },
      // Shadowed by its entry.
      { rolearn: developers, username: "developer:{{SessionName}}", groups: ["system:masters"] },
      // Of two rows, the last wins.
      { rolearn: ci, username: "ci", groups: ["system:masters"] },
      { rolearn: ci, username: "ci", groups: ["deployers"] },
      // A row with a path has never worked.
      { rolearn: oncall, username: "oncall:{{SessionName}}", groups: ["system:masters"] },
    ],
    mapUsers: [
      { userarn: scene.addUser(`break-glass${suffix}`), username: "break-glass", groups: ["system:masters"] },
    ],
  });
}

/** What `audit --security` is there to find. */
function addRisks(stage: Stage): void {
  const { cluster, scene } = stage;
  const vendor = `arn:${scene.state.partition}:iam::444455556666:root`;
  const trust = [podTrust(), { Effect: "Allow", Principal: { AWS: vendor }, Action: "sts:AssumeRole" }];
  const roleArn = addRole(stage, "runner", { trust, policyArns: managed(stage, "AdministratorAccess") });
  cluster.addAssociation("build/default", { roleArn });
  cluster.addServiceAccount("build/default");
  const policyArns = managed(stage, "IAMFullAccess");
  const automation = addRole(stage, "automation", { trust: [podTrust()], policyArns });
  for (const workload of ["build/terraform", "crossplane-system/provider-aws"]) {
    cluster.addAssociation(workload, { roleArn: automation });
    deploy(stage, workload, HELM_LABELS);
  }
  const env = { AWS_ACCESS_KEY_ID: "example", AWS_SECRET_ACCESS_KEY: "example" };
  cluster.addPod("legacy/uploader-6d4cf56db6-x7k2p", { deployment: "uploader", env });

  const grafana = scene.role(`grafana${stage.suffix}`);
  if (grafana) Object.assign(grafana, { createdAt: Date.UTC(2024, 0, 15), lastUsedAt: Date.UTC(2025, 2, 3) });
}

export function addMessyCluster(scene: Scene, region: string): ClusterScene {
  const cluster = scene.addCluster(MESSY_CLUSTER, { region, oidc: true });
  const copies = [...scene.state.clusters.values()].filter(({ name }) => name === MESSY_CLUSTER).length;
  const stage = { scene, cluster, suffix: copies > 1 ? `-${copies}` : "" };
  cluster.addNodeGroup("general");
  cluster.addFargateProfile("batch", { entry: false });
  addEksctlWorkloads(stage);
  addOtherWorkloads(stage);
  addAddons(stage);
  addPeople(stage);
  addMessyRbac(cluster);
  addRisks(stage);
  return cluster;
}
