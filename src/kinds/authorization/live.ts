import { textList } from "../../iam/canonical.ts";
import { workloadKey } from "../../model/address.ts";
import { unlessEmpty } from "../../model/fields.ts";
import type { JsonObject } from "../../model/json.ts";
import type { PolicyRule, RbacBinding, RbacSubject } from "../../model/rbac.ts";
import { defineFact, type Fact } from "../../model/snapshot.ts";

/* The cluster's RBAC, as first listed. */
export const clusterRoleBindingsFact: Fact<RbacBinding[]> = defineFact("ClusterRoleBindings");
export const roleBindingsFact: Fact<RbacBinding[]> = defineFact("RoleBindings");
/** Rules by name. Kubernetes fills in the rules of an aggregated ClusterRole. */
export const clusterRolesFact: Fact<Map<string, PolicyRule[]>> = defineFact("ClusterRoles");
/** Rules by `<namespace>/<name>`. */
export const rbacRolesFact: Fact<Map<string, PolicyRule[]>> = defineFact("Roles");

export const RBAC_FACTS: Fact[] = [
  clusterRoleBindingsFact,
  roleBindingsFact,
  clusterRolesFact,
  rbacRolesFact,
];

export function toPolicyRules(rules: JsonObject[]): PolicyRule[] {
  return rules
    .map((rule) => ({
      apiGroups: textList(rule.apiGroups),
      resources: textList(rule.resources),
      verbs: textList(rule.verbs),
      resourceNames: unlessEmpty(textList(rule.resourceNames)),
    }))
    .filter(({ resources }) => resources.length > 0);
}

/** In a RoleBinding, a ServiceAccount that names no namespace is of the binding's own. */
export function toRbacSubjects(subjects: JsonObject[], home: string = ""): RbacSubject[] {
  return subjects.map(({ kind, name, namespace }): RbacSubject => {
    const [text = ""] = textList(name);
    if (kind !== "ServiceAccount") return { kind: kind === "Group" ? "Group" : "User", name: text };
    return { kind, name: workloadKey(textList(namespace)[0] || home, text) };
  });
}

export const ALLOW_RBAC_READS =
  "Let the caller list Roles, ClusterRoles and their bindings, as `idrecon permissions -f FILE --for COMMAND` prints.";
