import { type Address, addressOf, splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import type { RoleChoice, RoleConfig } from "../../model/config.ts";
import type { JsonObject, StringMap } from "../../model/json.ts";
import type { MarkedRole } from "./undeclared.ts";

export type RolePurpose = "irsa" | "pod-identity" | "addon-irsa" | "addon-pod-identity";

/** Whom a role is for: its natural key. */
export interface RoleIdentity {
  purpose: RolePurpose;
  /** Empty for an add-on's IRSA role, which serves all of the add-on's ServiceAccounts. */
  key: WorkloadKey;
  addon?: string;
}

interface CommonSpec extends RoleIdentity {
  readonly config: RoleConfig;
  readonly tags: StringMap;
  /** The ServiceAccounts that will use the role, as far as they are known. */
  readonly users: WorkloadKey[];
  /** The run lists the account's roles anyway, so the role can also be found by its tags alone. */
  readonly findByTags?: boolean;
  /** The cluster whose role of the same `roleName` it may share. */
  readonly sharesWith?: string;
  /** Another entry gets the stack name that eksctl would give both. Set by `relateSources`. */
  stackNameTaken?: boolean;
  /** The role of an entry that this run prunes, which has this one's `roleName`. Set by `findPredecessors`. */
  predecessor?: MarkedRole & {
    /** The binding of its former user, if that is moving to a new role and needs this one until then. */
    leaving?: Address;
  };
}

interface OidcSpec extends CommonSpec {
  /** This run makes the OIDC provider if it is missing. */
  readonly providerPlanned?: boolean;
}

interface PodSpec extends CommonSpec {
  /** The file no longer lists the IRSA role, so a migrated one becomes this entry's. */
  readonly mayInherit: boolean;
}

export interface IrsaRoleSpec extends OidcSpec {
  readonly purpose: "irsa";
  readonly subjectPattern?: string;
  readonly roleOnly?: boolean;
  /** This run prunes an association of ours, which therefore does not count as a migration. */
  readonly prunesAssociation?: boolean;
  /** The role that the file gives the same ServiceAccount through an association. */
  readonly associatedRole?: RoleChoice;
}

export interface AddonIrsaRoleSpec extends OidcSpec {
  readonly purpose: "addon-irsa";
  readonly addon: string;
  /** The file takes the add-on's associations away, so it goes back to IRSA. */
  readonly dropsAssociations: boolean;
}

export interface PodRoleSpec extends PodSpec {
  readonly purpose: "pod-identity";
}

export interface AddonPodRoleSpec extends PodSpec {
  readonly purpose: "addon-pod-identity";
  readonly addon: string;
  /** What earlier releases of eksctl wrote in place of `config.policy`, where that is a default. */
  readonly earlierPolicies?: JsonObject[];
}

export type RoleSpec = IrsaRoleSpec | AddonIrsaRoleSpec | PodRoleSpec | AddonPodRoleSpec;

/** Where an association, ServiceAccount or add-on gets its role. */
export type RoleSource = { spec: RoleSpec } | { arn: string; madeBy?: RoleSpec };

export function roleAddress({ purpose, key, addon = "" }: RoleIdentity): Address {
  if (purpose === "addon-irsa") return addressOf("role", "addon", addon.toLowerCase());
  if (purpose === "addon-pod-identity")
    return addressOf("role", "addon", addon.toLowerCase(), splitWorkloadKey(key).name);
  return addressOf("role", purpose, key);
}

export function usesOidc<Identity extends RoleIdentity>(
  identity: Identity,
): identity is Identity & { purpose: "irsa" | "addon-irsa" } {
  return identity.purpose === "irsa" || identity.purpose === "addon-irsa";
}

export function mayInherit(spec: RoleSpec): boolean {
  return "mayInherit" in spec && spec.mayInherit;
}

export function isRoleOnly(spec: RoleSpec): spec is IrsaRoleSpec & { roleOnly: true } {
  return spec.purpose === "irsa" && spec.roleOnly === true;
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

/** The address of the object that gives the role to its workload. */
export function bindingAddress({ purpose, key, addon }: RoleIdentity): Address {
  if (addon) return addressOf("addon", addon.toLowerCase());
  return addressOf(purpose === "irsa" ? "service-account" : "pod-identity", key);
}
