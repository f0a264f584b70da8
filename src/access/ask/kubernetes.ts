/* Whether a grant answers a question about Kubernetes, and by which steps. */
import { MASTERS_GROUP } from "../../model/access.ts";
import { identityText, sourceText } from "../../model/grant-text.ts";
import { matchesGlob } from "../../model/glob.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import { sortedSet } from "../../model/json.ts";
import type { PolicyRule, RbacBinding } from "../../model/rbac.ts";
import { someOf } from "../../model/words.ts";
import { UNLISTED_NAME } from "../kubernetes/access-policies.ts";
import { rulesOf } from "../kubernetes/grants.ts";
import { NODE_RULES } from "../kubernetes/node-rules.ts";
import { isBuiltInGroup } from "../kubernetes/resources.ts";
import { allows, allowsSome } from "../kubernetes/rules.ts";
import { type AccessPath, joinDoubts } from "./answer.ts";
import { type Holder, keyOfUsername } from "./holders.ts";
import type { KubernetesQuestion } from "./question.ts";

/** A grant allows a request, or may. */
export interface GrantMatch {
  rule?: PolicyRule;
  doubt?: string;
}

/** Kubernetes knows no object's name when it authorizes these. */
function isNameless({ verb, resource }: KubernetesQuestion): boolean {
  return verb === "deletecollection" || (verb === "create" && !resource.includes("/"));
}

function matchRules(rules: PolicyRule[], question: KubernetesQuestion): GrantMatch | undefined {
  // Only a rule for every group is certain to hold for a group that is not known.
  const request = { ...question, group: question.group ?? "*" };
  const certain = rules.find((rule) => allows(rule, request));
  if (certain) return { rule: certain };

  const fitting = rules.filter((rule) =>
    allowsSome(rule, { ...request, group: question.group ?? rule.apiGroups[0] ?? "" }),
  );
  const ofGroup = fitting.find((rule) => allows({ ...rule, apiGroups: ["*"] }, request));
  if (ofGroup) {
    const groups = ofGroup.apiGroups.filter(Boolean);
    return groups.length > 0 ? { rule: ofGroup, doubt: `only if its group is ${someOf(groups)}` } : undefined;
  }
  const names = sortedSet(fitting.flatMap(({ resourceNames = [] }) => resourceNames));
  if (names.includes(UNLISTED_NAME))
    return { rule: fitting[0], doubt: "only on some objects, which AWS does not name" };
  if (names.length === 0 || question.name !== undefined || isNameless(question)) return undefined;
  return { rule: fitting[0], doubt: `only on the objects named ${someOf(names)}` };
}

export function matchGrant(grant: KubernetesGrant, question: KubernetesQuestion): GrantMatch | undefined {
  const { namespace: scope, source, unknown } = grant;
  const { namespace, namespaced } = question;
  if (scope !== undefined && !(namespaced && matchesGlob(scope, namespace ?? scope))) return undefined;

  const isNode = source.type === "node";
  const match = unknown
    ? { doubt: unknownText(grant) }
    : matchRules(isNode ? NODE_RULES : rulesOf(grant), question);
  if (!match) return undefined;
  const isPartial = scope !== undefined && scope !== "*" && namespace === undefined;
  const doubt = joinDoubts(
    match.doubt,
    isNode ? "only on objects of its own node and of the pods there" : undefined,
    isPartial ? `only in ${scope}` : undefined,
  );
  return { rule: match.rule, doubt };
}

function unknownText({ source, unknown }: KubernetesGrant): string | undefined {
  return source.type === "access-policy" ? `AWS has not published the rules of ${source.name}` : unknown;
}

export function grantSteps({ source, namespace }: KubernetesGrant): string[] {
  const scope = namespace === undefined ? "cluster-wide" : `in ${namespace}`;
  if (source.type === "access-policy") return [`${source.name} ${scope}`];
  return source.type === "binding" ? rbacSteps({ ...source, namespace }) : [sourceText(source)];
}

export function rbacSteps({ name, namespace, role }: Omit<RbacBinding, "subjects">): string[] {
  const binding = namespace === undefined ? `ClusterRoleBinding ${name}` : `RoleBinding ${namespace}/${name}`;
  return [`the ${binding}`, `the ${role.kind} ${role.name}`];
}

/** The held policies that people expect to cover a custom resource, as Kubernetes' roles of those names can. */
export function lacksCustomResources(grants: KubernetesGrant[], { group }: KubernetesQuestion): string[] {
  if (group !== undefined && (group === "*" || isBuiltInGroup(group))) return [];
  const names = grants.flatMap(({ source }) => (source.type === "access-policy" ? source.name : []));
  return sortedSet(names.filter((name) => /^AmazonEKS(Admin|Edit|View)Policy$/.test(name)));
}

/** The path from a holder through one of its grants. */
export function pathThrough(holder: Holder, grant: KubernetesGrant, doubt?: string): AccessPath {
  const as = grant.source.type === "binding" ? grant.source.as : undefined;
  const isItself = !as || as.name === holder.subject || keyOfUsername(as.name) === holder.subject;
  const needed =
    as?.kind === "User" ? `username is ${as.name}` : `name gives the group ${as?.name ?? MASTERS_GROUP}`;
  const session = grant.bySessionName && `only in a session whose ${needed}`;
  return {
    via: [...holder.steps, ...(isItself ? [] : [identityText(as)]), ...grantSteps(grant)],
    doubt: joinDoubts(doubt, session, holder.doubt),
  };
}

export function kubernetesPaths(holder: Holder, question: KubernetesQuestion): (AccessPath & GrantMatch)[] {
  return holder.grants.flatMap((grant) => {
    const match = matchGrant(grant, question);
    return match ? { ...match, ...pathThrough(holder, grant, match.doubt) } : [];
  });
}
