import {
  accessEntry,
  allowActions,
  association,
  awsPolicy,
  type ConfigSpec,
  customerPolicy,
  grant,
  irsa,
  POD_IDENTITY_AGENT,
  podTrust,
  roleArn,
  type Scene,
  S3_READ,
  SQS_FULL,
  userArn,
} from "../../support/index.ts";

export const SNS_FULL: string = awsPolicy("AmazonSNSFullAccess");

/** A cluster on aws-auth alone, with nodes, add-ons, and all that the files below refer to. */
export function furnish(scene: Scene): void {
  const cluster = scene.addCluster("prod", { mode: "CONFIG_MAP", agent: false });
  cluster.addNodeGroup("general");
  cluster.addAddon("vpc-cni");
  cluster.addAddon("aws-ebs-csi-driver");
  cluster.addServiceAccount("shop/chart", { labels: { "app.kubernetes.io/managed-by": "Helm" } });
  for (const name of ["batch", "batch-2"])
    scene.addRole(name, { trust: [podTrust()], policyArns: [S3_READ] });
  for (const name of ["developers", "operators", "auditors"]) scene.addRole(name);
  scene.addUser("ci");
  scene.addPolicy("boundary");
}

export const EVERY_KIND: ConfigSpec = {
  mode: "API_AND_CONFIG_MAP",
  serviceAccounts: [
    irsa("apps/reader", { attachPolicyARNs: [S3_READ, SQS_FULL], attachPolicy: allowActions("kms:Decrypt") }),
    irsa("shop/chart", { roleName: "chart" }),
  ],
  associations: [
    association("apps/worker", { createServiceAccount: true }),
    association("jobs/batch", { roleARN: roleArn("batch") }),
  ],
  accessEntries: [
    accessEntry(roleArn("developers"), {
      kubernetesGroups: ["dev"],
      accessPolicies: [grant("View"), grant("Edit", "apps")],
    }),
  ],
  mappings: [
    { arn: roleArn("operators"), username: "operator", groups: ["ops", "oncall"] },
    { arn: userArn("ci"), username: "ci", groups: ["deployers"] },
    { account: "444455556666" },
    { serviceName: "emr-containers", namespace: "jobs" },
  ],
  addons: [
    { name: POD_IDENTITY_AGENT },
    { name: "vpc-cni", attachPolicyARNs: [awsPolicy("AmazonEKS_CNI_Policy")] },
    {
      name: "aws-ebs-csi-driver",
      podIdentityAssociations: [association("kube-system/ebs-csi-controller-sa")],
    },
  ],
};

/** Each object of `EVERY_KIND` gains something, loses something and keeps something. */
export const EVERY_KIND_EDITED: ConfigSpec = {
  mode: "API_AND_CONFIG_MAP",
  serviceAccounts: [
    irsa("apps/reader", {
      attachPolicyARNs: [S3_READ, SNS_FULL],
      attachPolicy: allowActions("kms:Decrypt", "kms:Encrypt"),
      permissionsBoundary: customerPolicy("boundary"),
      labels: { tier: "web" },
    }),
    irsa("shop/chart", { roleName: "chart", tags: { team: "shop" } }),
  ],
  associations: [
    association("apps/worker", { createServiceAccount: true, roleARN: roleArn("batch") }),
    association("jobs/batch", {
      roleARN: roleArn("batch-2"),
      disableSessionTags: true,
      tags: { team: "data" },
    }),
  ],
  accessEntries: [
    accessEntry(roleArn("developers"), {
      kubernetesGroups: ["dev", "qa"],
      accessPolicies: [grant("Edit", "apps", "jobs"), grant("Admin", "shop")],
    }),
    accessEntry(userArn("ci"), { kubernetesGroups: ["deployers"] }),
  ],
  mappings: [
    { arn: roleArn("operators"), username: "operator", groups: ["ops", "release"] },
    { account: "444455556666" },
    { serviceName: "emr-containers", namespace: "jobs" },
  ],
  addons: [
    { name: POD_IDENTITY_AGENT },
    {
      name: "vpc-cni",
      podIdentityAssociations: [
        association("kube-system/aws-node", { permissionPolicyARNs: [awsPolicy("AmazonEKS_CNI_Policy")] }),
      ],
    },
    {
      name: "aws-ebs-csi-driver",
      podIdentityAssociations: [
        association("kube-system/ebs-csi-controller-sa", { roleARN: roleArn("batch") }),
      ],
    },
  ],
};

export const EMPTY_SECTIONS: ConfigSpec = {
  serviceAccounts: [],
  associations: [],
  accessEntries: [],
  mappings: [],
};
