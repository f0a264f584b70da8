import * as z from "zod";
import { ENTRY_TYPES } from "../../model/config.ts";
import { inPolicy, inUsername } from "../placeholders.ts";
import { flag, ignored, optional, text, withOptions } from "./fields.ts";
import * as rules from "./rules.ts";
import type { WrittenConfig } from "./written.ts";

export const API_VERSION = "eksctl.io/v1alpha5";
export const KIND = "ClusterConfig";

const roleArn = text(rules.roleArn);
const policyArn = text(rules.policyArn);
const namespace = text(rules.namespace);
const serviceAccountName = text(rules.serviceAccountName).describe("The ServiceAccount's name.");
const incidentalText = text(undefined, { incidental: true });
const authenticatorText = text(undefined, { native: inUsername });
const tags = z.record(text(rules.tagKey), text(rules.tagValue));

const managedPolicies = optional(z.array(policyArn), "Managed policies for the role that is made.");
const inlinePolicy = optional(
  z.record(z.string(), z.unknown()),
  "An inline IAM policy for the role that is made.",
);
const boundary = optional(policyArn, "The permissions boundary of the role that is made.");
const roleName = optional(text(rules.roleName), "The name of the role that is made. Generated if omitted.");
const existingRole = optional(roleArn, "An existing role to use instead of making one.");

const wellKnownPolicies = optional(
  z.strictObject({
    imageBuilder: flag("Push to and pull from ECR."),
    autoScaler: flag("For the Cluster Autoscaler."),
    awsLoadBalancerController: flag("For the AWS Load Balancer Controller."),
    externalDNS: flag("For ExternalDNS on Route 53."),
    certManager: flag("For cert-manager's Route 53 solver."),
    ebsCSIController: flag("For the EBS CSI controller."),
    efsCSIController: flag("For the EFS CSI controller."),
  }),
  "eksctl's ready-made policies for common controllers.",
);

const irsaPolicies = {
  attachPolicyARNs: managedPolicies,
  attachPolicy: inlinePolicy,
  wellKnownPolicies,
  permissionsBoundary: boundary,
};

const serviceAccount = z.strictObject({
  metadata: z
    .strictObject({
      name: serviceAccountName,
      namespace: optional(namespace, 'The namespace; "default" if omitted.'),
      labels: optional(
        z.record(text(rules.labelKey), text(rules.labelValue)),
        "The ServiceAccount's labels.",
      ),
      annotations: optional(z.record(text(rules.annotationKey), text()), "The ServiceAccount's annotations."),
    })
    .describe("The Kubernetes ServiceAccount."),
  ...irsaPolicies,
  attachRoleARN: existingRole,
  roleName,
  roleOnly: flag("Make the role and leave the ServiceAccount to someone else."),
  subjectPattern: optional(
    text(rules.subjectPattern),
    "Trust every ServiceAccount name that matches, such as app-*.",
  ),
  tags: optional(tags, "Tags for the role."),
  ...ignored("status"),
});

const association = z.strictObject({
  namespace: namespace.describe("The ServiceAccount's namespace."),
  serviceAccountName,
  roleARN: existingRole,
  permissionPolicyARNs: managedPolicies,
  permissionPolicy: inlinePolicy,
  permissionPolicyName: optional(text(rules.policyName), "The name of the inline policy."),
  wellKnownPolicies,
  roleName,
  permissionsBoundaryARN: boundary,
  createServiceAccount: flag("Make the ServiceAccount too."),
  tags: optional(tags, "Tags for the association and its role."),
  targetRoleARN: optional(text(rules.roleArn, { keepsEmpty: true }), "A role, in any account, to chain to."),
  disableSessionTags: flag("Leave out the session tags that EKS adds."),
  policy: optional(
    text(undefined, { keepsEmpty: true, json: true, native: inPolicy }),
    "A session policy as JSON text. Needs disableSessionTags: true.",
  ),
});

const accessPolicy = z.strictObject({
  policyARN: text(rules.accessPolicyArn).describe("The ARN of an EKS access policy."),
  accessScope: z
    .strictObject({
      type: z.enum(["cluster", "namespace"]).describe("The whole cluster, or the listed namespaces."),
      namespaces: optional(z.array(text(rules.namespacePattern)), "Namespaces, or patterns such as dev-*."),
    })
    .describe("Where the policy applies."),
});

const accessEntry = z.strictObject({
  principalARN: text(rules.entryPrincipal).describe(
    "The IAM role or user, with its path, or a permission set as role/AWSReservedSSO_NAME_*.",
  ),
  type: optional(z.enum(ENTRY_TYPES), "STANDARD if omitted; the others are for node roles."),
  kubernetesGroups: optional(z.array(text(rules.entryGroup)), "Kubernetes groups, for RBAC."),
  kubernetesUsername: optional(text(rules.entryUsername, { native: inUsername }), "The Kubernetes username."),
  accessPolicies: optional(z.array(accessPolicy), "EKS access policies and their scopes."),
});

