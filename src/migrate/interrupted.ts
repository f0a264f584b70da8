import { admitsIrsa, missingPodActions } from "../iam/trust.ts";
import { associationFact } from "../kinds/association/live.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import { isLocalPrincipal, liveTrust } from "../kinds/iam/live.ts";
import { identityOfRoleStack, stackHolding } from "../kinds/role/holder.ts";
import { POD_IDENTITY_TAG } from "../kinds/role/names.ts";
import type { RoleUser } from "../kinds/role/own-role.ts";
import { currentArn } from "../kinds/role/resolve.ts";
import { annotatedRole, serviceAccountFact } from "../kinds/service-account/live.ts";
import { clusterStacksFact } from "../kinds/stack/live.ts";
import type { WorkloadKey } from "../model/address.ts";
import type { RoleChoice } from "../model/config.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";

/** Workloads whose own stack a migration has edited, and that have no association. */
export function halfMigrated(snapshot: Snapshot): RoleUser[] {
  return mapTogether(snapshot.get(clusterStacksFact), (stack): RoleUser[] => {
    const { roleArn, tags } = stack;
    if (!roleArn || !(POD_IDENTITY_TAG in tags) || stackHolding(roleArn, snapshot) !== stack) return [];
    const identity = identityOfRoleStack(stack, snapshot);
    if (identity?.purpose !== "irsa" || snapshot.get(associationFact, identity.key)) return [];
    return [{ key: identity.key, roleArn }];
  }).flat();
}

/** eksctl's migration makes the association last, after it has taken away the OIDC trust and the annotation. */
export function isInterrupted({ key, roleArn }: RoleUser, snapshot: Snapshot): boolean {
  if (!isUnbound(key, snapshot) || !isLocalPrincipal(roleArn, snapshot)) return false;
  const cluster = snapshot.get(clusterFact);
  const trust = liveTrust(roleArn, snapshot);
  return (
    missingPodActions(trust, cluster, key).length === 0 && !admitsIrsa(trust, cluster.providerArn ?? "", key)
  );
}

function isUnbound(key: WorkloadKey, snapshot: Snapshot): boolean {
  snapshot.expect(associationFact, key);
  const account = snapshot.get(serviceAccountFact, key);
  return account !== undefined && !annotatedRole(account) && !snapshot.get(associationFact, key);
}

/** The workloads whose migration stopped halfway, found by their stack or among the `declared` IRSA roles. */
export function interruptedMigrations(declared: Map<string, RoleChoice>, snapshot: Snapshot): RoleUser[] {
  const accounts = [...declared].filter(([name]) => name.includes("/"));
  const inFile = mapTogether(accounts, ([key, role]): RoleUser[] => {
    if (!isUnbound(key, snapshot)) return [];
    const roleArn =
      "arn" in role
        ? role.arn
        : currentArn({ purpose: "irsa", key, users: [key], config: role.make, tags: {} }, snapshot);
    return roleArn ? [{ key, roleArn }] : [];
  }).flat();
  const byKey = new Map([...halfMigrated(snapshot), ...inFile].map((user) => [user.key, user]));
  return mapTogether(byKey.values(), (user) => (isInterrupted(user, snapshot) ? [user] : [])).flat();
}
