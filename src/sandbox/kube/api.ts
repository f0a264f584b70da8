import { ApiError } from "../core/errors.ts";
import type { Params } from "../core/params.ts";
import type { Cluster, Document, KubeObject } from "../core/state.ts";
import { canonical, fieldAt, isDnsLabel, isDnsSubdomain, isDocument } from "../core/values.ts";
import type { World } from "../core/world.ts";
import type { KubeAction } from "./access.ts";
import { parseSelector } from "./selectors.ts";
import { findObject, listObjects, mergeObject, putObject, RESOURCE_TYPES, removeObject } from "./store.ts";

export interface KubeRequest extends KubeAction {
  world: World;
  cluster: Cluster;
  query: Params;
  body: Document;
}

const LABEL_VALUE = /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/;
const QUALIFIED_NAME = /^([a-z0-9][a-z0-9.-]{0,252}\/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

export function badRequest(message: string): ApiError {
  return new ApiError(400, "BadRequest", message);
}

function existing({ cluster, resource, namespace, name }: KubeRequest): KubeObject {
  const object = findObject(cluster, resource, namespace, name);
  if (!object) throw new ApiError(404, "NotFound", `${resource} "${name}" not found`);
  return object;
}

function isValidName(resource: string, name: string): boolean {
  if (resource === "namespaces") return isDnsLabel(name);
  return resource.includes("role") ? /^[^/%]+$/.test(name) : isDnsSubdomain(name);
}

function invalid({ resource }: KubeRequest, name: string, detail: string): ApiError {
  return new ApiError(
    422,
    "Invalid",
    `${RESOURCE_TYPES.get(resource)?.kind} "${name}" is invalid: ${detail}`,
  );
}

function checkedObject(request: KubeRequest, body: Document): KubeObject {
  const { metadata } = body;
  if (!isDocument(metadata) || typeof metadata.name !== "string")
    throw invalid(request, "", "metadata.name: Required value");
  const { name } = metadata;
  if (request.name && request.name !== name)
    throw badRequest("the name of the object does not match the name on the URL");
  if (metadata.namespace && metadata.namespace !== request.namespace) {
    throw badRequest("the namespace of the provided object does not match the namespace sent on the request");
  }
  if (!isValidName(request.resource, name))
    throw invalid(request, name, `metadata.name: Invalid value: "${name}"`);
  for (const field of ["labels", "annotations"]) {
    const map = metadata[field] ?? {};
    if (!isDocument(map)) throw badRequest(`metadata.${field} must be a map`);
    for (const [key, value] of Object.entries(map)) {
      if (typeof value !== "string") throw badRequest(`metadata.${field} must hold only strings`);
      if (!QUALIFIED_NAME.test(key))
        throw invalid(request, name, `metadata.${field}: Invalid value: "${key}"`);
      if (field === "labels" && !LABEL_VALUE.test(value)) {
        throw invalid(request, name, `metadata.labels: Invalid value: "${value}"`);
      }
    }
  }
  return { ...body, metadata: { ...metadata, name, namespace: request.namespace || undefined } };
}

function checkPreconditions({ resource, name }: KubeRequest, current: KubeObject, expected: unknown): void {
  for (const field of ["uid", "resourceVersion"]) {
    const value = fieldAt(expected, field);
    if (!value || value === current.metadata[field]) continue;
    throw new ApiError(
      409,
      "Conflict",
      `Operation cannot be fulfilled on ${resource} "${name}": the object has been modified; please apply your changes to the latest version and try again`,
    );
  }
}

function hasFinalizers({ metadata: { finalizers } }: KubeObject): boolean {
  return Array.isArray(finalizers) && finalizers.length > 0;
}

function replace(request: KubeRequest, current: KubeObject, body: Document): KubeObject {
  const next = checkedObject(request, body);
  checkPreconditions(request, current, next.metadata);
  if (canonical(next.roleRef) !== canonical(current.roleRef)) {
    throw invalid(request, request.name, "roleRef: Invalid value: cannot change roleRef");
  }
  if (current.immutable && canonical([next.data, next.immutable]) !== canonical([current.data, true])) {
    throw invalid(request, request.name, "data: Forbidden: field is immutable when `immutable` is set");
  }
  if (current.metadata.deletionTimestamp && !hasFinalizers(next)) {
    removeObject(request.cluster, request.resource, request.namespace, request.name);
    return next;
  }
  return canonical(next) === canonical(current)
    ? current
    : putObject(request.cluster, request.resource, next);
}

function list({ world, cluster, resource, namespace, query }: KubeRequest): Document {
  const byLabels = parseSelector(query.optionalText("labelSelector"));
  const byFields = parseSelector(query.optionalText("fieldSelector"));
  const matching = () =>
    listObjects(cluster, resource, namespace).filter(
      (object) =>
        byLabels((key) => object.metadata.labels?.[key]) && byFields((path) => fieldAt(object, path) ?? ""),
    );
  // Kubernetes pages only for a client that gives a limit.
  const asked = query.integer("limit", 0, Number.MAX_SAFE_INTEGER);
  const limit = asked ? Math.min(asked, world.settings.pageSize) : Number.POSITIVE_INFINITY;
  const expired = (message: string) => new ApiError(410, "Expired", message);
  const page = world.pager.page(
    { scope: resource, token: query.optionalText("continue"), limit, invalid: expired },
    matching,
  );
  const type = RESOURCE_TYPES.get(resource);
  return {
    kind: `${type?.kind}List`,
    apiVersion: type?.apiVersion,
    metadata: { resourceVersion: String(cluster.resourceVersion), continue: page.next },
    items: page.items.map((object) => ({ ...object, kind: undefined, apiVersion: undefined })),
  };
}

function create(request: KubeRequest): Document {
  const { cluster, resource, namespace } = request;
  const object = checkedObject(request, request.body);
  if (namespace) existing({ ...request, resource: "namespaces", namespace: "", name: namespace });
  if (findObject(cluster, resource, namespace, object.metadata.name)) {
    throw new ApiError(409, "AlreadyExists", `${resource} "${object.metadata.name}" already exists`);
  }
  return putObject(cluster, resource, object);
}

export const KUBE_VERBS: Record<string, (request: KubeRequest) => Document> = {
  get: existing,
  list,
  create,
  update: (request) => replace(request, existing(request), request.body),
  patch(request) {
    const current = existing(request);
    return replace(request, current, mergeObject(current, request.body));
  },
  delete(request) {
    const current = existing(request);
    checkPreconditions(request, current, request.body.preconditions);
    if (hasFinalizers(current)) {
      const metadata = { deletionTimestamp: new Date().toISOString(), ...current.metadata };
      return putObject(request.cluster, request.resource, { ...current, metadata });
    }
    removeObject(request.cluster, request.resource, request.namespace, request.name);
    return current;
  },
};
