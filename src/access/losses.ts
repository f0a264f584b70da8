import { nodeRow, servesNodeType } from "../model/access.ts";
import { nameInArn } from "../model/arn.ts";
import type { AccessPolicy, EntryType } from "../model/config.ts";
import { matchesGlob } from "../model/glob.ts";
import type { Access } from "./world.ts";

/** What a principal has with `before` and not with `after`, in words. */
export function losses(before: Access | undefined, after: Access | undefined): string[] {
  if (!before) return [];
  if (!after) return [before.admin ? "cluster admin, and all other access" : "all access"];
  if (before.nodeType && !servesNodeType(after.nodeType, before.nodeType))
    return ["the right to join as a node"];
  if (after.admin) return [];
  if (before.admin) return ["cluster admin"];

  const policies = before.policies.flatMap((policy) => lostScope(policy, after.policies));
  // EKS decides the groups and username of a node's entry.
  if (before.nodeType && before.via === "entry") return policies;
  const groups = groupsLost(before, after).map((group) => `the group ${group}`);
  // RBAC can bind a username, which matters where nothing else grants anything.
  const onlyUsername = before.groups.length === 0 && before.policies.length === 0;
  const renamed = onlyUsername && before.username !== undefined && before.username !== after.username;
  return [...policies, ...groups, ...(renamed ? [`the username ${before.username}`] : [])];
}

/** Kubernetes puts everyone who signs in into this group. */
export const EVERYONE = "system:authenticated";

export function groupsLost(
  before: Pick<Access, "groups">,
  after: Omit<Access, "admin" | "policies">,
): string[] {
  const implied = after.via === "entry" && after.nodeType ? nodeRow("", after.nodeType).groups : [];
  const kept = [...after.groups, ...implied, EVERYONE];
  return before.groups.filter((group) => !kept.includes(group));
}

/** The groups of a node's row that an entry of its type cannot have. */
export function groupsBeyond(nodeType: EntryType, row: Pick<Access, "groups">): string[] {
  return groupsLost(row, { via: "entry", nodeType, groups: [] });
}

/** The policies for people, each of which allows all that those after it allow. */
const WIDEST_FIRST = ["ClusterAdmin", "Admin", "Edit", "View"].map((name) => `AmazonEKS${name}Policy`);

function includesPolicy(wider: string, narrower: string): boolean {
  const rank = WIDEST_FIRST.indexOf(wider);
  return wider === narrower || (rank >= 0 && WIDEST_FIRST.indexOf(narrower) > rank);
}

function lostScope({ policyArn, namespaces }: AccessPolicy, remaining: AccessPolicy[]): string[] {
  const name = nameInArn(policyArn);
  const covering = remaining.filter((policy) => includesPolicy(nameInArn(policy.policyArn), name));
  if (covering.some((policy) => !policy.namespaces)) return [];
  if (!namespaces) return [`${name} on the cluster`];
  const patterns = covering.flatMap((policy) => policy.namespaces ?? []);
  const lost = namespaces.filter((namespace) => !patterns.some((pattern) => matchesGlob(pattern, namespace)));
  return lost.length > 0 ? [`${name} in ${lost.join(", ")}`] : [];
}