const mapping = z.strictObject({
  arn: optional(
    text(rules.mappedPrincipal),
    "The IAM role or user, or a permission set as role/AWSReservedSSO_NAME_*.",
  ),
  username: optional(authenticatorText, "The Kubernetes username."),
  groups: optional(z.array(authenticatorText), "Kubernetes groups."),
  noDuplicateARNs: flag("For eksctl; idrecon never writes a second row for an ARN."),
  account: optional(text(rules.account), "An account whose principals may all sign in. Stands alone."),
  serviceName: optional(z.enum(["emr-containers"]), "An AWS service to admit. Needs namespace."),
  namespace: optional(namespace, "The namespace that serviceName may use."),
});

const forAgent = optional(z.unknown(), "Used only when idrecon installs the pod identity agent.");

const addon = z.looseObject({
  name: text(rules.addonName).describe("The add-on's name."),
  version: optional(incidentalText, "Used only when idrecon installs the pod identity agent."),
  configurationValues: optional(incidentalText, "Used only when idrecon installs the pod identity agent."),
  serviceAccountRoleARN: existingRole,
  ...irsaPolicies,
  podIdentityAssociations: optional(z.array(association), "The add-on's associations; [] removes them all."),
  useDefaultPodIdentityAssociations: flag("Use the associations that EKS recommends."),
  tags: forAgent,
  resolveConflicts: forAgent,
  namespaceConfig: forAgent,
  ...ignored("publishers", "types", "owners"),
});

const annotations = z.looseObject({
  "idrecon/assume-role-arn": optional(roleArn, "A role that idrecon assumes for this cluster."),
  "idrecon/account": optional(text(rules.account), "The account that this cluster must be in."),
  "idrecon/owner": optional(text(rules.owner), "The owner that objects are marked with, as with --owner."),
  "idrecon/share-roles-with": optional(
    text(rules.clusterName),
    "A cluster whose roles this one shares, by roleName.",
  ),
});

const metadata = z.strictObject({
  name: text(rules.clusterName).describe("The cluster's name."),
  region: text(rules.region).describe("The cluster's AWS region."),
  tags: optional(tags, "Tags for every role that is made."),
  annotations: optional(withOptions(annotations, { watches: /^idrecon\//i }), "Settings for tools."),
  ...ignored("version", "forceUpdateVersion", "rollbackConfig"),
});

const iam = z.strictObject({
  withOIDC: flag("Make the cluster's OIDC provider, which IRSA needs, if it is missing."),
  serviceAccounts: optional(z.array(serviceAccount), "IAM roles for service accounts (IRSA)."),
  podIdentityAssociations: optional(z.array(association), "EKS pod identity associations."),
  ...ignored("serviceRoleARN", "serviceRolePermissionsBoundary", "vpcResourceControllerPolicy"),
  ...ignored("fargatePodExecutionRoleARN", "fargatePodExecutionRolePermissionsBoundary"),
});

const accessConfig = z.strictObject({
  authenticationMode: optional(
    z.enum(["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"]),
    "Where the cluster looks up principals. Left as it is if omitted.",
  ),
  accessEntries: optional(z.array(accessEntry), "EKS access entries."),
  ...ignored("bootstrapClusterCreatorAdminPermissions"),
});

const addonsConfig = z.strictObject({
  autoApplyPodIdentityAssociations: flag(
    "Use the recommended associations for add-ons with no identity fields.",
  ),
  ...ignored("disableDefaultAddons"),
});

export const identitySections: Record<string, z.ZodType> = {
  iam: optional(iam, "Identity for workloads."),
  accessConfig: optional(accessConfig, "Access to the cluster, by the EKS API."),
  iamIdentityMappings: optional(z.array(mapping), "Access to the cluster, by the aws-auth ConfigMap."),
  addons: optional(z.array(addon), "EKS add-ons; idrecon manages their identity only."),
  addonsConfig: optional(addonsConfig, "Settings for all add-ons."),
};

export const clusterConfig: z.ZodType<WrittenConfig> = z.looseObject({
  apiVersion: z.enum([API_VERSION]).describe("The version of eksctl's format."),
  kind: z.enum([KIND]).describe("The kind of document."),
  metadata: metadata.describe("Which cluster this is."),
  ...identitySections,
  ...ignored(
    "nodeGroups",
    "managedNodeGroups",
    "fargateProfiles",
    "karpenter",
    "autoModeConfig",
    "capabilities",
  ),
  ...ignored("remoteNetworkConfig", "availabilityZones", "cloudWatch", "controlPlaneScalingConfig", "gitops"),
  ...ignored(
    "identityProviders",
    "kubeAPIServerConfig",
    "kubeControllerManagerConfig",
    "kubeSchedulerConfig",
  ),
  ...ignored("kubernetesNetworkConfig", "localZones", "outpost", "privateCluster", "secretsEncryption"),
  ...ignored("upgradePolicy", "vpc", "zonalShiftConfig"),
});
