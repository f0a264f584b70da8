import { MASTERS_GROUP } from "./access.ts";
import type { GrantSource, KubernetesGrant } from "./grant.ts";
import { groupBy } from "./group.ts";
import { sortedSet, stableJson } from "./json.ts";
import type { RbacSubject } from "./rbac.ts";
import { someOf } from "./words.ts";

export function sourceText(source: GrantSource): string {
  switch (source.type) {
    case "sign-in":
      return "sign-in";
    case "unread-row":
      return "whatever aws-auth gives it";
    case "node":
      return `the right to join as a node (${source.nodeType})`;
    case "masters":
      return `the group ${MASTERS_GROUP}`;
    case "access-policy":
      return source.name;
    case "identity":
      return identityText(source.as);
    case "binding":
      return `the ${source.role.kind} ${source.role.name}`;
  }
}

export function identityText({ kind, name }: RbacSubject): string {
  const nouns = { User: "username", Group: "group", ServiceAccount: "ServiceAccount" };
  return `the ${nouns[kind]} ${name}`;
}

/** One phrase for grants that differ only in their namespace. */
export function grantText([grant, ...others]: [KubernetesGrant, ...KubernetesGrant[]]): string {
  const { source, namespace, bySessionName } = grant;
  if (source.type === "masters" && bySessionName) return `${sourceText(source)}, by naming its session so`;
  if (source.type !== "access-policy" && source.type !== "binding") return sourceText(source);
  const namespaces = sortedSet([grant, ...others].flatMap((item) => item.namespace ?? []));
  const scope = namespace === undefined ? "cluster-wide" : `in ${someOf(namespaces)}`;
  if (source.type === "access-policy") return `${source.name} ${scope}`;
  const binding = `the ${namespace === undefined ? "ClusterRoleBinding" : "RoleBinding"} ${source.name}`;
  return `${sourceText(source)} ${scope}, by ${binding} to ${identityText(source.as)}`;
}

export function grantTexts(grants: KubernetesGrant[]): string[] {
  const bySource = groupBy(grants, ({ source, namespace }) => stableJson([source, namespace === undefined]));
  return [...bySource.values()].map(grantText);
}
