import { subjectOf } from "../../iam/trust.ts";
import {
  clusterRoleBindingsFact,
  clusterRolesFact,
  rbacRolesFact,
  roleBindingsFact,
  toPolicyRules,
  toRbacSubjects,
} from "../../kinds/authorization/live.ts";
import { EMR } from "../../kinds/rbac/live.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import { groupBy } from "../../model/group.ts";
import { sortedSet } from "../../model/json.ts";
import { memoizeFor } from "../../model/memoize.ts";
import type { PolicyRule, RbacBinding, RbacSubject } from "../../model/rbac.ts";
import { type attempt, attemptOptional, mapTogether, Unreadable } from "../../model/snapshot.ts";
import type { World } from "../world.ts";
import { ALL_RULES } from "./rules.ts";

/** Who somebody is to Kubernetes. The username and the groups may hold the authenticator's templates. */
export interface KubernetesIdentity {
  username: string;
  groups: string[];
}

/** What RBAC gives an identity. */
export interface RbacGrants {
  grants: KubernetesGrant[];
  /** Why there may be more. */
  unread?: Unreadable;
}

/** Kubernetes restores this role's rules whenever the API server starts. */
const CLUSTER_ADMIN_ROLE = "cluster-admin";

export function subjectKeyOf({ kind, name }: RbacSubject): string {
  return `${kind} ${name}`;
}

/** A ServiceAccount can be bound as such or by its username, so it is indexed by that. */
export function asBound({ kind, name }: RbacSubject): RbacSubject {
  return kind === "ServiceAccount" ? { kind: "User", name: subjectOf(name) } : { kind, name };
}

const indexOf = memoizeFor((bindings: RbacBinding[]): Map<string, RbacBinding[]> => {
  const pairs = bindings.flatMap((binding) => {
    const keys = sortedSet(binding.subjects.map(asBound).map(subjectKeyOf));
    return keys.map((key) => ({ key, binding }));
  });
  const groups = [...groupBy(pairs, ({ key }) => key)];
  return new Map(groups.map(([key, items]) => [key, items.map(({ binding }) => binding)]));
});

/** The names that a template can yield. No session's or node's name has a colon or a slash. */
function namePattern(template: string): RegExp {
  const literals = template.split(/\{\{\w+\}\}/).map((text) => text.replace(/[^\w]/g, "\\$&"));
  return new RegExp(`^${literals.join("[\\w+=,.@-]{2,}")}$`);
}

/** Whether a username or a group is this name, or becomes it in some session. */
export function canExpandTo(template: string, name: string): boolean {
  return template.includes("{{") ? namePattern(template).test(name) : template === name;
}

const sortedKeys = memoizeFor((index: Map<string, RbacBinding[]>) => [...index.keys()].sort());

/** By binary search, as every role's default username is a template. */
function keysStartingWith(prefix: string, index: Map<string, RbacBinding[]>): string[] {
  const keys = sortedKeys(index);
  let start = 0;
  let end = keys.length;
  while (start < end) {
    const middle = (start + end) >>> 1;
    if ((keys[middle] ?? "") < prefix) start = middle + 1;
    else end = middle;
  }
  while (keys[end]?.startsWith(prefix)) end++;
  return keys.slice(start, end);
}

/** The subjects of bindings that a name stands for, which for a template is each that it can yield. */
function expansionsOf({ kind, name }: RbacSubject, index: Map<string, RbacBinding[]>): RbacSubject[] {
  if (!name.includes("{{")) return [{ kind, name }];
  const prefix = subjectKeyOf({ kind, name: name.slice(0, name.indexOf("{{")) });
  const names = keysStartingWith(prefix, index).map((key) => key.slice(`${kind} `.length));
  const pattern = names.length > 0 ? namePattern(name) : undefined;
  return names.filter((other) => pattern?.test(other)).map((other) => ({ kind, name: other }));
}

function subjectsOf(
  { username, groups }: KubernetesIdentity,
  index: Map<string, RbacBinding[]>,
): RbacSubject[] {
  const held = [
    ...groups.map((name): RbacSubject => ({ kind: "Group", name })),
    { kind: "User" as const, name: username },
  ];
  const yielded = held.flatMap((subject) => expansionsOf(subject, index));
  return [...new Map(yielded.map((subject) => [subjectKeyOf(subject), subject])).values()];
}

function rulesOfRole({ role, namespace }: RbacBinding, world: World): PolicyRule[] {
  const { snapshot } = world;
  if (role.kind === "ClusterRole") {
    return role.name === CLUSTER_ADMIN_ROLE
      ? ALL_RULES
      : (snapshot.get(clusterRolesFact).get(role.name) ?? []);
  }
  const effect = role.name === EMR ? world.effectOn("rbac", namespace) : undefined;
  if (effect) return toPolicyRules(effect.after?.rules ?? []);
  return snapshot.get(rbacRolesFact).get(`${namespace}/${role.name}`) ?? [];
}

/** EMR's RoleBindings are the only RBAC that a run writes. */
function plannedBindings(world: World): RbacBinding[] {
  return world.effectsOf("rbac").map(({ namespace, after }) => ({
    name: EMR,
    namespace,
    role: { kind: "Role", name: EMR },
    subjects: toRbacSubjects(after?.subjects ?? [], namespace),
  }));
}

/** A binding, and the name under which it applies to an identity. */
export interface BindingMatch extends Pick<KubernetesGrant, "bySessionName"> {
  binding: RbacBinding;
  as: RbacSubject;
}

export function boundTo(identity: KubernetesIdentity, bindings: RbacBinding[]): BindingMatch[] {
  const index = indexOf(bindings);
  return subjectsOf(identity, index).flatMap((as) => {
    const held = as.kind === "User" ? [identity.username] : identity.groups;
    const bySessionName = !held.includes(as.name) || undefined;
    return (index.get(subjectKeyOf(as)) ?? []).map((binding) => ({ binding, as, bySessionName }));
  });
}

/** `tolerate` decides which failed reads of the role make the grant unknown, and which are thrown. */
export function bindingGrant(
  { binding, as, bySessionName }: BindingMatch,
  world: World,
  tolerate: typeof attempt = attemptOptional,
): KubernetesGrant {
  const { name, namespace, role } = binding;
  const rules = tolerate(() => rulesOfRole(binding, world));
  return {
    kind: "kubernetes",
    source: { type: "binding", name, role, as },
    namespace,
    ...(rules instanceof Unreadable ? { unknown: rules.message } : { rules }),
    ...(bySessionName && { bySessionName }),
  };
}

function grantsAmong(
  bindings: RbacBinding[],
  identity: KubernetesIdentity,
  world: World,
  isPlanned = false,
): KubernetesGrant[] {
  const isReplaced = ({ name, namespace }: RbacBinding): boolean =>
    !isPlanned && name === EMR && world.effectOn("rbac", namespace) !== undefined;
  const matches = boundTo(identity, bindings).filter(({ binding }) => !isReplaced(binding));
  return mapTogether(matches, (bound) => bindingGrant(bound, world));
}

/** Everything that is bound to an identity, in every namespace. */
export function rbacGrants(identity: KubernetesIdentity, world: World): RbacGrants {
  const lists = mapTogether([clusterRoleBindingsFact, roleBindingsFact], (fact) =>
    attemptOptional(() => world.snapshot.get(fact)),
  );
  const live = mapTogether(lists, (list) =>
    list instanceof Unreadable ? [] : grantsAmong(list, identity, world),
  );
  return {
    grants: [...live.flat(), ...grantsAmong(plannedBindings(world), identity, world, true)],
    unread: lists.find((list) => list instanceof Unreadable),
  };
}
