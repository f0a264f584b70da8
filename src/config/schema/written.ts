import type { AuthenticationMode, EntryType, WellKnownPolicy } from "../../model/config.ts";
import type { StringMap } from "../../model/json.ts";

/* A ClusterConfig's identity fields under eksctl's names, each well formed but not yet checked against the others. */

export type WrittenPolicy = Record<string, unknown>;
export type WrittenWellKnown = Partial<Record<WellKnownPolicy, boolean>>;

export interface WrittenIrsaPolicies {
  attachPolicyARNs?: string[];
  attachPolicy?: WrittenPolicy;
  wellKnownPolicies?: WrittenWellKnown;
  permissionsBoundary?: string;
}

export interface WrittenServiceAccount extends WrittenIrsaPolicies {
  metadata: { name: string; namespace?: string; labels?: StringMap; annotations?: StringMap };
  attachRoleARN?: string;
  roleName?: string;
  roleOnly?: boolean;
  subjectPattern?: string;
  tags?: StringMap;
}

export interface WrittenAssociation {
  namespace: string;
  serviceAccountName: string;
  roleARN?: string;
  permissionPolicyARNs?: string[];
  permissionPolicy?: WrittenPolicy;
  permissionPolicyName?: string;
  wellKnownPolicies?: WrittenWellKnown;
  roleName?: string;
  permissionsBoundaryARN?: string;
  createServiceAccount?: boolean;
  tags?: StringMap;
  targetRoleARN?: string;
  disableSessionTags?: boolean;
  policy?: string;
}

export interface WrittenAccessPolicy {
  policyARN: string;
  accessScope: { type: "cluster" | "namespace"; namespaces?: string[] };
}

export interface WrittenAccessEntry {
  principalARN: string;
  type?: EntryType;
  kubernetesGroups?: string[];
  kubernetesUsername?: string;
  accessPolicies?: WrittenAccessPolicy[];
}

export interface WrittenMapping {
  arn?: string;
  username?: string;
  groups?: string[];
  account?: string;
  serviceName?: "emr-containers";
  namespace?: string;
}

export interface WrittenAddon extends WrittenIrsaPolicies {
  name: string;
  version?: string;
  configurationValues?: string;
  serviceAccountRoleARN?: string;
  podIdentityAssociations?: WrittenAssociation[];
  useDefaultPodIdentityAssociations?: boolean;
}

export interface WrittenConfig {
  metadata: {
    name: string;
    region: string;
    tags?: StringMap;
    annotations?: {
      "idrecon/assume-role-arn"?: string;
      "idrecon/account"?: string;
      "idrecon/owner"?: string;
      "idrecon/share-roles-with"?: string;
    };
  };
  iam?: {
    withOIDC?: boolean;
    serviceAccounts?: WrittenServiceAccount[];
    podIdentityAssociations?: WrittenAssociation[];
  };
  accessConfig?: { authenticationMode?: AuthenticationMode; accessEntries?: WrittenAccessEntry[] };
  iamIdentityMappings?: WrittenMapping[];
  addons?: WrittenAddon[];
  addonsConfig?: { autoApplyPodIdentityAssociations?: boolean };
}
