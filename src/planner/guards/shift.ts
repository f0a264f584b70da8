import { type Access, accessOf, effectKey, type World } from "../../access/world.ts";
import { type AccessEffect, MASTERS_GROUP, nodeRow, type Row } from "../../model/access.ts";
import { attempt, attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { awsAuthFact } from "../../resources/aws-auth/live.ts";
import { clusterFact, computeUsing } from "../../resources/cluster/live.ts";
import {
  CREATOR_ACCESS,
  callerIsCreator,
  isCaller,
  isDead,
  type Prospect,
  presentWorld,
  withEffect,
} from "./prospect.ts";

export type PrincipalEffect = Extract<AccessEffect, { arn: string }>;

/** One principal's access just before a change of its entry or row, and just after. */
export interface Shift {
  before?: Access;
  after?: Access;
  world: World;
  /** Why its row in aws-auth, which bears on the answer, is not known. */
  blind?: Unreadable;
}

export function shiftOf(effect: PrincipalEffect, prospect: Prospect): Shift {
  const { snapshot } = prospect;
  const present = presentWorld(prospect);
  let blind: Unreadable | undefined;
  const tolerant: World = {
    ...present,
    row(arn) {
      const row = attempt(() => present.row(arn));
      if (arn !== effect.arn) return row instanceof Unreadable ? undefined : row;
      if (!(row instanceof Unreadable)) {
        blind = row ? undefined : unparsedPart(snapshot);
        return row;
      }
      blind = row;
      return effect.after && presumedRow(arn, row, snapshot);
    },
    hasAccount: (account) => attemptOr(() => present.hasAccount(account), false),
  };
  const start = withEffect(tolerant, ...earlierEffects(effect, present, prospect));
  const world = withEffect(start, effect);
  const before = accessOf(start, effect.arn);
  const after = accessOf(world, effect.arn);
  if (before || !isCaller(effect.arn, snapshot) || !callerIsCreator(prospect)) {
    return { before, after, world, blind };
  }

  // EKS makes the creator's entry at the first switch, and policies that the file omits stay on it.
  const awaitsEks = snapshot.get(clusterFact).mode === "CONFIG_MAP";
  const stays = effect.type === "row" || (awaitsEks && effect.after?.policies.length === 0);
  return { before: CREATOR_ACCESS, after: stays ? CREATOR_ACCESS : after, world };
}

/** For one principal a run makes its entry, then changes its row, and deletes its entry last. */
function earlierEffects(effect: PrincipalEffect, present: World, prospect: Prospect): AccessEffect[] {
  const { arn } = effect;
  const entry = present.entry(arn);
  // A dead entry gives nothing, so the principal may be getting in by its row.
  const isIdle =
    entry &&
    (effect.type === "row" || effect.after) &&
    attemptOr(() => isDead(entry, arn, prospect.snapshot), false);
  const idle: AccessEffect[] = isIdle ? [{ type: "entry", arn }] : [];
  if (!prospect.planning || (effect.type === "entry" && effect.after)) return idle;
  const other = prospect.planned.get(effectKey({ type: effect.type === "row" ? "entry" : "row", arn }));
  return other && !(other.type === "entry" && !other.after) ? [...idle, other] : idle;
}

/** Its rows count for nothing now, and count again as soon as somebody repairs it. */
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
