import { type Address, addressOf, splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import type { RoleChoice, RoleConfig } from "../../model/config.ts";
import type { JsonObject, StringMap } from "../../model/json.ts";

export type RolePurpose = "irsa" | "pod-identity" | "addon-irsa" | "addon-pod-identity";

/** Whom a role is for: its natural key. */
export interface RoleIdentity {
  purpose: RolePurpose;
  /** Empty for an add-on's IRSA role, which serves all of the add-on's ServiceAccounts. */
  key: WorkloadKey;
  addon?: string;
}

export interface RoleSpec extends RoleIdentity {
  config: RoleConfig;
  tags: StringMap;
  /** The ServiceAccounts that will use the role, as far as they are known. */
  users: WorkloadKey[];
  subjectPattern?: string;
  roleOnly?: boolean;
  /** Another entry of the file has the first claim to the stack name that eksctl would give both. */
  yieldsName?: boolean;
  /** The file no longer lists the IRSA role, so a migrated one becomes this entry's. */
  mayInherit?: boolean;
  /** This run makes the OIDC provider if it is missing. */
  providerPlanned?: boolean;
  /** This run prunes an association of ours, which therefore does not count as a migration. */
  prunesAssociation?: boolean;
  /** The role that the file gives the same ServiceAccount through an association. */
  associatedRole?: RoleChoice;
  /** The file takes the add-on's associations away, so it goes back to IRSA. */
  dropsAssociations?: boolean;
  /** This run lists the account's roles anyway, so one that nothing leads to can be looked for. */
  searches?: boolean;
  /** What earlier releases of eksctl wrote in place of `config.policy`, where that is a default. */
  earlierPolicies?: JsonObject[];
}

/** Where an association, ServiceAccount or add-on gets its role. */
export type RoleSource = { spec: RoleSpec } | { arn: string; madeBy?: RoleSpec };

export function roleAddress({ purpose, key, addon = "" }: RoleIdentity): Address {
  if (purpose === "addon-irsa") return addressOf("role", "addon", addon.toLowerCase());
  if (purpose === "addon-pod-identity")
    return addressOf("role", "addon", addon.toLowerCase(), splitWorkloadKey(key).name);
  return addressOf("role", purpose, key);
}

export function usesOidc({ purpose }: RoleIdentity): boolean {
  return purpose === "irsa" || purpose === "addon-irsa";
}

/** The IRSA role that a pod identity role would have been before a migration. */
export function formerIdentity(identity: RoleIdentity): RoleIdentity {
  if (identity.addon) return { purpose: "addon-irsa", key: "", addon: identity.addon };
  return { purpose: "irsa", key: identity.key };
}

export function roleNeeds(source: RoleSource | undefined): Address[] {
  const spec = source && ("spec" in source ? source.spec : source.madeBy);
  return spec ? [roleAddress(spec)] : [];
}
