/* Whose access in AWS a set of effects touches. */
import { admittedAccounts, outsidersOf } from "../../iam/admitted.ts";
import { isAllow, isDeny, principalsOf } from "../../iam/statement.ts";
import { trustsPods, trustsProvider } from "../../iam/trust.ts";
import { addonFact, knownIrsaAccounts, liveAddons } from "../../kinds/addon/live.ts";
import { liveAssociations } from "../../kinds/association/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { liveServiceAccounts } from "../../kinds/service-account/live.ts";
import { workloadInAddress } from "../../model/address.ts";
import { nameInArn } from "../../model/arn.ts";
import type { Effect, EffectOf, RoleRef } from "../../model/effect.ts";
import { groupBy } from "../../model/group.ts";
import { type JsonObject, sortedSet } from "../../model/json.ts";
import { memoizeFor } from "../../model/memoize.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { type WorkloadObjects, workloadUses } from "../role-users.ts";
import type { World } from "../world.ts";

export type RoleEffect = EffectOf<"role" | "trust">;

export const ADDON_PREFIX = "add-on ";
export const ROLE_PREFIX = "role ";
export const ANYONE = "anyone";

/** One subject that a trust policy admits by itself, with or without a binding. */
export interface Admitted {
  subject: string;
  /** For a principal outside the cluster: the statement that admits it, then the Denies. */
  trust?: JsonObject[];
}

export function admittedBy(trust: JsonObject[], snapshot: Snapshot): Admitted[] {
  const provider = snapshot.get(clusterFact).providerArn;
  const outsiders = outsidersOf(trust, provider).map(({ type, name, statement }) => ({
    subject: type === "anyone" ? ANYONE : name,
    trust: [statement, ...trust.filter(isDeny)],
  }));
  if (!provider) return outsiders;
  const { every, patterns, subjects } = admittedAccounts(trust, provider);
  const keys = [...patterns, ...subjects].map((subject) =>
    subject.replace(/^system:serviceaccount:/, "").replace(":", "/"),
  );
  return [...(every ? ["*/*"] : keys).map((subject) => ({ subject })), ...outsiders];
}

/** The ServiceAccounts that get an add-on's IRSA role, or the add-on itself where they are not known. */
function addonSubjects(name: string, snapshot: Snapshot): string[] {
  const keys = attemptOr(() => knownIrsaAccounts(name, snapshot.get(addonFact, name), snapshot), []);
  return keys.length > 0 ? keys : [ADDON_PREFIX + name];
}

function isRoleEffect(effect: Effect): effect is RoleEffect {
  return effect.type === "role" || effect.type === "trust";
}

function trustsOf(effect: RoleEffect): JsonObject[][] {
  const sides =
    effect.type === "trust" ? [effect.before, effect.after] : [effect.before?.trust, effect.after?.trust];
  return sides.filter((trust) => trust !== undefined);
}

function trustedSubjects(effect: RoleEffect, snapshot: Snapshot): string[] {
  return sortedSet(
    trustsOf(effect).flatMap((trust) => admittedBy(trust, snapshot).map(({ subject }) => subject)),
  );
}

function pairsByKey<Value>(pairs: [string, Value][]): (key: string) => Value[] {
  const groups = groupBy(pairs, ([key]) => key);
  return (key) => groups.get(key)?.map(([, value]) => value) ?? [];
}

/** The roles that a world changes and whose trust admits a subject, before or after. */
export const changedRolesAdmitting: (world: World) => (subject: string) => RoleEffect[] = memoizeFor(
  (world) =>
    pairsByKey(
      world
        .effects()
        .filter(isRoleEffect)
        .flatMap((effect) =>
          trustedSubjects(effect, world.snapshot).map((subject): [string, RoleEffect] => [subject, effect]),
        ),
    ),
);

