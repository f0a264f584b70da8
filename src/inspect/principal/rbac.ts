import { EVERYONE } from "../../access/losses.ts";
import type { Access } from "../../access/world.ts";
import { defaultUsername } from "../../kinds/access-entry/live.ts";
import { clusterRoleBindingsFact } from "../../kinds/authorization/live.ts";
import { isServiceLinkedRole } from "../../model/arn.ts";
import { matchesGlob } from "../../model/glob.ts";
import type { RbacBinding } from "../../model/rbac.ts";
import type { Snapshot } from "../../model/snapshot.ts";

const CLUSTER_ADMIN = "cluster-admin";

/** What Kubernetes' own cluster-wide RBAC adds to an entry or a row. It is read only for one that is written for it. */
export function boundClusterRoles(arn: string, access: Access, snapshot: Snapshot): RbacBinding[] {
  const { admin, nodeType, groups, policies, username = defaultUsername(arn) } = access;
  const reliesOnRbac = groups.length > 0 || policies.length === 0 || username !== defaultUsername(arn);
  if (admin || nodeType || isServiceLinkedRole(arn) || !reliesOnRbac) return [];
  // A caller picks its own session name.
  const usernames = username.replace(/\{\{\w+\}\}/g, "*");
  return snapshot
    .get(clusterRoleBindingsFact)
    .filter((binding) =>
      binding.subjects.some(({ kind, name }) =>
        kind === "User"
          ? matchesGlob(usernames, name)
          : groups.includes(name) || (name === EVERYONE && makesAdmin(binding)),
      ),
    );
}

export function makesAdmin({ role }: RbacBinding): boolean {
  return role.name === CLUSTER_ADMIN;
}

export function bindingText({ name, role }: RbacBinding): string {
  return `the ClusterRole ${role.name}, by the ClusterRoleBinding ${name}`;
}
