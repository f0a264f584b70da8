import { emrNamespaces } from "../model/config-parts.ts";
import type { ClusterConfig } from "../model/config.ts";
import { sortedSet } from "../model/json.ts";
import { EMR } from "../kinds/rbac/live.ts";
import { writtenServiceAccounts, type Footprint, touchesAccess } from "./footprint.ts";
import { when } from "./statement.ts";

const RBAC = "rbac.authorization.k8s.io";
const RBAC_KINDS = ["roles", "rolebindings"];

/** A policy rule, for one namespace or for the whole cluster. */
export interface Rule {
  namespace?: string;
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

export interface RbacObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
  rules?: Omit<Rule, "namespace">[];
  roleRef?: { apiGroup: string; kind: string; name: string };
  subjects?: { apiGroup: string; kind: string; name: string }[];
}

function core(verbs: string[], resource: string, resourceNames?: string[]): Rule {
  return { apiGroups: [""], resources: [resource], ...(resourceNames && { resourceNames }), verbs };
}

function onAwsAuth(...verbs: string[]): Rule {
  return { namespace: "kube-system", ...core(verbs, "configmaps", ["aws-auth"]) };
}

function onEmrObjects(...verbs: string[]): Rule {
  return { apiGroups: [RBAC], resources: RBAC_KINDS, resourceNames: [EMR], verbs };
}

export function readRules(footprint: Footprint, config: ClusterConfig, prune: boolean): Rule[] {
  const { accounts, addons, rows } = footprint;
  const access = touchesAccess(footprint);
  const emr = emrNamespaces(config).length > 0;
  return [
    ...when(
      accounts || addons || config.serviceAccounts !== undefined,
      core(["get", "list"], "serviceaccounts"),
    ),
    ...when(accounts || emr, core(["get"], "namespaces")),
    // To say which workloads need a restart.
    ...when(accounts, core(["list"], "pods")),
    ...when(access, core(["list"], "nodes")),
    ...when(access || config.mappings !== undefined, onAwsAuth("get")),
    ...when(emr || (prune && rows), onEmrObjects("get")),
    ...when(config.mappings !== undefined, { apiGroups: [RBAC], resources: RBAC_KINDS, verbs: ["list"] }),
  ];
}

/** Kubernetes cannot limit `create` to names. */
export function applyRules(footprint: Footprint, config: ClusterConfig, prune: boolean): Rule[] {
  const names = writtenServiceAccounts(config);
  const emr = emrNamespaces(config);
  return [
    ...when(names.length > 0 || emr.length > 0, core(["create"], "namespaces")),
    ...when(names.length > 0, core(["create"], "serviceaccounts")),
    ...when(
      footprint.accounts,
      prune ? core(["patch", "delete"], "serviceaccounts") : core(["patch"], "serviceaccounts", names),
    ),
    ...when(footprint.rows || footprint.nodes, ...writeAwsAuth()),
    ...when(prune && footprint.rows, onEmrObjects("delete")),
    ...emr.flatMap((namespace) => [
      { namespace, ...onEmrObjects("patch") },
      { namespace, apiGroups: [RBAC], resources: RBAC_KINDS, verbs: ["create"] },
      // Nobody may grant what they do not hold, unless they have these two.
      { namespace, apiGroups: [RBAC], resources: ["roles"], verbs: ["bind", "escalate"] },
    ]),
  ];
}

export function deleteRules(footprint: Footprint, config: ClusterConfig): Rule[] {
  return [
    ...when(footprint.accounts, core(["patch", "delete"], "serviceaccounts", writtenServiceAccounts(config))),
    ...when(footprint.rows, onAwsAuth("update")),
    ...emrNamespaces(config).map((namespace) => ({ namespace, ...onEmrObjects("delete") })),
  ];
}

/** For a cluster whose EMR namespaces no file names. */
export function readEmrObjects(): Rule[] {
  return [onEmrObjects("get"), { apiGroups: [RBAC], resources: RBAC_KINDS, verbs: ["list"] }];
}

export function writeAwsAuth(): Rule[] {
  return [onAwsAuth("update"), { namespace: "kube-system", ...core(["create"], "configmaps") }];
}

/** To tell which groups and usernames are admins. */
export const READ_CLUSTER_ROLE_BINDINGS: Rule = {
  apiGroups: [RBAC],
  resources: ["clusterrolebindings"],
  verbs: ["list"],
};

export function podIdentityMigrationRules(): Rule[] {
  return [core(["list"], "nodes"), core(["patch"], "serviceaccounts")];
}

/** A role for the cluster and one for each namespace, all bound to the group of the same name. */
export function rbacObjects(name: string, rules: Rule[]): RbacObject[] {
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
