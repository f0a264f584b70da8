import type { WorkloadKey } from "../../model/address.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { annotatedRole, serviceAccountFact } from "../service-account/live.ts";
import { knownIrsaAccounts, type LiveAddon } from "./live.ts";

/** The add-on's ServiceAccounts that rely on its IRSA role and lack the annotation that EKS gave them. */
export function unannotatedAccounts(live: LiveAddon, snapshot: Snapshot): WorkloadKey[] {
  if (!live.irsaRoleArn || live.associations.length > 0) return [];
  return mapTogether(knownIrsaAccounts(live.name, live, snapshot), (key) => {
    const account = snapshot.get(serviceAccountFact, key);
    return account && !annotatedRole(account) ? [key] : [];
  }).flat();
}
