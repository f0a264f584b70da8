import type { JsonObject } from "../../model/json.ts";
import type { KubeObject } from "../../model/kube-object.ts";
import type { PolicyRule, RbacBinding, RbacRoleRef } from "../../model/rbac.ts";
import { reader, type Reader } from "../../observer/observer.ts";
import type { Cloud } from "../cloud.ts";
import {
  clusterRoleBindingsFact,
  clusterRolesFact,
  rbacRolesFact,
  roleBindingsFact,
  toPolicyRules,
  toRbacSubjects,
} from "./live.ts";

const API = "/apis/rbac.authorization.k8s.io/v1";

interface BindingObject extends KubeObject {
  roleRef: RbacRoleRef;
  subjects?: JsonObject[] | null;
}

interface RoleObject extends KubeObject {
  rules?: JsonObject[] | null;
}

export function authorizationReaders({ kube }: Cloud): Reader[] {
  return [
    reader(clusterRoleBindingsFact, () => kube.list(`${API}/clusterrolebindings`, toBinding)),
    reader(roleBindingsFact, () => kube.list(`${API}/rolebindings`, toBinding)),
    reader(clusterRolesFact, async () => new Map(await kube.list(`${API}/clusterroles`, toRules))),
    reader(rbacRolesFact, async () => new Map(await kube.list(`${API}/roles`, toRules))),
  ];
}

function toBinding({ metadata: { name, namespace }, roleRef, subjects }: BindingObject): RbacBinding {
  return {
    name,
    namespace: namespace || undefined,
    role: { kind: roleRef.kind, name: roleRef.name },
    subjects: toRbacSubjects(subjects ?? [], namespace),
  };
}

function toRules({ metadata: { name, namespace }, rules }: RoleObject): [string, PolicyRule[]] {
  return [namespace ? `${namespace}/${name}` : name, toPolicyRules(rules ?? [])];
}
