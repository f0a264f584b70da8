import { listedAgent, workloadRoles } from "../model/config-parts.ts";
import type { ClusterConfig } from "../model/config.ts";
import { sortedSet } from "../model/json.ts";

export const COMMANDS = [
  "plan",
  "apply",
  "delete",
  "migrate-pod-identity",
  "migrate-access-entries",
  "export",
  "audit",
  "explain",
] as const;

export type CommandName = (typeof COMMANDS)[number];

/** The flags of the run for which permissions are asked. */
export interface RunOptions {
  prune: boolean;
  owner: string;
  roles: "stack" | "iam";
  cfnRoleArn?: string;
}

/** Which kinds of object a run deals with. */
export interface Footprint {
  provider: boolean;
  roles: boolean;
  accounts: boolean;
  associations: boolean;
  addons: boolean;
  agent: boolean;
  entries: boolean;
  rows: boolean;
  mode: boolean;
  /** The roles of node groups and Fargate profiles may be given an entry or a row. */
  nodes: boolean;
}

export const NOTHING: Footprint = {
  provider: false,
  roles: false,
  accounts: false,
  associations: false,
  addons: false,
  agent: false,
  entries: false,
  rows: false,
  mode: false,
  nodes: false,
};

/** An empty section counts when pruning, as it asks for all of its kind to go. */
export function footprintOf(config: ClusterConfig, prune: boolean): Footprint {
  const prunes = (section: unknown[] | undefined): boolean => prune && section !== undefined;
  const manages = (section: unknown[] | undefined): boolean => prunes(section) || Boolean(section?.length);
  const { serviceAccounts, associations, addons } = config;
  const defaultRoles = usesDefaultRoles(config);
  return {
    provider: config.withOidc,
    roles:
      defaultRoles ||
      workloadRoles(config).some((choice) => "make" in choice) ||
      [serviceAccounts, associations, addons].some(prunes),
    accounts: writtenServiceAccounts(config).length > 0 || [serviceAccounts, associations].some(prunes),
    associations: manages(associations),
    addons: defaultRoles || (addons ?? []).some((addon) => addon.irsaRole ?? addon.associations),
    agent: listedAgent(config) !== undefined,
    entries: manages(config.accessEntries),
    rows: manages(config.mappings),
    mode: config.authenticationMode !== undefined,
    nodes:
      config.authenticationMode !== undefined ||
      config.managedNodeGroups.length + config.fargateProfiles.length > 0,
  };
}

function usesDefaultRoles({ addons = [], autoApplyAssociations }: ClusterConfig): boolean {
  return addons.some((addon) => autoApplyAssociations || addon.useDefaultAssociations);
}

/** The names of the ServiceAccounts that the file has written, whatever their namespace. */
export function writtenServiceAccounts({ serviceAccounts = [], associations = [] }: ClusterConfig): string[] {
  const written = [
    ...serviceAccounts.filter(({ roleOnly }) => !roleOnly),
    ...associations.filter(({ createServiceAccount }) => createServiceAccount),
  ];
  return sortedSet(written.map(({ name }) => name));
}

export function touchesWorkloads({ roles, accounts, associations, addons, agent }: Footprint): boolean {
  return roles || accounts || associations || addons || agent;
}

export function touchesAccess({ entries, rows, mode, nodes }: Footprint): boolean {
  return entries || rows || mode || nodes;
}
