import { keepsAnAdmin } from "../../access/admins.ts";
import { type LockedOut, lockedOutByApiMode } from "../../access/api-readiness.ts";
import { losses, lossText } from "../../access/losses.ts";
import { accessOf } from "../../access/sign-in.ts";
import { withEffect, withEffects, type World } from "../../access/world.ts";
import { callerFact, clusterFact } from "../../kinds/cluster/live.ts";
import { attempt, Unreadable } from "../../model/snapshot.ts";
import { callerIsCreator, expectedWorld, type GuardContext } from "./context.ts";
import type { Refusal } from "./force.ts";
import { gapFix, gapText, lockedOutName } from "./api-gap-text.ts";

/** The `one-way` and `lock-out` guards for the switch to API, after which aws-auth counts for nothing. */
export function refuseSwitch(context: GuardContext, migrating = false): Refusal[] {
  const world = expectedWorld(context);
  const lockedOut = attempt(() => lockedOutByApiMode(world));
  if (lockedOut instanceof Unreadable) {
    const message = `The switch to API cannot be undone, and who would lose access is not known. ${lockedOut.message}`;
    return [{ guard: "one-way", message }];
  }
  const refusals: Refusal[] = [];
  if (lockedOut.length > 0) {
    const whom = lockedOut.map((item) => `${lockedOutName(item)} (${gapText(item.gap)})`);
    const message = `The switch to API cannot be undone, and would shut out: ${whom.join("; ")}. ${fixesFor(lockedOut, migrating).join(" ")}`;
    refusals.push({ guard: "one-way", message });
  }
  const lockOut = lockedOutBySwitch(world, context);
  return lockOut ? [...refusals, { guard: "lock-out", message: lockOut }] : refusals;
}

function fixesFor(lockedOut: LockedOut[], migrating: boolean): string[] {
  const fixes = [...new Set(lockedOut.map(({ gap }) => gapFix(gap)))];
  if (!lockedOut.some(({ gap }) => gap.type === "no-entry")) return fixes;
  const migration = migrating
    ? "The findings say how to move each row that was skipped."
    : "`idrecon migrate access-entries -f FILE` makes entries from the rows.";
  return [...fixes, migration];
}

function lockedOutBySwitch(world: World, context: GuardContext): string | undefined {
  const { snapshot, planned } = context;
  const caller = snapshot.get(callerFact);
  const switched = withEffect(world, { type: "mode", before: world.mode, after: "API" });
  const after = accessOf(switched, caller);
  if (!after && callerIsCreator(context)) {
    // EKS makes the creator's entry at the first switch, and this is judged again after it.
    if (snapshot.get(clusterFact).mode === "CONFIG_MAP") return undefined;
    return `The caller, ${caller}, gets in as the cluster's creator and has no access entry. Declare one first.`;
  }
  const lost = losses(accessOf(world, caller), after, world);
  if (lost.length > 0)
    return `The caller, ${caller}, would lose ${lossText(lost)}. Give its access entry that first.`;
  const hasAdmin = (now: World): boolean => keepsAnAdmin(now, withEffects(now, planned));
  return !hasAdmin(switched) && hasAdmin(world)
    ? "No cluster admin would be left. Declare one with an access entry first."
    : undefined;
}
