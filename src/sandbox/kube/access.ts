import type { Cluster, Grant, KubeObject } from "../core/state.ts";
import * as values from "../core/values.ts";
import type { World } from "../core/world.ts";
import { CLUSTER_ADMIN } from "../eks/access-policies.ts";
import { findPrincipal } from "../iam/roles.ts";
import { readAwsAuth } from "./aws-auth.ts";
import { findObject, listObjects } from "./store.ts";

/** What a principal is once inside a cluster. Templates in the username are not expanded. */
export interface Access {
  via: "entry" | "aws-auth" | "account" | "creator" | "none";
  username?: string;
  groups: string[];
  policies: Grant[];
  admin: boolean;
}

export interface KubeAction {
  verb: string;
  resource: string;
  /** "" for cluster scope and for all namespaces. */
  namespace: string;
  name: string;
}

type Mapping = Omit<Access, "admin">;

const NOBODY: Mapping = { via: "none", groups: [], policies: [] };

function byEntry(world: World, cluster: Cluster, arn: string): Mapping | undefined {
  const entry = cluster.entries.get(values.principalKey(arn));
  // An entry is bound to an id, so it does not serve a principal that was deleted and made again.
  if (!entry || entry.principalId !== findPrincipal(world, arn)?.id) return undefined;
  return { via: "entry", username: entry.username, groups: entry.groups, policies: entry.policies };
}

function byCreation(cluster: Cluster, arn: string): Mapping | undefined {
  if (!cluster.creatorArn || values.principalKey(cluster.creatorArn) !== values.principalKey(arn))
    return undefined;
  return { via: "creator", username: "kubernetes-admin", groups: ["system:masters"], policies: [] };
}

function byAwsAuth(cluster: Cluster, arn: string): Mapping | undefined {
  const { mapRoles, mapUsers, mapAccounts } = readAwsAuth(cluster);
  const principal = values.parsePrincipal(arn);
  // The caller loses its role path and rows keep theirs, so a row with a path matches nobody.
  const caller = values.withoutRolePath(arn).toLowerCase();
  const asRole =
    principal?.type === "role"
      ? mapRoles.findLast(({ rolearn }) => rolearn?.toLowerCase() === caller)
      : undefined;
  const row = asRole ?? mapUsers.findLast(({ userarn }) => userarn?.toLowerCase() === caller);
  if (row) return { via: "aws-auth", username: row.username, groups: row.groups ?? [], policies: [] };
  if (principal && mapAccounts.includes(principal.account))
    return { ...NOBODY, via: "account", username: arn };
  return undefined;
}

function boundRoles(
  cluster: Cluster,
  mapping: Mapping,
  namespace: string,
): { kind: unknown; name: string }[] {
  const groups = [...mapping.groups, "system:authenticated"];
  const isSubject = (subject: unknown) => {
    const name = String(values.fieldAt(subject, "name"));
    return values.fieldAt(subject, "kind") === "Group" ? groups.includes(name) : name === mapping.username;
  };
  const local = namespace ? listObjects(cluster, "rolebindings", namespace) : [];
  return [...listObjects(cluster, "clusterrolebindings"), ...local]
    .filter((binding) => values.asList(binding.subjects).some(isSubject))
    .map(({ roleRef }) => ({
      kind: values.fieldAt(roleRef, "kind"),
      name: String(values.fieldAt(roleRef, "name")),
    }));
}

export function accessOf(world: World, cluster: Cluster, arn: string): Access {
  const first = cluster.mode === "CONFIG_MAP" ? byCreation(cluster, arn) : byEntry(world, cluster, arn);
  const mapping = first ?? (cluster.mode === "API" ? undefined : byAwsAuth(cluster, arn));
  if (!mapping) return { ...NOBODY, admin: false };
  const admin =
    mapping.groups.includes("system:masters") ||
    mapping.policies.some(
      (grant) => values.lastSegment(grant.policyArn) === CLUSTER_ADMIN && !grant.namespaces,
    ) ||
    boundRoles(cluster, mapping, "").some(({ name }) => name === "cluster-admin");
  return { ...mapping, admin };
}

const WORKLOAD_RESOURCES = ["serviceaccounts", "configmaps", "pods"];

function policyAllows({ policyArn, namespaces }: Grant, { verb, resource, namespace }: KubeAction): boolean {
  if (namespaces && !(namespace && namespaces.some((glob) => values.matchesGlob(glob, namespace))))
    return false;
  const reads = verb === "get" || verb === "list";
  const edits = WORKLOAD_RESOURCES.includes(resource) || (reads && resource === "namespaces");
  switch (values.lastSegment(policyArn)) {
    case CLUSTER_ADMIN:
      return true;
    case "AmazonEKSAdminPolicy":
      return edits || resource === "roles" || resource === "rolebindings";
    case "AmazonEKSEditPolicy":
      return edits;
    case "AmazonEKSViewPolicy":
      return reads && edits;
    case "AmazonEKSAdminViewPolicy":
      return reads;
    default:
      return false;
  }
}

function rulesAllow(role: KubeObject | undefined, action: KubeAction): boolean {
  return values.asList(role?.rules).some((rule) => {
    const listed = (field: string) => values.asList(values.fieldAt(rule, field));
    const covers = (field: string, value: string) =>
      listed(field).some((item) => item === "*" || item === value);
    const coversName = listed("resourceNames").length === 0 || listed("resourceNames").includes(action.name);
    return covers("verbs", action.verb) && covers("resources", action.resource) && coversName;
  });
}

export function allows(cluster: Cluster, access: Access, action: KubeAction): boolean {
  if (access.admin || access.policies.some((grant) => policyAllows(grant, action))) return true;
  return boundRoles(cluster, access, action.namespace).some(({ kind, name }) => {
    if (kind === "Role") return rulesAllow(findObject(cluster, "roles", action.namespace, name), action);
    return name === "cluster-admin" || rulesAllow(findObject(cluster, "clusterroles", "", name), action);
  });
}
