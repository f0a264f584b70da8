import { EVERYONE } from "../../access/losses.ts";
import type { Access } from "../../access/world.ts";
import { isServiceLinkedRole } from "../../model/arn.ts";
import { matchesGlob } from "../../model/glob.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { defaultUsername } from "../../kinds/access-entry/live.ts";
import { clusterRoleBindingsFact, type LiveBinding } from "../../kinds/cluster-role-binding/live.ts";

const CLUSTER_ADMIN = "cluster-admin";

/** What Kubernetes' own cluster-wide RBAC adds to an entry or a row. It is read only for one that is written for it. */
export function boundClusterRoles(arn: string, access: Access, snapshot: Snapshot): LiveBinding[] {
  const { admin, nodeType, groups, policies, username = defaultUsername(arn) } = access;
  const reliesOnRbac = groups.length > 0 || policies.length === 0 || username !== defaultUsername(arn);
  if (admin || nodeType || isServiceLinkedRole(arn) || !reliesOnRbac) return [];
  // A caller picks its own session name.
  const usernames = username.replace(/\{\{\w+\}\}/g, "*");
  return snapshot
    .get(clusterRoleBindingsFact)
    .filter(
      (binding) =>
        binding.groups.some((group) => (group === EVERYONE ? makesAdmin(binding) : groups.includes(group))) ||
        binding.users.some((user) => matchesGlob(usernames, user)),
    );
}

export function makesAdmin({ clusterRole }: LiveBinding): boolean {
  return clusterRole === CLUSTER_ADMIN;
}

export function bindingText({ name, clusterRole }: LiveBinding): string {
  return `the ClusterRole ${clusterRole}, by the ClusterRoleBinding ${name}`;
}
