import { notFound } from "../core/errors.ts";
import type { Cluster, Document, Entry, Grant } from "../core/state.ts";
import { fieldAt, principalKey } from "../core/values.ts";
import type { ApiRequest, Operations } from "../core/world.ts";
import { ACCESS_POLICY_NAMES, accessPolicyArn, checkedGrant } from "./access-policies.ts";
import { checkedTags, eksPage, namedCluster, once, seconds } from "./common.ts";
import * as entries from "./entries.ts";

function answer(cluster: Cluster, entry: Entry): Document {
  return {
    accessEntry: {
      clusterName: cluster.name,
      principalArn: entry.principalArn,
      accessEntryArn: entry.arn,
      type: entry.type,
      username: entry.username,
      kubernetesGroups: entry.groups,
      tags: entry.tags,
      createdAt: seconds(entry.createdAt),
      modifiedAt: seconds(entry.modifiedAt),
    },
  };
}

function grantView(entry: Entry, { policyArn, namespaces }: Grant): Document {
  return {
    policyArn,
    accessScope: { type: namespaces ? "namespace" : "cluster", namespaces: namespaces ?? [] },
    associatedAt: seconds(entry.createdAt),
    modifiedAt: seconds(entry.modifiedAt),
  };
}

function named(request: ApiRequest, purpose: "read" | "write"): { cluster: Cluster; entry: Entry } {
  const cluster = namedCluster(request);
  entries.checkEntriesEnabled(cluster);
  const principalArn = request.params.text("principalArn");
  if (purpose === "write") entries.checkNotServiceLinked(principalArn);
  const current = entries.findEntry(cluster, principalArn);
  const entry = purpose === "read" ? request.world.eksLag.view(current) : current;
  if (!entry) throw notFound("The specified principalArn could not be found.");
  return { cluster, entry };
}

export const ENTRY_OPERATIONS: Operations = {
  ListAccessPolicies(request) {
    const view = (name: string) => ({ name, arn: accessPolicyArn(request.world, name) });
    return eksPage(request, "accessPolicies", () => ACCESS_POLICY_NAMES, view);
  },
  ListAccessEntries(request) {
    const cluster = namedCluster(request);
    entries.checkEntriesEnabled(cluster);
    const policyArn = request.params.optionalText("associatedPolicyArn");
    const list = () =>
      [...cluster.entries.values()]
        .flatMap((entry) => request.world.eksLag.view(entry) ?? [])
        .filter((entry) => !policyArn || entry.policies.some((grant) => grant.policyArn === policyArn));
    return eksPage(request, "accessEntries", list, (entry) => entry.principalArn);
  },
  DescribeAccessEntry(request) {
    const { cluster, entry } = named(request, "read");
    return answer(cluster, entry);
  },
  CreateAccessEntry(request) {
    const { world, params } = request;
    const cluster = namedCluster(request);
    const wanted = {
      principalArn: params.text("principalArn"),
      type: params.optionalText("type") ?? "STANDARD",
      username: params.optionalText("username"),
      groups: params.texts("kubernetesGroups"),
      tags: checkedTags(params.map("tags")),
    };
    if (wanted.type !== "STANDARD") request.needs("iam:PassRole");
    if (params.map("tags")) request.needs("eks:TagResource");
    const write = () => answer(cluster, entries.createEntry(world, cluster, wanted));
    const liveArn = entries.findEntry(cluster, wanted.principalArn)?.arn;
    return once(
      request,
      "CreateAccessEntry",
      write,
      (first) => fieldAt(first, "accessEntry.accessEntryArn") === liveArn,
    );
  },
  UpdateAccessEntry: (request) =>
    once(request, "UpdateAccessEntry", () => {
      const { world, params } = request;
      const { cluster, entry } = named(request, "write");
      entries.updateEntry(world, entry, params.optionalText("username"), params.texts("kubernetesGroups"));
      return answer(cluster, entry);
    }),
  DeleteAccessEntry(request) {
    const { cluster, entry } = named(request, "write");
    cluster.entries.delete(principalKey(entry.principalArn));
    return {};
  },
  ListAssociatedAccessPolicies(request) {
    const { cluster, entry } = named(request, "read");
    const list = () => entry.policies.map((grant) => grantView(entry, grant));
    const page = eksPage(request, "associatedAccessPolicies", list);
    return { clusterName: cluster.name, principalArn: entry.principalArn, ...page };
  },
  AssociateAccessPolicy(request) {
    const { world, params } = request;
    const { cluster, entry } = named(request, "write");
    const scope = params.child("accessScope");
    const grant = checkedGrant(
      world,
      params.text("policyArn"),
      scope?.optionalText("type"),
      scope?.texts("namespaces"),
    );
    entries.grantPolicy(world, entry, grant);
    return {
      clusterName: cluster.name,
      principalArn: entry.principalArn,
      associatedAccessPolicy: grantView(entry, grant),
    };
  },
  DisassociateAccessPolicy(request) {
    const { entry } = named(request, "write");
    const policyArn = request.params.text("policyArn");
    if (!entry.policies.some((grant) => grant.policyArn === policyArn)) {
      throw notFound("The specified policyArn is not associated with this access entry.");
    }
    entries.revokePolicy(request.world, entry, policyArn);
    return {};
  },
};
