import { ApiError } from "../core/errors.ts";
import { Params } from "../core/params.ts";
import type { Cluster, Document } from "../core/state.ts";
import { parseDocument } from "../core/values.ts";
import type { World } from "../core/world.ts";
import { clusterKey } from "../eks/common.ts";
import { callerOf, DEFAULT_CREDENTIALS } from "../iam/sts.ts";
import { type Access, accessOf, allows, type KubeAction } from "../kube/access.ts";
import { badRequest, KUBE_VERBS } from "../kube/api.ts";
import { RESOURCE_TYPES } from "../kube/store.ts";
import { accessKeyInToken, isSignedFor } from "../kube/token.ts";
import { decodeSegment, type Exchange, type HttpRequest, jsonReply, queryFields } from "./exchange.ts";

const PATH =
  /^\/kubernetes\/([^/]+)\/([^/]+)\/(?:api\/(v1)|apis\/([^/]+\/v1))\/(?:namespaces\/([^/]+)\/)?([a-z]+)(?:\/([^/]+))?$/;
const VERBS_ON_ONE: Record<string, string> = { GET: "get", PUT: "update", PATCH: "patch", DELETE: "delete" };
const VERBS_ON_MANY: Record<string, string> = { GET: "list", POST: "create" };

function isModelled({ verb, resource, namespace }: KubeAction, apiVersion: string): boolean {
  const type = RESOURCE_TYPES.get(resource);
  if (type?.apiVersion !== apiVersion) return false;
  return type.namespaced ? namespace !== "" || verb === "list" : namespace === "";
}

function forbidden(username: string | undefined, { verb, resource, namespace }: KubeAction): ApiError {
  const scope = namespace ? `in the namespace "${namespace}"` : "at the cluster scope";
  return new ApiError(
    403,
    "Forbidden",
    `${resource} is forbidden: User "${username}" cannot ${verb} resource "${resource}" ${scope}`,
  );
}

function isAllowed(world: World, cluster: Cluster, access: Access, action: KubeAction): boolean {
  const { verb, resource, name } = action;
  // RBAC counts a namespace as being inside itself.
  const scoped = resource === "namespaces" ? { ...action, namespace: name } : action;
  return !world.denies(`kubernetes:${verb}:${resource}`) && allows(cluster, access, scoped);
}

function reviewedAction(review: Document): KubeAction {
  const asked = new Params(review, badRequest).child("spec")?.child("resourceAttributes");
  if (!asked) throw badRequest("The idrecon sandbox reviews only resourceAttributes.");
  const text = (field: string): string => asked.optionalText(field) ?? "";
  return { verb: text("verb"), resource: text("resource"), namespace: text("namespace"), name: text("name") };
}

export function kubernetesExchange(world: World, request: HttpRequest): Exchange {
  const segments = (PATH.exec(request.path) ?? []).map((segment) => decodeSegment(segment ?? ""));
  const [, region = "", clusterName = "", core = "", group = "", namespace = "", resource = "", name = ""] =
    segments;
  const verb = (name ? VERBS_ON_ONE : VERBS_ON_MANY)[request.method] ?? "unknown";
  const action = { verb, resource, namespace, name };
  const accessKeyId = accessKeyInToken(request.headers.authorization, world.settings.tokenLifetimeMs);
  const caller = accessKeyId === undefined ? "" : callerOf(world, accessKeyId).principalArn;
  const query = queryFields(request.query);
  const body = request.body ? parseDocument(request.body) : {};
  const permission = `kubernetes:${verb}:${resource}`;
  const isReview =
    verb === "create" && resource === "selfsubjectaccessreviews" && group === "authorization.k8s.io/v1";

  return {
    call: {
      service: "kubernetes",
      operation: `${verb} ${resource}`,
      action: permission,
      isWrite: request.method !== "GET" && !isReview,
      region,
      caller,
      accessKeyId: accessKeyId ?? "",
      params: { ...query, cluster: clusterName, namespace, name, body },
    },
    run() {
      const handler = KUBE_VERBS[verb];
      if (!handler || !(isReview || isModelled(action, core || group))) {
        throw badRequest(`The idrecon sandbox does not model ${request.method} ${request.path}.`);
      }
      const cluster = world.state.clusters.get(clusterKey({ region, name: clusterName }));
      const access = cluster && caller ? accessOf(world, cluster, caller) : undefined;
      if (!cluster || !access || access.via === "none")
        throw new ApiError(401, "Unauthorized", "Unauthorized");
      const { outpostClusterId: id } = cluster;
      if (id && !isSignedFor(request.headers.authorization ?? "", id, DEFAULT_CREDENTIALS.secretAccessKey))
        throw new ApiError(401, "Unauthorized", "Unauthorized");
      // Whoever gets in may ask about their own rights.
      if (isReview ? world.denies(permission) : !isAllowed(world, cluster, access, action))
        throw forbidden(access.username, action);
      if (isReview) {
        const allowed = isAllowed(world, cluster, access, reviewedAction(body ?? {}));
        return jsonReply(201, { ...body, status: { allowed } });
      }
      if (verb === "patch" && !request.headers["content-type"]?.includes("merge-patch+json")) {
        throw new ApiError(415, "UnsupportedMediaType", "The idrecon sandbox accepts only merge patches.");
      }
      if (!body) throw badRequest("The request body is not a JSON object.");
      const result = handler({ ...action, world, cluster, body, query: new Params(query, badRequest) });
      return jsonReply(verb === "create" ? 201 : 200, result);
    },
    fail({ status, code, message }) {
      const details = { name: name || undefined, kind: resource };
      const failure = {
        kind: "Status",
        apiVersion: "v1",
        metadata: {},
        status: "Failure",
        message,
        reason: code,
      };
      return jsonReply(
        status,
        { ...failure, details, code: status },
        status === 429 ? { "retry-after": "1" } : {},
      );
    },
  };
}
