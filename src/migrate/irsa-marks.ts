import { roleFact } from "../kinds/iam/live.ts";
import { currentArn } from "../kinds/role/resolve.ts";
import { serviceAccountFact } from "../kinds/service-account/live.ts";
import type { WorkloadKey } from "../model/address.ts";
import { nameInArn, samePrincipal } from "../model/arn.ts";
import type { StringMap } from "../model/json.ts";
import { OWNER_MARK } from "../model/ownership.ts";
import type { Snapshot } from "../model/snapshot.ts";

/** Whose a workload's IRSA is: by its ServiceAccount, or else by a role made for it, as with `roleOnly`. */
export function marksOfIrsa(key: WorkloadKey, roleArn: string, snapshot: Snapshot): StringMap | undefined {
  const labels = snapshot.get(serviceAccountFact, key)?.labels ?? {};
  if (OWNER_MARK in labels) return labels;
  const tags = snapshot.get(roleFact, nameInArn(roleArn))?.tags ?? {};
  return OWNER_MARK in tags && isIrsaRoleOf(key, roleArn, snapshot) ? tags : undefined;
}

/** Whether eksctl or idrecon made the role for this ServiceAccount. */
export function isIrsaRoleOf(key: WorkloadKey, roleArn: string, snapshot: Snapshot): boolean {
  const config = { policyArns: [], wellKnown: [] };
  return samePrincipal(
    currentArn({ purpose: "irsa", key, users: [key], config, tags: {} }, snapshot),
    roleArn,
  );
}
