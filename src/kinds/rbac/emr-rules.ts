import type { JsonObject } from "../../model/json.ts";
import { textList } from "../../iam/canonical.ts";

const MANAGE = ["get", "list", "watch", "describe", "create", "edit", "delete", "annotate", "patch", "label"];
const MANAGE_MANY = [...MANAGE, "deletecollection"];

function rule(apiGroups: string[], resources: string[], verbs: string[]): JsonObject {
  return { apiGroups, resources, verbs };
}

/** What EMR on EKS needs in a namespace, as eksctl grants it. */
const EMR_RULES: JsonObject[] = [
  rule([""], ["namespaces"], ["get"]),
  rule([""], ["serviceaccounts", "services", "configmaps", "events", "pods", "pods/log"], MANAGE_MANY),
  rule([""], ["secrets"], ["create", "patch", "delete", "watch"]),
  rule(["apps"], ["statefulsets", "deployments"], MANAGE),
  rule(["batch"], ["jobs"], MANAGE),
  rule(["extensions", "networking.k8s.io"], ["ingresses"], MANAGE),
  rule(["rbac.authorization.k8s.io"], ["roles", "rolebindings"], MANAGE_MANY),
  rule([""], ["persistentvolumeclaims"], ["create", "list", "delete", "deletecollection"]),
  rule(["scheduling.volcano.sh"], ["podgroups"], ["get", "list", "watch", "create", "delete", "update"]),
];

/** The rules of which the live ones, however they are grouped, leave something out. */
export function missingRules(live: JsonObject[]): JsonObject[] {
  const unrestricted = live.filter((item) => textList(item.resourceNames).length === 0);
  const allows = (group: string, resource: string, verb: string): boolean =>
    unrestricted.some(
      (item) => has(item, "apiGroups", group) && has(item, "resources", resource) && has(item, "verbs", verb),
    );
  return EMR_RULES.filter(({ apiGroups, resources, verbs }) =>
    textList(apiGroups).some((group) =>
      textList(resources).some((resource) => textList(verbs).some((verb) => !allows(group, resource, verb))),
    ),
  );
}

function has(item: JsonObject, list: string, value: string): boolean {
  return textList(item[list]).some((candidate) => candidate === value || candidate === "*");
}
