import { nameInArn, parseArn } from "./arn.ts";
import type { AccessPolicy, EntryType } from "./config.ts";
import type { StringMap } from "./json.ts";

export const STANDARD = "STANDARD";
export const MASTERS_GROUP = "system:masters";

/** The service-linked role by which EMR on EKS signs in. */
export const EMR_ROLE = "AWSServiceRoleForAmazonEMRContainers";
/** Kubernetes puts everyone who signs in into this group. */
export const EVERYONE = "system:authenticated";
export const CLUSTER_ADMIN_POLICY = "AmazonEKSClusterAdminPolicy";

/**
 * Set by a migration in the call that creates an administrator's entry. The entry shadows its aws-auth row
 * at once, so a rerun that can no longer read the row learns from this tag which policy is missing.
 */
export const MIGRATED_ADMIN_TAG = "idrecon/migrated-admin";

export interface EntryState {
  type: EntryType;
  username?: string;
  groups: string[];
  policies: AccessPolicy[];
  tags: StringMap;
}

export interface Row {
  arn: string;
  username?: string;
  groups: string[];
}

/** An access policy for the whole cluster, in the partition of `arn`. */
export function accessPolicy(name: string, arn: string): AccessPolicy {
  return { policyArn: `arn:${parseArn(arn)?.partition ?? "aws"}:eks::aws:cluster-access-policy/${name}` };
}

export function clusterAdminPolicy(arn: string): AccessPolicy {
  return accessPolicy(CLUSTER_ADMIN_POLICY, arn);
}

export function grantsClusterAdmin(policies: AccessPolicy[]): boolean {
  return policies.some(
    (policy) => !policy.namespaces && nameInArn(policy.policyArn) === CLUSTER_ADMIN_POLICY,
  );
}

const NODE_GROUPS = ["system:bootstrappers", "system:nodes"];
const WINDOWS_GROUP = "eks:kube-proxy-windows";
const FARGATE_GROUP = "system:node-proxier";
const EC2_USERNAME = "system:node:{{EC2PrivateDNSName}}";
const SESSION_USERNAME = "system:node:{{SessionName}}";

/** The entry type that does the job of a node's row, or undefined if the row is not a node's. */
export function nodeTypeOf(row: Row): EntryType | undefined {
  if (!row.groups.includes("system:nodes")) return undefined;
  if (row.username === EC2_USERNAME) return row.groups.includes(WINDOWS_GROUP) ? "EC2_WINDOWS" : "EC2_LINUX";
  if (row.username !== SESSION_USERNAME) return undefined;
  return row.groups.includes(FARGATE_GROUP) ? "FARGATE_LINUX" : "HYBRID_LINUX";
}

/** The row that EKS writes for nodes of an entry type. */
export function nodeRow(arn: string, type: EntryType): Row {
  if (type === "FARGATE_LINUX") {
    return { arn, username: SESSION_USERNAME, groups: [...NODE_GROUPS, FARGATE_GROUP] };
  }
  const groups = type === "EC2_WINDOWS" ? [...NODE_GROUPS, WINDOWS_GROUP] : NODE_GROUPS;
  return { arn, username: type === "HYBRID_LINUX" ? SESSION_USERNAME : EC2_USERNAME, groups };
}

/** The groups of a node's row that an entry of its type cannot have. */
export function groupsBeyond(type: EntryType, groups: string[]): string[] {
  const implied = [...nodeRow("", type).groups, EVERYONE];
  return groups.filter((group) => !implied.includes(group));
}

/** A Windows entry has all that a Linux one has, so it serves a role that both kinds of node share. */
export function servesNodeType(actual: EntryType | undefined, needed: EntryType): boolean {
  return actual === needed || (actual === "EC2_WINDOWS" && needed === "EC2_LINUX");
}
