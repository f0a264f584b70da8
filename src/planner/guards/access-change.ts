import { type Access, accessOf, withoutDeadEntries } from "../../access/sign-in.ts";
import { withEffect, type World } from "../../access/world.ts";
import { awsAuthFact } from "../../kinds/aws-auth/live.ts";
import { clusterFact, computeUsing } from "../../kinds/cluster/live.ts";
import { MASTERS_GROUP, nodeRow, type Row } from "../../model/access.ts";
import { type Effect, type EffectOf, findEffect } from "../../model/effect.ts";
import { attempt, attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { callerIsCreator, CREATOR_ACCESS, type GuardContext, isCaller, presentWorld } from "./context.ts";

export type PrincipalEffect = EffectOf<"entry" | "row">;

/** One principal's access just before a change of its entry or row, and just after. */
export interface AccessChange {
  before?: Access;
  after?: Access;
  world: World;
  /** Why its row in aws-auth, which bears on the answer, is not known. */
  rowUnknown?: Unreadable;
}

export function accessChangeOf(effect: PrincipalEffect, context: GuardContext): AccessChange {
  const { snapshot } = context;
  const present = presentWorld(context);
  let rowUnknown: Unreadable | undefined;
  const tolerant: World = {
    ...present,
    row(arn) {
      const row = attempt(() => present.row(arn));
      if (arn !== effect.arn) return row instanceof Unreadable ? undefined : row;
      if (!(row instanceof Unreadable)) {
        rowUnknown = row ? undefined : unparsedPart(snapshot);
        return row;
      }
      rowUnknown = row;
      return effect.after && presumedRow(arn, row, snapshot);
    },
    hasAccount: (account) => attemptOr(() => present.hasAccount(account), false),
  };
  const start = withEffect(tolerant, ...earlierEffects(effect, present, context));
  const world = withEffect(start, effect);
  const before = accessOf(start, effect.arn);
  const after = accessOf(world, effect.arn);
  if (before || !isCaller(effect.arn, snapshot) || !callerIsCreator(context)) {
    return { before, after, world, rowUnknown };
  }

  // EKS makes the creator's entry at the first switch, and policies that the file omits stay on it.
  const awaitsEks = snapshot.get(clusterFact).mode === "CONFIG_MAP";
  const stays = effect.type === "row" || (awaitsEks && effect.after?.policies.length === 0);
  return { before: CREATOR_ACCESS, after: stays ? CREATOR_ACCESS : after, world };
}

/** For one principal a run makes its entry, then changes its row, and deletes its entry last. */
function earlierEffects(effect: PrincipalEffect, present: World, context: GuardContext): Effect[] {
  const { arn } = effect;
  const entry = present.entry(arn);
  const isIdle = entry && (effect.type === "row" || effect.after) && !withoutDeadEntries(present).entry(arn);
  const idle: Effect[] = isIdle ? [{ type: "entry", arn }] : [];
  if (!context.planning || (effect.type === "entry" && effect.after)) return idle;
  const other = findEffect(context.planned, effect.type === "row" ? "entry" : "row", arn);
  return other && !(other.type === "entry" && !other.after) ? [...idle, other] : idle;
}

/** The rows of an unparsable aws-auth grant nothing now, but will as soon as somebody repairs it. */
function unparsedPart(snapshot: Snapshot): Unreadable | undefined {
  const { faults } = snapshot.get(awsAuthFact);
  return faults.length > 0 ? new Unreadable(`aws-auth cannot be parsed (${faults.join("; ")}).`) : undefined;
}

/** With aws-auth unread, a new entry is taken to shadow the row whose loss would hurt most. */
function presumedRow(arn: string, cause: Unreadable, snapshot: Snapshot): Row | undefined {
  if (isCaller(arn, snapshot)) return cause.denied ? undefined : { arn, groups: [MASTERS_GROUP] };
  const [compute] = attemptOr(() => computeUsing(arn, snapshot), []);
  return compute && nodeRow(arn, compute.entryType);
}
