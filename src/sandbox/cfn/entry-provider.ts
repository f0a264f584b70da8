import { notFound } from "../core/errors.ts";
import type { Params } from "../core/params.ts";
import type { Cluster, Entry, Grant } from "../core/state.ts";
import { principalKey } from "../core/values.ts";
import { checkedGrant } from "../eks/access-policies.ts";
import { getCluster } from "../eks/common.ts";
import { createEntry, findEntry, grantPolicy, revokePolicy, updateEntry } from "../eks/entries.ts";
import { alreadyExists, authorize, differs, type Provider, type StackContext } from "./provider.ts";

function clusterOf({ world, stack }: StackContext, properties: Params): Cluster {
  return getCluster(world, stack.region, properties.text("ClusterName"));
}

function grantOf({ world }: StackContext, policy: Params): Grant {
  const scope = policy.child("AccessScope");
  return checkedGrant(
    world,
    policy.text("PolicyArn"),
    scope?.optionalText("Type"),
    scope?.texts("Namespaces"),
  );
}

function updatePolicies(
  context: StackContext,
  entry: Entry,
  before: Params[] = [],
  after: Params[] = [],
): void {
  const grants = after.map((policy) => grantOf(context, policy));
  for (const grant of grants) {
    authorize(context, "eks:AssociateAccessPolicy");
    grantPolicy(context.world, entry, grant);
  }
  for (const policyArn of before.map((policy) => policy.text("PolicyArn"))) {
    if (grants.some((grant) => grant.policyArn === policyArn)) continue;
    authorize(context, "eks:DisassociateAccessPolicy");
    revokePolicy(context.world, entry, policyArn);
  }
}

export const ENTRY_PROVIDER: Provider = {
  taggable: true,
  replacedBy: ["ClusterName", "PrincipalArn", "Type"],
  create(context, _logicalId, wanted) {
    const cluster = clusterOf(context, wanted);
    const principalArn = wanted.text("PrincipalArn");
    const physicalId = `${principalArn}|${cluster.name}`;
    if (findEntry(cluster, principalArn)) throw alreadyExists("AWS::EKS::AccessEntry", physicalId);
    authorize(context, "eks:CreateAccessEntry");
    const entry = createEntry(context.world, cluster, {
      principalArn,
      type: wanted.optionalText("Type"),
      username: wanted.optionalText("Username"),
      groups: wanted.texts("KubernetesGroups"),
    });
    const { Username, KubernetesGroups } = wanted.raw;
    return { physicalId, arn: entry.arn, properties: { Username, KubernetesGroups } };
  },
  update(context, _physicalId, before, after) {
    const entry = findEntry(clusterOf(context, after), after.text("PrincipalArn"));
    if (!entry) throw notFound("The specified principalArn could not be found.");
    if (differs(before, after, "Username", "KubernetesGroups")) {
      authorize(context, "eks:UpdateAccessEntry");
      updateEntry(context.world, entry, after.optionalText("Username"), after.texts("KubernetesGroups"));
    }
    if (differs(before, after, "AccessPolicies")) {
      updatePolicies(context, entry, before.children("AccessPolicies"), after.children("AccessPolicies"));
    }
    const earlier = before.pairs("Tags") ?? {};
    const outside = Object.entries(entry.tags).filter(([key]) => !Object.hasOwn(earlier, key));
    entry.tags = { ...Object.fromEntries(outside), ...after.pairs("Tags") };
  },
  remove(context, _physicalId, properties) {
    authorize(context, "eks:DeleteAccessEntry");
    clusterOf(context, properties).entries.delete(principalKey(properties.text("PrincipalArn")));
  },
};
