import { type WorkloadKey, workloadKey } from "./address.ts";
import type { ClusterConfig, RoleChoice } from "./config.ts";
import { memoizeFor } from "./memoize.ts";

export interface DeclaredAssociation {
  key: WorkloadKey;
  role: RoleChoice;
  addon?: string;
}

/** The IRSA roles that a file gives, by ServiceAccount or by add-on. */
export function declaredIrsa(config: ClusterConfig): Map<string, RoleChoice> {
  return declaredIn(config).irsa;
}

export function declaredAssociations(config: ClusterConfig): Map<WorkloadKey, DeclaredAssociation> {
  return declaredIn(config).associations;
}

/** Memoized, as they are asked for once for each workload. */
const declaredIn = memoizeFor((config: ClusterConfig) => ({
  irsa: irsaRoles(config),
  associations: new Map(associationsIn(config).map((item) => [item.key, item])),
}));

function irsaRoles({ serviceAccounts = [], addons = [] }: ClusterConfig): Map<string, RoleChoice> {
  return new Map([
    ...serviceAccounts.map(({ namespace, name, role }) => [workloadKey(namespace, name), role] as const),
    ...addons.flatMap(({ name, irsaRole }) => (irsaRole ? [[name.toLowerCase(), irsaRole] as const] : [])),
  ]);
}

function associationsIn({ associations, addons = [] }: ClusterConfig): DeclaredAssociation[] {
  const lists = [{ name: undefined, associations }, ...addons];
  return lists.flatMap(({ name: addon, associations: listed = [] }) =>
    listed.map(({ namespace, name, role }) => ({
      key: workloadKey(namespace, name),
      role,
      addon: addon?.toLowerCase(),
    })),
  );
}
