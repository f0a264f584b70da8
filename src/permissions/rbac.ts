import type { RbacRule } from "../kinds/common/rights.ts";
import { sortedSet } from "../model/json.ts";

const RBAC = "rbac.authorization.k8s.io";

export interface RbacObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
  rules?: Omit<RbacRule, "namespace">[];
  roleRef?: { apiGroup: string; kind: string; name: string };
  subjects?: { apiGroup: string; kind: string; name: string }[];
}

/** A role for the cluster and one for each namespace, all bound to the group of the same name. */
export function rbacObjects(name: string, rules: RbacRule[]): RbacObject[] {
  const apiVersion = `${RBAC}/v1`;
  return sortedSet(rules.map(({ namespace = "" }) => namespace)).flatMap((scope) => {
    const kind = scope ? "Role" : "ClusterRole";
    const metadata = scope ? { name, namespace: scope } : { name };
    const own = rules.flatMap(({ namespace = "", ...rule }) => (namespace === scope ? [rule] : []));
    const roleRef = { apiGroup: RBAC, kind, name };
    const subjects = [{ apiGroup: RBAC, kind: "Group", name }];
    return [
      { apiVersion, kind, metadata, rules: own },
      { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects },
    ];
  });
}
