import { invalidParameter, notFound } from "../core/errors.ts";
import type { Grant } from "../core/state.ts";
import { lastSegment } from "../core/values.ts";
import type { World } from "../core/world.ts";

export const CLUSTER_ADMIN = "AmazonEKSClusterAdminPolicy";

const SERVICE_LINKED_ONLY = [
  "AmazonEKSClusterInsightsPolicy",
  "AmazonEKSHybridPolicy",
  "AmazonEKSComputePolicy",
  "AmazonEKSComputeClusterPolicy",
  "AmazonEKSBlockStoragePolicy",
  "AmazonEKSBlockStorageClusterPolicy",
];

export const ACCESS_POLICY_NAMES: readonly string[] = [
  CLUSTER_ADMIN,
  "AmazonEKSAdminPolicy",
  "AmazonEKSAdminViewPolicy",
  "AmazonEKSEditPolicy",
  "AmazonEKSViewPolicy",
  "AmazonEKSAutoNodePolicy",
  "AmazonEKSLoadBalancingPolicy",
  "AmazonEKSLoadBalancingClusterPolicy",
  "AmazonEKSNetworkingPolicy",
  "AmazonEKSNetworkingClusterPolicy",
  "AmazonEKSACKPolicy",
  "AmazonEKSArgoCDPolicy",
  "AmazonEKSArgoCDClusterPolicy",
  "AmazonEKSKROPolicy",
  "AmazonEMRJobPolicy",
  "AmazonSagemakerHyperpodClusterPolicy",
  "AmazonSagemakerHyperpodControllerPolicy",
  "AmazonSagemakerHyperpodSystemNamespacePolicy",
  ...SERVICE_LINKED_ONLY,
];

export function accessPolicyArn(world: World, name: string): string {
  return `arn:${world.state.partition}:eks::aws:cluster-access-policy/${name}`;
}

export function checkedGrant(
  world: World,
  policyArn: string,
  scope: string | undefined,
  namespaces: string[] = [],
): Grant {
  if (!/^arn:[a-z-]+:eks::aws:cluster-access-policy\/\w+$/.test(policyArn)) {
    throw invalidParameter("The policyArn parameter format is not valid");
  }
  const name = lastSegment(policyArn);
  if (policyArn !== accessPolicyArn(world, name) || !ACCESS_POLICY_NAMES.includes(name)) {
    throw notFound("The specified policyArn could not be found.");
  }
  if (SERVICE_LINKED_ONLY.includes(name)) {
    throw invalidParameter("The specified policyArn can only be associated with service-linked roles.");
  }
  if (scope === "namespace") {
    if (namespaces.length > 0) return { policyArn, namespaces };
    throw invalidParameter("At least 1 namespace must be provided if the type is set as namespace");
  }
  if (scope !== "cluster") throw invalidParameter("accessScope type must be one of [cluster, namespace]");
  if (namespaces.length === 0) return { policyArn };
  throw invalidParameter("accessScope should not include namespaces if the type is not set as namespace");
}
