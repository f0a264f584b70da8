import type { WorkloadKey } from "../../model/address.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import type { Fields } from "../common/export-item.ts";
import { associationFields, madeRole, type MadeRole } from "./export.ts";
import { isMadeFor, originOf } from "./holder.ts";
import { usesOidc } from "./spec.ts";

export interface RoleUser {
  key: WorkloadKey;
  roleArn: string;
  addon?: string;
}

/** A workload's role as `export` reads it, if that was made as its own IRSA role. */
export function ownIrsaRole(user: RoleUser, snapshot: Snapshot): MadeRole | undefined {
  const origin = originOf(user.roleArn, snapshot);
  if (!origin || !usesOidc(origin.identity) || !isMadeFor(origin, user)) return undefined;
  return madeRole({ ...origin, roleArn: user.roleArn }, snapshot);
}

/** That role as an association's fields. Undefined where only its ARN will do, as when it serves a pattern. */
export function ownPolicies(user: RoleUser, snapshot: Snapshot): Fields | undefined {
  const role = ownIrsaRole(user, snapshot);
  if (!role || role.subjectPattern !== undefined) return undefined;
  return associationFields(role, snapshot.get(clusterFact), user.addon !== undefined);
}
