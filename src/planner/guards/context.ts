import { whyDormant } from "../../access/dormant.ts";
import { type Access, accessOf, liveWorld, withEffects, type World } from "../../access/world.ts";
import {
  adminPolicyHolders,
  type LiveEntry,
  outlivedPrincipal,
  resolvePrincipal,
} from "../../kinds/access-entry/live.ts";
import { awsAuthFact, effectiveRows } from "../../kinds/aws-auth/live.ts";
import { callerFact, clusterFact } from "../../kinds/cluster/live.ts";
import { type EntryState, MASTERS_GROUP } from "../../model/access.ts";
import { isServiceLinkedRole, samePrincipal } from "../../model/arn.ts";
import { type Effect, type EffectIndex, findEffect, indexEffects } from "../../model/effect.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";

/** What the guards know of the rest of a run. */
export interface GuardContext {
  snapshot: Snapshot;
  /** The effects of the changes that are not blocked, the switch to API aside. */
  planned: EffectIndex;
  /** False once the run is writing: what was to come first has then happened, or has failed. */
  planning: boolean;
}

export const CREATOR_ACCESS: Access = { via: "entry", groups: [], policies: [], admin: true };

/** The live world. An entry is only ever planned for a mode that has entries, so they count here. */
export function presentWorld({ snapshot, planned }: GuardContext): World {
  const live = liveWorld(snapshot);
  return {
    ...live,
    mode: live.mode === "CONFIG_MAP" ? "API_AND_CONFIG_MAP" : live.mode,
    entry(arn) {
      // The first listing does not have the entries of this run, whose ARNs may have a path.
      const effect = findEffect(planned, "entry", arn);
      return live.entry(effect?.arn ?? arn);
    },
  };
}

/** The world once the other changes are made. While writing, a planned grant counts only if it is live. */
export function comingWorld(context: GuardContext): World {
  const present = presentWorld(context);
  return context.planning ? withEffects(present, context.planned) : present;
}

export function isCaller(arn: string, snapshot: Snapshot): boolean {
  return samePrincipal(arn, snapshot.get(callerFact));
}

/** Whoever can read aws-auth with no entry and no row is the cluster's creator. */
export function callerIsCreator(context: GuardContext): boolean {
  const { snapshot } = context;
  if (snapshot.get(clusterFact).mode === "API") return false;
  return attemptOr(() => accessOf(presentWorld(context), snapshot.get(callerFact)) === undefined, false);
}

/** Whether somebody who can sign in is an admin in `world`, and stays one when the run has ended. */
export function keepsAnAdmin(world: World, context: GuardContext): boolean {
  const { snapshot, planned } = context;
  const finalWorld = withEffects(world, planned);
  const isAdmin = (arn: string): boolean =>
    attemptOr(() => Boolean(accessOf(world, arn)?.admin && accessOf(finalWorld, arn)?.admin), false);
  const caller = snapshot.get(callerFact);
  const callersEntry = attemptOr(() => world.entry(caller), undefined);
  const isShutOut = (): boolean => callersEntry !== undefined && isDead(callersEntry, caller, snapshot);
  if (isAdmin(caller) && !attemptOr(isShutOut, false)) return true;

  const rows = world.mode === "API" ? [] : attemptOr(() => effectiveRows(snapshot.get(awsAuthFact)), []);
  const candidates = [
    ...[...planned.values()].flatMap((effect) => ("arn" in effect && effect.after ? [effect.arn] : [])),
    ...rows.filter((row) => row.groups.includes(MASTERS_GROUP)).map((row) => row.arn),
    ...adminPolicyHolders(snapshot),
  ];
  return candidates.some(
    (arn) => !isServiceLinkedRole(arn) && isAdmin(arn) && canSignIn(arn, world, context),
  );
}

function canSignIn(arn: string, world: World, { snapshot }: GuardContext): boolean {
  const entry = world.entry(arn);
  if (entry) return !resolvePrincipal(arn, snapshot).missing && !isDead(entry, arn, snapshot);
  const row = world.row(arn);
  return row !== undefined && !whyDormant(row, snapshot);
}

/** Whether an entry is bound to an earlier principal of the same name. One that is only planned is not. */
export function isDead(entry: EntryState | LiveEntry, arn: string, snapshot: Snapshot): boolean {
  return "createdAt" in entry && outlivedPrincipal(entry, resolvePrincipal(arn, snapshot).live);
}

export function withEffect(world: World, ...effects: Effect[]): World {
  return withEffects(world, indexEffects(effects));
}
