import { EVERYONE, groupsBeyond, MASTERS_GROUP, servesNodeType } from "../../model/access.ts";
import { nameInArn } from "../../model/arn.ts";
import type { AccessPolicy } from "../../model/config.ts";
import { matchesGlob } from "../../model/glob.ts";
import type { GrantSource, KubernetesGrant } from "../../model/grant.ts";
import { sortedSet, stableJson } from "../../model/json.ts";
import type { PolicyRule, RbacSubject } from "../../model/rbac.ts";
import type { Access } from "../sign-in.ts";
import type { World } from "../world.ts";
import { accessPolicyRules } from "./access-policies.ts";
import { canExpandTo, rbacGrants } from "./rbac.ts";
import { ALL_RULES, allows, EVERYTHING, rulesBeyond } from "./rules.ts";

const kind = "kubernetes";
const RBAC_UNREAD = "RBAC was not read.";

/** What Kubernetes itself gives everyone who signs in, which lets them only ask about themselves. */
const DEFAULT_ROLES = ["system:basic-user", "system:discovery", "system:public-info-viewer"];
const DEFAULT_RULES: PolicyRule[] = [
  {
    apiGroups: ["authorization.k8s.io", "authentication.k8s.io"],
    resources: ["selfsubjectaccessreviews", "selfsubjectrulesreviews", "selfsubjectreviews"],
    verbs: ["create"],
  },
];

/** A grant's rules, as far as they are known. */
export function rulesOf({ source, rules }: KubernetesGrant): PolicyRule[] {
  if (rules) return rules;
  if (source.type === "masters") return ALL_RULES;
  return (source.type === "access-policy" && accessPolicyRules(source.name)) || [];
}

export function isAdminGrant(grant: KubernetesGrant): boolean {
  return grant.namespace === undefined && rulesOf(grant).some((rule) => allows(rule, EVERYTHING));
}

function policyGrants({ policyArn, namespaces }: AccessPolicy): KubernetesGrant[] {
  const name = nameInArn(policyArn);
  const doubt = accessPolicyRules(name) ? {} : { unknown: "AWS has not published its rules." };
  const source: GrantSource = { type: "access-policy", name };
  return (namespaces ?? [undefined]).map((namespace) => ({ kind, source, namespace, ...doubt }));
}

/** The groups and the username that were chosen for it. EKS decides those of a node. */
function chosenNames({ via, nodeType, groups, username, defaultUsername }: Access): RbacSubject[] {
  if (nodeType && via === "entry") return [];
  const chosen = nodeType ? groupsBeyond(nodeType, groups) : groups.filter((group) => group !== EVERYONE);
  const names = sortedSet(chosen)
    .filter((name) => name !== MASTERS_GROUP)
    .map((name): RbacSubject => ({ kind: "Group", name }));
  const isChosen =
    !nodeType && username !== undefined && username.toLowerCase() !== defaultUsername.toLowerCase();
  return isChosen ? [...names, { kind: "User", name: username }] : names;
}

/** Whoever assumes a role names the session, so `system:{{SessionName}}` can be `system:masters`. */
function mastersGrants(groups: string[]): KubernetesGrant[] {
  const grant: KubernetesGrant = { kind, source: { type: "masters" } };
  if (groups.includes(MASTERS_GROUP)) return [grant];
  return groups.some((group) => canExpandTo(group, MASTERS_GROUP)) ? [{ ...grant, bySessionName: true }] : [];
}

/** What an entry or a row says by itself. What its groups and its username give is unknown here. */
export function statedGrants(access: Access | undefined): KubernetesGrant[] {
  if (!access) return [];
  const { nodeType, groups, policies } = access;
  const sources: GrantSource[] = [{ type: "sign-in" }];
  if (nodeType) sources.push({ type: "node", nodeType });
  return [
    ...sources.map((source): KubernetesGrant => ({ kind, source })),
    ...mastersGrants(groups),
    ...policies.flatMap(policyGrants),
    ...chosenNames(access).map(
      (as): KubernetesGrant => ({
        kind,
        source: { type: "identity", as, bound: false },
        unknown: RBAC_UNREAD,
      }),
    ),
  ];
}

