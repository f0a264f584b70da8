import { losses } from "../../access/losses.ts";
import { type Access, accessByRow, accessOf, effectKey, type World } from "../../access/world.ts";
import { type AccessEffect, MASTERS_GROUP, nodeRow, type Row } from "../../model/access.ts";
import type { Address } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { Finding } from "../../model/plan.ts";
import { attempt, attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { type Compute, clusterFact, liveCompute } from "../../resources/cluster/live.ts";
import { nodesFact } from "../../resources/workload/live.ts";
import type { Refusal } from "./force.ts";
import {
  CREATOR_ACCESS,
  callerIsCreator,
  isCaller,
  keepsAnAdmin,
  type Prospect,
  presentWorld,
  withEffect,
} from "./prospect.ts";

type PrincipalEffect = Extract<AccessEffect, { arn: string }>;

/** What a change puts at stake. */
export interface Assessment {
  refusals: Refusal[];
  findings: Finding[];
  /** Whose access it touches, which decides how late it runs. */
  stake?: "caller" | "an admin's loss" | "caller's loss";
}

interface Shift {
  before?: Access;
  after?: Access;
  world: World;
  /** Why aws-auth, which bears on the answer, could not be read. */
  blind?: Unreadable;
}

/** The `lock-out` and `revive` guards for a change of one principal's entry or row. */
export function assessPrincipal(address: Address, effect: PrincipalEffect, prospect: Prospect): Assessment {
  const { snapshot } = prospect;
  const caller = isCaller(effect.arn, snapshot);
  const shift = shiftOf(effect, caller, prospect);
  const lost = losses(shift.before, shift.after);
  const losesAdmin = Boolean(shift.before?.admin && !shift.after?.admin);

  const lockOuts: string[] = [];
  if (caller && lost.length > 0) {
    const doubt = shift.blind && effect.after ? ", if aws-auth, which could not be read, gives it that" : "";
    lockOuts.push(`${effect.arn} is the caller, and would lose ${lost.join(", ")}${doubt}.`);
  } else if (losesAdmin && !callerIsCreator(prospect) && !keepsAnAdmin(shift.world, prospect)) {
    lockOuts.push(`${effect.arn} is the last cluster admin, and would lose that.`);
  }
  const nodes = strandedNodes(effect, shift, prospect);
  if (nodes) lockOuts.push(`${effect.arn} is the role of ${nodes}, which could no longer join the cluster.`);

  const removal = effect.type === "entry" && !effect.after;
  const refusals: Refusal[] = [
    ...lockOuts.map((message): Refusal => ({ guard: "lock-out", message })),
    ...(removal ? revival(effect.arn, shift) : []),
  ];
  const findings = refusals.length > 0 ? [] : notices(address, effect, shift, lost);
  if (caller) return { refusals, findings, stake: lost.length > 0 ? "caller's loss" : "caller" };
  return { refusals, findings, stake: losesAdmin ? "an admin's loss" : undefined };
}

function shiftOf(effect: PrincipalEffect, caller: boolean, prospect: Prospect): Shift {
  const { snapshot } = prospect;
  const present = presentWorld(prospect);
  let blind: Unreadable | undefined;
  const tolerant: World = {
    ...present,
    row(arn) {
      const row = attempt(() => present.row(arn));
      if (!(row instanceof Unreadable)) return row;
      blind = row;
      return effect.after && arn === effect.arn ? presumedRow(arn, row, snapshot) : undefined;
    },
    hasAccount: (account) => attemptOr(() => present.hasAccount(account), false),
  };
  const start = withEffect(tolerant, ...earlierEffects(effect, prospect));
  const world = withEffect(start, effect);
  const before = accessOf(start, effect.arn);
  const after = accessOf(world, effect.arn);
  if (before || !caller || !callerIsCreator(prospect)) return { before, after, world, blind };

  // EKS makes the creator's entry at the first switch, and policies that the file omits stay on it.
  const awaitsEks = snapshot.get(clusterFact).mode === "CONFIG_MAP";
  const stays = effect.type === "row" || (awaitsEks && effect.after?.policies.length === 0);
  return { before: CREATOR_ACCESS, after: stays ? CREATOR_ACCESS : after, world };
}

/** For one principal a run makes its entry, then changes its row, and deletes its entry last. */
function earlierEffects(effect: PrincipalEffect, { planned, planning }: Prospect): AccessEffect[] {
  if (!planning || (effect.type === "entry" && effect.after)) return [];
  const other = planned.get(effectKey({ type: effect.type === "row" ? "entry" : "row", arn: effect.arn }));
  return other && !(other.type === "entry" && !other.after) ? [other] : [];
}

/** With aws-auth unread, a new entry is taken to shadow the row whose loss would hurt most. */
function presumedRow(arn: string, cause: Unreadable, snapshot: Snapshot): Row | undefined {
  if (isCaller(arn, snapshot)) return cause.denied ? undefined : { arn, groups: [MASTERS_GROUP] };
  const [compute] = attemptOr(() => computeOf(arn, snapshot), []);
  return compute && nodeRow(arn, compute.entryType);
}

function computeOf(arn: string, snapshot: Snapshot): Compute[] {
  return liveCompute(snapshot).filter(({ roleArn }) => samePrincipal(roleArn, arn));
}

function losesNodeRights(before: Access | undefined, after: Access | undefined): boolean {
  if (before?.nodeType) return losses({ ...before, admin: false }, after).length > 0;
  const isNode = (access?: Access): boolean =>
    Boolean(access?.nodeType ?? access?.groups.includes("system:nodes"));
  return isNode(before) && !isNode(after);
}

/** The live compute that depends on what the change takes away, in words. */
function strandedNodes(effect: PrincipalEffect, shift: Shift, prospect: Prospect): string | undefined {
  const { snapshot } = prospect;
  const cannotJoin = losesNodeRights(shift.before, shift.after);
  if (!cannotJoin && !dropsNodeRow(effect, prospect)) return undefined;

  const compute = computeOf(effect.arn, snapshot);
  if (compute.length > 0) return compute.map(({ kind, name }) => `the ${kind} ${name}`).join(" and ");
  if (!cannotJoin) return undefined;
  if (samePrincipal(snapshot.get(clusterFact).autoModeNodeRoleArn, effect.arn)) return "Auto Mode's nodes";
  const type = shift.before?.nodeType;
  if (type === "FARGATE_LINUX") return undefined;
  // Nothing in the cluster says which role such a node has.
  const kind = type === "HYBRID_LINUX" ? "hybrid" : type === "EC2" ? "auto" : "self-managed";
  const count = snapshot.get(nodesFact).filter((node) => node.kind === kind).length;
  return count > 0 ? `nodes, perhaps of the ${count} ${kind} that are live` : undefined;
}

/** While aws-auth counts, EKS has been seen to need a row even though an entry covers it. */
function dropsNodeRow(effect: PrincipalEffect, prospect: Prospect): boolean {
  const present = presentWorld(prospect);
  if (effect.type !== "row" || present.mode === "API") return false;
  const row = present.row(effect.arn);
  return losesNodeRights(row && accessByRow(row), effect.after && accessByRow(effect.after));
}

function revival(arn: string, { before, after, blind }: Shift): Refusal[] {
  if (blind) {
    const message = `A row in aws-auth would come back into force, if there is one. ${blind.message}`;
    return [{ guard: "revive", message }];
  }
  const gained = after?.via === "row" ? losses(after, before) : [];
  if (gained.length === 0) return [];
  const message = `Without its entry, the aws-auth row of ${arn} comes back into force and gives it ${gained.join(", ")}. Remove the row first.`;
  return [{ guard: "revive", message }];
}

const WAY_IN = { entry: "its access entry", row: "its aws-auth row", account: "its account in aws-auth" };

function notices(address: Address, effect: PrincipalEffect, shift: Shift, lost: string[]): Finding[] {
  const { before, after, blind } = shift;
  if (blind) {
    const message = `New access entries were not compared with the aws-auth rows that they may shadow. ${blind.message}`;
    return [{ code: "not-checked", severity: "warning", message }];
  }
  if (!effect.after && after && after !== CREATOR_ACCESS) {
    const message = `Access remains: ${effect.arn} still gets in through ${WAY_IN[after.via]}.`;
    const fix = "Remove that too if its access is to end.";
    return [{ code: "access-remains", severity: "warning", address, message, fix }];
  }
  if (effect.type !== "entry" || before?.via !== "row") return [];
  if (lost.length === 0) {
    const message = "The new entry shadows an aws-auth row from the moment before its policies are attached.";
    return effect.after?.policies.length ? [{ code: "shadows-row", severity: "info", address, message }] : [];
  }
  const message = `The new entry shadows a broader aws-auth row, so ${effect.arn} loses ${lost.join(", ")}.`;
  const fix = "Give the entry the same groups and policies if that is not meant.";
  return [{ code: "shadows-row", severity: "warning", address, message, fix }];
}