/** The add-ons whose IRSA role a world changes and a subject gets. */
export const changedAddonsOf: (world: World) => (subject: string) => string[] = memoizeFor((world) => {
  const addons = world.effects().flatMap((effect) => (changesAddonRole(effect) ? [effect.addon] : []));
  return pairsByKey(
    mapTogether(addons, (addon) =>
      addonSubjects(addon, world.snapshot).map((subject): [string, string] => [subject, addon]),
    ).flat(),
  );
});

function changesAddonRole(effect: Effect): effect is EffectOf<"addon-role"> {
  return effect.type === "addon-role" && effect.before !== effect.after;
}

type Use = [role: string, subject: string];

function uses(subject: string, ...roles: (RoleRef | undefined)[]): Use[] {
  return roles.flatMap((role): Use[] => {
    if (role === undefined) return [];
    return [[(typeof role === "string" ? nameInArn(role) : role.ref).toLowerCase(), subject]];
  });
}

function plannedUses(effect: Effect, snapshot: Snapshot): Use[] {
  if (effect.type === "association") return uses(effect.key, effect.after?.role, effect.after?.targetRoleArn);
  if (effect.type === "annotation") return uses(effect.key, effect.after);
  if (!changesAddonRole(effect)) return [];
  return addonSubjects(effect.addon, snapshot).flatMap((subject) => uses(subject, effect.after));
}

/** Reads only the kinds of binding that these roles' trust could serve. A role with no name yet has no live user. */
function liveUses(roles: RoleEffect[], snapshot: Snapshot): Use[] {
  const statements = roles
    .filter(({ name }) => name !== undefined)
    .flatMap(trustsOf)
    .flat()
    .filter(isAllow);
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  const usesOf = (objects: Partial<WorkloadObjects>): Use[] =>
    workloadUses(objects).flatMap(({ via, key, role }) =>
      (via === "addon-role" ? addonSubjects(key, snapshot) : [key]).flatMap((subject) => uses(subject, role)),
    );
  const associations = (): Use[] => usesOf({ associations: liveAssociations(snapshot) });
  const annotations = (): Use[] => usesOf({ annotated: liveServiceAccounts(snapshot) });
  const addons = (): Use[] => usesOf({ addons: liveAddons(snapshot) });
  const byPods = statements.some(
    (statement) => trustsPods(statement) || principalsOf(statement, "AWS").length > 0,
  );
  const byIrsa = statements.some((statement) => trustsProvider(statement, provider));
  const readers = [...(byPods ? [associations] : []), ...(byIrsa ? [annotations, addons] : [])];
  // Where a list cannot be read, the role's own workload or the role itself stands for its users.
  return mapTogether(readers, (read) => attemptOr(read, [])).flat();
}

/** The subjects whose grants may differ between the live world and `after`, which has these effects. */
export function awsSubjects(effects: Effect[], after: World): string[] {
  const { snapshot } = after;
  const bound = mapTogether(effects, (effect) => {
    if (effect.type === "association" || effect.type === "annotation") return [effect.key];
    return changesAddonRole(effect) ? addonSubjects(effect.addon, snapshot) : [];
  });
  const roles = effects.filter(isRoleEffect);
  if (roles.length === 0) return sortedSet(bound.flat());

  const planned = mapTogether(after.effects(), (effect) => plannedUses(effect, snapshot)).flat();
  const usersOf = pairsByKey([...liveUses(roles, snapshot), ...planned]);
  const ofRoles = roles.flatMap((effect) => {
    const ref = effect.type === "role" ? effect.ref : undefined;
    const names = [effect.name, ref].filter((name) => name !== undefined);
    const subjects = [
      ...names.flatMap((name) => usersOf(name.toLowerCase())),
      ...trustedSubjects(effect, snapshot),
    ];
    if (subjects.length > 0) return subjects;
    // A declared role is for one workload, whose binding is a step of its own.
    return ref ? (workloadInAddress(ref) ?? []) : ROLE_PREFIX + effect.name;
  });
  return sortedSet([...bound.flat(), ...ofRoles]);
}
