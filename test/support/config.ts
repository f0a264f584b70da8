import { stringify } from "yaml";
import { DEFAULT_ACCOUNT } from "../../src/sandbox/index.ts";

/* Builders for ClusterConfig files. Each takes extra fields in the file's own spelling; `undefined` removes a default. */

export type Fields = Record<string, unknown>;

export const ACCOUNT: string = DEFAULT_ACCOUNT;
export const REGION = "us-west-2";

export const roleArn = (name: string): string => `arn:aws:iam::${ACCOUNT}:role/${name}`;
export const userArn = (name: string): string => `arn:aws:iam::${ACCOUNT}:user/${name}`;
export const customerPolicy = (name: string): string => `arn:aws:iam::${ACCOUNT}:policy/${name}`;
export const awsPolicy = (name: string): string => `arn:aws:iam::aws:policy/${name}`;

export const S3_READ: string = awsPolicy("AmazonS3ReadOnlyAccess");
export const SQS_FULL: string = awsPolicy("AmazonSQSFullAccess");

/** An item of `iam.serviceAccounts`. With no role or policy given, its role gets S3_READ. */
export function irsa(workload: string, fields: Fields = {}): Fields {
  const [namespace, name] = workload.split("/");
  const { labels, annotations, ...rest } = fields;
  const hasRole = ["attachRoleARN", "attachPolicy", "wellKnownPolicies"].some((key) => key in fields);
  return {
    metadata: { name, namespace, labels, annotations },
    ...(!hasRole && { attachPolicyARNs: [S3_READ] }),
    ...rest,
  };
}

/** An item of `iam.podIdentityAssociations`. With no role or policy given, its role gets S3_READ. */
export function association(workload: string, fields: Fields = {}): Fields {
  const [namespace, serviceAccountName] = workload.split("/");
  const hasRole = ["roleARN", "permissionPolicy", "wellKnownPolicies"].some((key) => key in fields);
  return { namespace, serviceAccountName, ...(!hasRole && { permissionPolicyARNs: [S3_READ] }), ...fields };
}

/** An item of `accessConfig.accessEntries`. */
export function accessEntry(principalARN: string, fields: Fields = {}): Fields {
  return { principalARN, ...fields };
}

/** An item of `accessPolicies`: `grant("View")` for the cluster, `grant("Edit", "shop")` for namespaces. */
export function grant(policy: string, ...namespaces: string[]): Fields {
  const name = policy.startsWith("Amazon") ? policy : `AmazonEKS${policy}Policy`;
  return {
    policyARN: `arn:aws:eks::aws:cluster-access-policy/${name}`,
    accessScope: namespaces.length > 0 ? { type: "namespace", namespaces } : { type: "cluster" },
  };
}

export interface ConfigSpec {
  name?: string;
  region?: string;
  /** True by default when there are `serviceAccounts`. */
  withOIDC?: boolean;
  serviceAccounts?: Fields[];
  associations?: Fields[];
  mode?: string;
  accessEntries?: Fields[];
  mappings?: Fields[];
  addons?: Fields[];
  /** More of `metadata`, such as tags. */
  metadata?: Fields;
  /** Other top-level sections. */
  extra?: Fields;
}

function section(fields: Fields): Fields | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}

/** The YAML text of a file, by default for the cluster `prod`. */
export function clusterConfig(spec: ConfigSpec = {}): string {
  const { serviceAccounts, withOIDC = serviceAccounts && true } = spec;
  const document = {
    apiVersion: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    metadata: { name: spec.name ?? "prod", region: spec.region ?? REGION, ...spec.metadata },
    iam: section({ withOIDC, serviceAccounts, podIdentityAssociations: spec.associations }),
    accessConfig: section({ authenticationMode: spec.mode, accessEntries: spec.accessEntries }),
    iamIdentityMappings: spec.mappings,
    addons: spec.addons,
    ...spec.extra,
  };
  return stringify(document, { aliasDuplicateObjects: false, lineWidth: 0, version: "1.1" });
}
