import { grantText } from "../model/grant-text.ts";
import type { GrantChange, KubernetesGrant } from "../model/grant.ts";
import { groupBy } from "../model/group.ts";
import { sortedSet, stableJson } from "../model/json.ts";
import type { PolicyRule } from "../model/rbac.ts";
import { someOf } from "../model/words.ts";

type KubernetesChange = GrantChange<KubernetesGrant>;

/**
 * One subject's gains, or its losses, in words that read after "gains" and after "loses". `kept` is what it holds
 * on the other side.
 */
export function describeKubernetesGrants(
  changes: KubernetesChange[],
  kept: KubernetesGrant[],
): { what: string; changes: KubernetesChange[] }[] {
  const alike = groupBy(worthSaying(changes), ({ grant, abilities }) =>
    stableJson([grant.source, grant.namespace === undefined, abilities]),
  );
  return [...alike.values()].map((group) => {
    const [first, ...others] = group;
    const text = grantText([first.grant, ...others.map(({ grant }) => grant)]);
    return { what: text + exceptionText(first, kept) + detailText(first), changes: group };
  });
}

/** Leaves out what another change already says. */
function worthSaying(changes: KubernetesChange[]): KubernetesChange[] {
  const admin = changes.filter(({ risks }) => risks.includes("cluster-admin"));
  if (admin.length > 0) return admin;
  const hasBindings = changes.some(({ grant }) => grant.source.type === "binding");
  const specific = changes.filter(({ grant: { source } }) =>
    source.type === "identity" ? !(source.bound && hasBindings) : source.type !== "sign-in",
  );
  return specific.length > 0 ? specific : changes;
}

function exceptionText({ grant, direction }: KubernetesChange, kept: KubernetesGrant[]): string {
  if (direction === "gains" || grant.namespace !== undefined) return "";
  const same = kept.filter(({ source }) => stableJson(source) === stableJson(grant.source));
  const namespaces = sortedSet(same.flatMap(({ namespace }) => namespace ?? []));
  return namespaces.length > 0 ? `, except in ${someOf(namespaces)}` : "";
}

function detailText({ grant, abilities }: KubernetesChange): string {
  const { source, unknown, rules } = grant;
  if (unknown !== undefined) return ` (unknown: ${unknown.replace(/\.$/, "")})`;
  if (abilities.includes("do anything")) return " (can do anything)";
  if (abilities.length > 0) return ` (can ${abilities.join(", ")})`;
  if (source.type === "identity" && !source.bound) return " (nothing is bound to it yet)";
  return source.type === "binding" && rules?.length ? ` (can ${rulesText(rules)})` : "";
}

function rulesText(rules: PolicyRule[]): string {
  const verbs = sortedSet(rules.flatMap((rule) => rule.verbs));
  const targets = sortedSet(rules.flatMap((rule) => rule.resources));
  return `${someOf(verbs)} on ${someOf(targets)}`;
}
