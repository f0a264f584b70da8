import { randomUUID } from "node:crypto";
import type { Cluster, KubeObject } from "../core/state.ts";
import { isDocument } from "../core/values.ts";

export const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";

const RBAC = "rbac.authorization.k8s.io/v1";

export interface ResourceType {
  kind: string;
  apiVersion: string;
  namespaced: boolean;
}

export const RESOURCE_TYPES: ReadonlyMap<string, ResourceType> = new Map([
  ["namespaces", { kind: "Namespace", apiVersion: "v1", namespaced: false }],
  ["nodes", { kind: "Node", apiVersion: "v1", namespaced: false }],
  ["serviceaccounts", { kind: "ServiceAccount", apiVersion: "v1", namespaced: true }],
  ["configmaps", { kind: "ConfigMap", apiVersion: "v1", namespaced: true }],
  ["pods", { kind: "Pod", apiVersion: "v1", namespaced: true }],
  ["roles", { kind: "Role", apiVersion: RBAC, namespaced: true }],
  ["rolebindings", { kind: "RoleBinding", apiVersion: RBAC, namespaced: true }],
  ["clusterroles", { kind: "ClusterRole", apiVersion: RBAC, namespaced: false }],
  ["clusterrolebindings", { kind: "ClusterRoleBinding", apiVersion: RBAC, namespaced: false }],
]);

export function findObject(
  cluster: Cluster,
  resource: string,
  namespace: string,
  name: string,
): KubeObject | undefined {
  return cluster.objects.get(resource)?.get(namespace)?.get(name);
}

/** The objects of one namespace, or of all when it is "". */
export function listObjects(cluster: Cluster, resource: string, namespace = ""): KubeObject[] {
  const byNamespace = cluster.objects.get(resource);
  if (namespace) return [...(byNamespace?.get(namespace)?.values() ?? [])];
  return [...(byNamespace?.values() ?? [])].flatMap((byName) => [...byName.values()]);
}

export function removeObject(cluster: Cluster, resource: string, namespace: string, name: string): void {
  cluster.objects.get(resource)?.get(namespace)?.delete(name);
  if (resource !== "namespaces") return;
  for (const byNamespace of cluster.objects.values()) byNamespace.delete(name);
}

function childMap<T>(parent: Map<string, Map<string, T>>, key: string): Map<string, T> {
  const child = parent.get(key) ?? new Map<string, T>();
  parent.set(key, child);
  return child;
}

/** Kubernetes leaves out an empty map. */
function unlessEmpty<T extends object>(map: T | undefined): T | undefined {
  return map && Object.keys(map).length > 0 ? map : undefined;
}

/** Stores a new version of an object, making its namespace if need be. Stored objects are never changed in place. */
export function putObject(cluster: Cluster, resource: string, object: KubeObject): KubeObject {
  const { namespace = "", name } = object.metadata;
  if (namespace && !findObject(cluster, "namespaces", "", namespace)) {
    putObject(cluster, "namespaces", { metadata: { name: namespace } });
  }
  const type = RESOURCE_TYPES.get(resource);
  const before = findObject(cluster, resource, namespace, name)?.metadata;
  const now = new Date().toISOString().replace(/\.\d+/, "");
  cluster.resourceVersion += 1;
  const stored = {
    apiVersion: type?.apiVersion,
    kind: type?.kind,
    ...(resource === "namespaces" && { status: { phase: "Active" } }),
    ...object,
    metadata: {
      ...object.metadata,
      labels: unlessEmpty(object.metadata.labels),
      annotations: unlessEmpty(object.metadata.annotations),
      uid: before?.uid ?? randomUUID(),
      creationTimestamp: before?.creationTimestamp ?? object.metadata.creationTimestamp ?? now,
      resourceVersion: String(cluster.resourceVersion),
    },
  };
  childMap(childMap(cluster.objects, resource), namespace).set(name, stored);
  return stored;
}

function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isDocument(patch)) return patch;
  const merged = new Map(Object.entries(isDocument(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** JSON merge patch, RFC 7386. */
export function mergeObject(object: KubeObject, patch: object): KubeObject {
  return mergePatch(object, patch) as KubeObject;
}
