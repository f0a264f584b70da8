/* Orders every move: old access stays until the access that the file gives the same subject is live. */
import { annotationBinding, associationBinding } from "../../access/workload/binding.ts";
import { liveWorld } from "../../access/world.ts";
import { addonNamespace } from "../../kinds/addon/live.ts";
import type { ClusterDeclaration, RunGoals } from "../../kinds/kind.ts";
import { roleAddress, type RoleSource } from "../../kinds/role/spec.ts";
import {
  type Address,
  addressOf,
  keyOf,
  kindOf,
  splitWorkloadKey,
  workloadInAddress,
  type WorkloadKey,
} from "../../model/address.ts";
import { nameInArn, principalKey, samePrincipal } from "../../model/arn.ts";
import type { Effect } from "../../model/effect.ts";
import { type Decision, type Goal, goalId } from "../../model/goal.ts";
import { groupBy } from "../../model/group.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";

/** A declared object that gives a ServiceAccount a role. */
interface DeclaredBinding {
  key: WorkloadKey;
  address: Address;
  via: "irsa" | "pod-identity";
  role?: RoleSource;
}

/** Makes each of `goals` name its successors among the `declared` goals, whenever it takes access away. */
export function withSuccessors(goals: Goal[], declared: Goal[], file: ClusterDeclaration): Goal[] {
  let successorsOf: ReturnType<typeof successorFinder> | undefined;
  return goals.map((goal) => {
    // An add-on's update is the only declared change that takes access away.
    if (!goal.removes && kindOf(goal.address) !== "addon") return goal;
    return {
      ...goal,
      decide(snapshot, planning) {
        const decision = goal.decide(snapshot, planning);
        if (!planning || decision.action === "none") return decision;
        successorsOf ??= successorFinder(declared, goals, file);
        const found = successorsOf(goal, decision, snapshot).map(goalId);
        return { ...decision, successors: [...new Set([...(decision.successors ?? []), ...found])] };
      },
    };
  });
}

function successorFinder(
  declared: Goal[],
  removals: Goal[],
  file: ClusterDeclaration,
): (goal: Goal, decision: Decision, snapshot: Snapshot) => Goal[] {
  const byId = new Map<string, Goal>(declared.map((goal) => [goalId(goal), goal]));
  const find: RunGoals = (address) => byId.get(address);
  const byPrincipal = groupBy(declared, ({ address }) => principalIn(address));
  const binders = declaredBindings(file);
  const byWorkload = groupBy(binders, ({ key }) => key);
  const byRoleName = groupBy(binders, ({ role }) => role && statedName(role)?.toLowerCase());
  const hadOwnRole = new Set(
    removals
      .filter(({ address }) => kindOf(address) === "role")
      .map(({ address }) => workloadInAddress(address)),
  );

  /** The entries that are yet to get the role of a ServiceAccount that leaves the file, as in a rename. */
  function renamedBindings({ key, role }: EndedBinding, snapshot: Snapshot): DeclaredBinding[] {
    if (!role || byWorkload.has(key)) return [];
    return (byRoleName.get(nameInArn(role).toLowerCase()) ?? []).filter(
      (binder) =>
        // Many unrelated workloads may name one existing role by its ARN.
        ((binder.role && "spec" in binder.role) || hadOwnRole.has(key)) && !isBound(binder, role, snapshot),
    );
  }

  return (goal, { effects = [], successors = [] }, snapshot) => {
    const ended = effects.flatMap(endedBinding);
    const own = goal.removes ? workloadInAddress(goal.address) : undefined;
    const keys = [...ended.map(({ key }) => key), ...(own && kindOf(goal.address) !== "rbac" ? [own] : [])];
    const ofWorkloads = [
      ...keys
        .flatMap((key) => [key, everyAccountIn(splitWorkloadKey(key).namespace)])
        .flatMap((key) => byWorkload.get(key) ?? []),
      ...(goal.removes ? ended.flatMap((binding) => renamedBindings(binding, snapshot)) : []),
    ];
    const principal = principalIn(goal.address);
    const direct = [
      ...successors.flatMap((id) => byId.get(id) ?? []),
      ...ofWorkloads.flatMap(({ address }) => find(address) ?? []),
      ...((principal && byPrincipal.get(principal)) || []),
    ];
    return withNeeds(direct, goal, byId);
  };
}

/** A successor that matches is still not live while its role is unfinished. */
function withNeeds(goals: Goal[], predecessor: Goal, byId: Map<string, Goal>): Goal[] {
  const isOther = (goal: Goal): boolean => goalId(goal) !== goalId(predecessor);
  const all = new Set(goals.filter(isOther));
  for (const { needs } of all) {
    for (const need of needs.flatMap((id) => byId.get(id) ?? []).filter(isOther)) all.add(need);
  }
  return [...all];
}

function principalIn(address: Address): string | undefined {
  const kind = kindOf(address);
  return kind === "access-entry" || kind === "aws-auth" ? principalKey(keyOf(address)) : undefined;
}

interface EndedBinding {
  key: WorkloadKey;
  role?: string;
}

function endedBinding(effect: Effect): EndedBinding[] {
  if ((effect.type !== "association" && effect.type !== "annotation") || effect.after) return [];
  const role = effect.type === "association" ? effect.before?.role : effect.before;
  return [{ key: effect.key, role: typeof role === "string" ? role : undefined }];
}

function everyAccountIn(namespace: string): WorkloadKey {
  return `${namespace}/*`;
}

function declaredBindings({ specs }: ClusterDeclaration): DeclaredBinding[] {
  const irsa = [...specs.irsaRoles].flatMap(([key, role]): DeclaredBinding[] => {
    if (specs.accounts.get(key)?.irsa)
      return [{ key, role, via: "irsa", address: addressOf("service-account", key) }];
    return "spec" in role ? [{ key, role, via: "irsa", address: roleAddress(role.spec) }] : [];
  });
  const associations = [...specs.associations].map(
    ([key, { role }]): DeclaredBinding => ({
      key,
      role,
      via: "pod-identity",
      address: addressOf("pod-identity", key),
    }),
  );
  const ofAddons = specs.addons.flatMap(({ spec, live, verdict, irsaUsers = [] }): DeclaredBinding[] => {
    const address = addressOf("addon", spec.name);
    const stated = [
      ...(spec.associations ?? []).map(
        ({ key, role }): DeclaredBinding => ({ key, role, via: "pod-identity", address }),
      ),
      ...irsaUsers.map((key): DeclaredBinding => ({ key, role: spec.irsaRole, via: "irsa", address })),
    ];
    // Which ServiceAccounts a blocked add-on would serve may not be known.
    if (stated.length > 0 || !verdict?.blocked) return stated;
    return [{ key: everyAccountIn(addonNamespace(spec.name, live)), via: "pod-identity", address }];
  });
  return [...irsa, ...associations, ...ofAddons];
}

function statedName(role: RoleSource): string | undefined {
  return "spec" in role ? role.spec.config.roleName : nameInArn(role.arn);
}

function isBound({ key, via }: DeclaredBinding, arn: string, snapshot: Snapshot): boolean {
  const bindingIn = via === "irsa" ? annotationBinding : associationBinding;
  const role = attemptOr(() => bindingIn(key, liveWorld(snapshot))?.role, undefined);
  return typeof role === "string" && samePrincipal(role, arn);
}
