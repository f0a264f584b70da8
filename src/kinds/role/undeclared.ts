import { admitsIrsa, trustsPods } from "../../iam/trust.ts";
import type { ClusterConfig } from "../../model/config.ts";
import type { ReconcileOptions } from "../../model/goal.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact, workloadRolesFact } from "../iam/live.ts";
import { clusterOfStack, clusterStacksFact, stackFact } from "../stack/live.ts";
import { identityOfRoleStack } from "./holder.ts";
import { locationByTags, type RoleHolder, type RoleLocation } from "./locate.ts";
import { identityOfDirectRole, POD_IDENTITY_TAG } from "./names.ts";
import { usersOn } from "./share-record.ts";
import { roleAddress, type RoleIdentity } from "./spec.ts";

export interface MarkedRole {
  identity: RoleIdentity;
  /** Undefined while its stack has made no role. */
  arn?: string;
  /** Its stack has the pod identity tag. With no stack, pod identity has replaced IRSA in its trust. */
  servesPods?: boolean;
  locate: (snapshot: Snapshot) => RoleHolder | undefined;
}

const ROLE_SECTIONS = {
  irsa: "serviceAccounts",
  "pod-identity": "associations",
  "addon-irsa": "addons",
  "addon-pod-identity": "addons",
} as const;

/** The section of the file that declares a role, and so may prune it. A migrated one may be in either. */
export function sectionOf(
  { identity, servesPods }: Pick<MarkedRole, "identity" | "servesPods">,
  config: ClusterConfig,
): "serviceAccounts" | "associations" | "addons" {
  const hasMoved = identity.purpose === "irsa" && servesPods && config.serviceAccounts === undefined;
  return hasMoved ? "associations" : ROLE_SECTIONS[identity.purpose];
}

export function markedStacks(options: ReconcileOptions, snapshot: Snapshot): MarkedRole[] {
  const cluster = snapshot.get(clusterFact).name;
  const marked = snapshot
    .get(clusterStacksFact)
    .filter((listed) => listed.tags[OWNER_MARK] === options.owner && clusterOfStack(listed) === cluster);
  return mapTogether(marked, (listed): MarkedRole[] => {
    const identity = identityOfRoleStack(listed, snapshot);
    if (!identity) return [];
    const locate = (now: Snapshot): RoleHolder | undefined => {
      const stack = now.get(stackFact, listed.name);
      return stack?.id === listed.id && stack.tags[OWNER_MARK] === options.owner
        ? { type: "stack", stack }
        : undefined;
    };
    return [{ identity, arn: listed.roleArn, servesPods: POD_IDENTITY_TAG in listed.tags, locate }];
  }).flat();
}

export function markedDirectRoles(options: ReconcileOptions, snapshot: Snapshot): MarkedRole[] {
  return markedAmong(snapshot.get(workloadRolesFact), options, snapshot);
}

/** The owner's entries of this cluster that have joined another's role. */
export function markedShares(
  options: ReconcileOptions,
  snapshot: Snapshot,
): { identity: RoleIdentity; locate: (snapshot: Snapshot) => RoleLocation | undefined }[] {
  const cluster = snapshot.get(clusterFact);
  return snapshot.get(workloadRolesFact).flatMap(({ name, tags }) =>
    usersOn(cluster, tags)
      .filter(({ owner }) => owner === options.owner)
      .map(({ identity }) => ({
        identity,
        locate(now) {
          const role = now.get(roleFact, name);
          return role && locationByTags(role, roleAddress(identity), now);
        },
      })),
  );
}

export function markedAmong(roles: LiveRole[], options: ReconcileOptions, snapshot: Snapshot): MarkedRole[] {
  const cluster = snapshot.get(clusterFact);
  return roles.flatMap((listed) => {
    const identity = identityOfDirectRole(listed.tags, cluster);
    if (!identity || listed.tags[OWNER_MARK] !== options.owner) return [];
    const locate = (now: Snapshot): RoleHolder | undefined => {
      const role = now.get(roleFact, listed.name);
      // A shared role may have passed to another cluster.
      const isHeld = role && identityOfDirectRole(role.tags, cluster);
      return isHeld && role.tags[OWNER_MARK] === options.owner ? { type: "direct", role } : undefined;
    };
    const { arn, trust } = listed;
    const servesPods = trust.some(trustsPods) && !admitsIrsa(trust, cluster.providerArn ?? "", identity.key);
    return [{ identity, arn, servesPods, locate }];
  });
}