function isDefault({ source, rules }: KubernetesGrant): boolean {
  if (source.type !== "binding" || source.as.name !== EVERYONE) return false;
  return rules ? rulesBeyond(rules, DEFAULT_RULES).length === 0 : DEFAULT_ROLES.includes(source.role.name);
}

/** All that an entry or a row gives. RBAC is not read where it can add nothing that matters. */
export function kubernetesGrants(access: Access | undefined, world: World): KubernetesGrant[] {
  const stated = statedGrants(access);
  const names = access ? chosenNames(access) : [];
  if (!access || (access.nodeType && names.length === 0)) return stated;
  if (makesAdmin(stated)) return stated;

  const groups = [...names.filter((name) => name.kind === "Group").map(({ name }) => name), EVERYONE];
  const rbac = rbacGrants({ username: access.username ?? access.defaultUsername, groups }, world);
  const bound = rbac.grants.filter((grant) => !isDefault(grant));
  const isBound = (as: RbacSubject): boolean =>
    bound.some(({ source }) => source.type === "binding" && comesThrough(source.as, as));
  const judged = stated.map((grant): KubernetesGrant => {
    if (grant.source.type !== "identity") return grant;
    const source = { ...grant.source, bound: isBound(grant.source.as) };
    return { kind, source, ...(rbac.unread && { unknown: rbac.unread.message }) };
  });
  return [...judged, ...bound];
}

/** Whether a binding's subject is a name that this group or username can take. */
function comesThrough(bound: RbacSubject, held: RbacSubject): boolean {
  return bound.kind === held.kind && (held.kind === "User" || canExpandTo(held.name, bound.name));
}

/** Whether it is certain that one of the grants makes a cluster admin. */
export function makesAdmin(grants: KubernetesGrant[]): boolean {
  return grants.some((grant) => isAdminGrant(grant) && !grant.bySessionName);
}

function coversScope(wider: KubernetesGrant, { namespace }: KubernetesGrant): boolean {
  return (
    wider.namespace === undefined || (namespace !== undefined && matchesGlob(wider.namespace, namespace))
  );
}

function coversSource(other: KubernetesGrant, { source, bySessionName }: KubernetesGrant): boolean {
  const held = other.source;
  if (held.type === "masters" && other.bySessionName && !bySessionName) return false;
  if (held.type === "node" && source.type === "node") return servesNodeType(held.nodeType, source.nodeType);
  return stableJson({ ...held, bound: undefined }) === stableJson({ ...source, bound: undefined });
}

/** What `grants` give and `others` cannot be shown to give, each narrowed to that. */
export function kubernetesGrantsBeyond(
  grants: KubernetesGrant[],
  others: KubernetesGrant[],
): KubernetesGrant[] {
  const isAdmin = makesAdmin(others);
  return grants.flatMap((grant) => {
    // An admin can do all that a node can, but a kubelet is let in only as a node.
    if (isAdmin && grant.source.type !== "node") return [];
    const inScope = others.filter((other) => coversScope(other, grant));
    const hasOwnRules = grant.rules !== undefined;
    if (inScope.some((other) => coversSource(other, grant) && (!hasOwnRules || other.rules === grant.rules)))
      return [];
    const rules = rulesOf(grant);
    if (rules.length === 0) return hasOwnRules ? [] : [grant];
    const certain = inScope.filter((other) => !other.bySessionName || coversSource(other, grant));
    const rest = rulesBeyond(rules, certain.flatMap(rulesOf));
    if (rest.length === 0) return [];
    return rest.length === rules.length && rest.every((rule) => rules.includes(rule))
      ? [grant]
      : [{ ...grant, rules: rest }];
  });
}
