import type { ReconcileOptions } from "../../model/goal.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact, workloadRolesFact } from "../iam/live.ts";
import { clusterOfStack, clusterStacksFact, stackFact } from "../stack/live.ts";
import type { Holder } from "./locate.ts";
import { identityOfDirectRole, identityOfStack } from "./names.ts";
import type { RoleIdentity } from "./spec.ts";

export interface MarkedRole {
  identity: RoleIdentity;
  /** Undefined while its stack has made no role. */
  arn?: string;
  locate: (snapshot: Snapshot) => Holder | undefined;
}

/** The section of the file that declares a role, and so may prune it. */
export const ROLE_SECTIONS = {
  irsa: "serviceAccounts",
  "pod-identity": "associations",
  "addon-irsa": "addons",
  "addon-pod-identity": "addons",
} as const;

export function markedStacks(options: ReconcileOptions, snapshot: Snapshot): MarkedRole[] {
  const cluster = snapshot.get(clusterFact).name;
  return snapshot.get(clusterStacksFact).flatMap((listed) => {
    const identity = identityOfStack(listed);
    if (!identity || listed.tags[OWNER_MARK] !== options.owner || clusterOfStack(listed) !== cluster)
      return [];
    const locate = (now: Snapshot): Holder | undefined => {
      const stack = now.get(stackFact, listed.name);
      return stack?.id === listed.id && stack.tags[OWNER_MARK] === options.owner
        ? { type: "stack", stack }
        : undefined;
    };
    return [{ identity, arn: listed.roleArn, locate }];
  });
}

export function markedDirectRoles(options: ReconcileOptions, snapshot: Snapshot): MarkedRole[] {
  return markedAmong(snapshot.get(workloadRolesFact), options, snapshot);
}

export function markedAmong(roles: LiveRole[], options: ReconcileOptions, snapshot: Snapshot): MarkedRole[] {
  const cluster = snapshot.get(clusterFact);
  return roles.flatMap((listed) => {
    const identity = identityOfDirectRole(listed.tags, cluster);
    if (!identity || listed.tags[OWNER_MARK] !== options.owner) return [];
    const locate = (now: Snapshot): Holder | undefined => {
      const role = now.get(roleFact, listed.name);
      return role?.tags[OWNER_MARK] === options.owner ? { type: "direct", role } : undefined;
    };
    return [{ identity, arn: listed.arn, locate }];
  });
}
