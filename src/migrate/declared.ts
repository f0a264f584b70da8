import { type WorkloadKey, workloadKey } from "../model/address.ts";
import type { ClusterConfig, RoleChoice } from "../model/config.ts";

export interface DeclaredAssociation {
  key: WorkloadKey;
  role: RoleChoice;
  addon?: string;
}

/** The IRSA roles that a file gives, by ServiceAccount or by add-on. */
export function declaredIrsa({ serviceAccounts = [], addons = [] }: ClusterConfig): Map<string, RoleChoice> {
  return new Map([
    ...serviceAccounts.map(({ namespace, name, role }) => [workloadKey(namespace, name), role] as const),
    ...addons.flatMap(({ name, irsaRole }) => (irsaRole ? [[name.toLowerCase(), irsaRole] as const] : [])),
  ]);
}

export function declaredAssociations({ associations, addons = [] }: ClusterConfig): DeclaredAssociation[] {
  const lists = [{ name: undefined, associations }, ...addons];
  return lists.flatMap(({ name: addon, associations: listed = [] }) =>
    listed.map(({ namespace, name, role }) => ({
      key: workloadKey(namespace, name),
      role,
      addon: addon?.toLowerCase(),
    })),
  );
}
