import type { KubeObject } from "../../model/kube-object.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import type { Cloud } from "../cloud.ts";
import { clusterRoleBindingsFact, type LiveBinding } from "./live.ts";

interface ClusterRoleBinding extends KubeObject {
  roleRef?: { name?: string };
  subjects?: { kind: string; name: string }[] | null;
}

export function clusterRoleBindingReaders({ kube }: Cloud): Reader[] {
  const path = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
  return [reader(clusterRoleBindingsFact, () => kube.list(path, toBinding))];
}

function toBinding({ metadata, roleRef, subjects }: ClusterRoleBinding): LiveBinding {
  const named = (kind: string): string[] =>
    (subjects ?? []).filter((subject) => subject.kind === kind).map(({ name }) => name);
  return {
    name: metadata.name,
    clusterRole: roleRef?.name ?? "",
    groups: named("Group"),
    users: named("User"),
  };
}
