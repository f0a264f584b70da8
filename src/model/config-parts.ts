import { parseArn } from "./arn.ts";
import type { AddonConfig, ClusterConfig, RoleChoice } from "./config.ts";
import { sortedSet } from "./json.ts";

export const AGENT = "eks-pod-identity-agent";

export function listedAgent({ addons = [] }: ClusterConfig): AddonConfig | undefined {
  return addons.find((addon) => addon.name.toLowerCase() === AGENT);
}

/** The account that a file says its cluster is in. */
export function statedAccount({ expectAccount, assumeRoleArn = "" }: ClusterConfig): string | undefined {
  return expectAccount ?? parseArn(assumeRoleArn)?.account;
}

export function emrNamespaces({ mappings = [] }: ClusterConfig): string[] {
  return sortedSet(mappings.flatMap((item) => (item.type === "emr-containers" ? [item.namespace] : [])));
}

export function mappedPrincipals({ mappings = [] }: Pick<ClusterConfig, "mappings">): string[] {
  return mappings.flatMap((mapping) => (mapping.type === "principal" ? [mapping.arn] : []));
}

/** Every principal that the file gives an entry or a row. */
export function declaredPrincipals(config: ClusterConfig): string[] {
  return [
    ...(config.accessEntries ?? []).map(({ principalArn }) => principalArn),
    ...mappedPrincipals(config),
  ];
}

export function addonRoles({ addons = [] }: ClusterConfig): RoleChoice[] {
  const associations = addons.flatMap((addon) => addon.associations ?? []);
  return [...associations.map(({ role }) => role), ...addons.flatMap((addon) => addon.irsaRole ?? [])];
}

/** Every role that the file gives to a ServiceAccount, an association or an add-on. */
export function workloadRoles(config: ClusterConfig): RoleChoice[] {
  const entries = [...(config.serviceAccounts ?? []), ...(config.associations ?? [])];
  return [...entries.map(({ role }) => role), ...addonRoles(config)];
}
