import { keepsAnAdmin } from "../../access/admins.ts";
import { isAdminGrant, kubernetesGrants, makesAdmin } from "../../access/kubernetes/grants.ts";
import { losses, lossText } from "../../access/losses.ts";
import { accessOf } from "../../access/sign-in.ts";
import { withEffects } from "../../access/world.ts";
import { entryFact, entryPoliciesFact } from "../../kinds/access-entry/live.ts";
import { RBAC_FACTS } from "../../kinds/authorization/live.ts";
import { awsAuthFact } from "../../kinds/aws-auth/live.ts";
import type { Address } from "../../model/address.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import type { Finding } from "../../model/plan.ts";
import type { Fact } from "../../model/snapshot.ts";
import { type AccessChange, accessChangeOf, type PrincipalEffect } from "./access-change.ts";
import { callerIsCreator, CREATOR_ACCESS, type GuardContext, isCaller } from "./context.ts";
import type { Refusal } from "./force.ts";
import { nodeLockOut } from "./nodes.ts";

/** What the guards make of a change. */
export interface Assessment {
  refusals: Refusal[];
  findings: Finding[];
  /** Whose access it touches, which decides how late it runs. */
  impact?: "caller" | "an admin's loss" | "caller's loss";
  /** The facts that let a loss pass, which are read again before it is written. */
  restsOn?: Fact[];
}

/** The `lock-out` and `revive` guards for a change of one principal's entry or row. */
export function assessPrincipal(
  address: Address,
  effect: PrincipalEffect,
  context: GuardContext,
): Assessment {
  const { snapshot } = context;
  const caller = isCaller(effect.arn, snapshot);
  const change = accessChangeOf(effect, context);
  const lost = losses(change.before, change.after, change.world);
  const losesAdmin = lost.length > 0 && endsAdmin(change);
  // An admin's loss comes after the grants, which count while writing only if they are live.
  const finalWorld = withEffects(change.world, context.planned);
  const world = context.planning ? finalWorld : change.world;
  const lockOuts: string[] = [];
  if (caller && lost.length > 0) {
    const doubt =
      change.rowUnknown && effect.after ? ", if aws-auth, which could not be read, gives it that" : "";
    lockOuts.push(
      `${effect.arn} is the caller, and would lose ${lossText(lost)}${doubt}. Have another admin run this.`,
    );
  } else if (losesAdmin && !callerIsCreator(context) && !keepsAnAdmin(world, finalWorld)) {
    lockOuts.push(
      `${effect.arn} is the last cluster admin, and would lose that. Declare another admin first.`,
    );
  }
  const nodes = nodeLockOut(effect, change, context);
  if (nodes) lockOuts.push(nodes);

  const removal = effect.type === "entry" && !effect.after;
  const refusals: Refusal[] = [
    ...lockOuts.map((message): Refusal => ({ guard: "lock-out", message })),
    ...(removal ? revivedRowRefusals(effect.arn, change) : []),
  ];
  const findings = effect.after
    ? shadowedRowFindings(address, effect, change, lost)
    : remainingAccessFindings(address, effect.arn, change, context);
  const restsOn = caller || losesAdmin ? [...RBAC_FACTS, ...(losesAdmin ? ADMIN_FACTS : [])] : [];
  if (caller) return { refusals, findings, restsOn, impact: lost.length > 0 ? "caller's loss" : "caller" };
  return { refusals, findings, restsOn, impact: losesAdmin ? "an admin's loss" : undefined };
}

const ADMIN_FACTS = [entryFact, entryPoliciesFact, awsAuthFact];

/** Errs towards a loss: a possible admin counts before the change, and only a certain one after it. */
function endsAdmin({ before, after, world }: AccessChange): boolean {
  return kubernetesGrants(before, world).some(isAdminGrant) && !makesAdmin(kubernetesGrants(after, world));
}

function revivedRowRefusals(arn: string, { before, after, rowUnknown, world }: AccessChange): Refusal[] {
  if (rowUnknown) {
    const message = `A row in aws-auth would come back into force, if there is one. ${rowUnknown.message}`;
    return [{ guard: "revive", message }];
  }
  const gained = after?.via === "row" ? losses(after, before, world) : [];
  if (gained.length === 0) return [];
  const message = `Without its entry, the aws-auth row of ${arn} comes back into force and gives it ${lossText(gained)}. Remove the row first.`;
  return [{ guard: "revive", message }];
}

const SIGN_IN_TEXT = {
  entry: "its access entry",
  row: "its aws-auth row",
  account: "its account in aws-auth",
};

/** What a removal leaves once the rest of the run is done. */
function remainingAccessFindings(
  address: Address,
  arn: string,
  change: AccessChange,
  { planned }: GuardContext,
): Finding[] {
  const fix = "Remove that too if its access is to end.";
  if (change.rowUnknown) {
    const message = `Access may remain: whether ${arn} has an aws-auth row is not known. ${change.rowUnknown.message}`;
    return [{ code: "access-remains", severity: "warning", address, message, fix }];
  }
  const left = change.after !== CREATOR_ACCESS && accessOf(withEffects(change.world, planned), arn);
  if (!left) return [];
  const message = `Access remains: ${arn} still gets in through ${SIGN_IN_TEXT[left.via]}.`;
  return [{ code: "access-remains", severity: "warning", address, message, fix }];
}

function shadowedRowFindings(
  address: Address,
  effect: PrincipalEffect,
  { before, rowUnknown }: AccessChange,
  lost: KubernetesGrant[],
): Finding[] {
  if (rowUnknown) {
    const message = `New access entries were not compared with the aws-auth rows that they may shadow. ${rowUnknown.message}`;
    return [{ code: "not-checked", severity: "warning", message }];
  }
  if (effect.type !== "entry" || before?.via !== "row") return [];
  if (lost.length === 0) {
    const message = "The new entry shadows an aws-auth row from the moment before its policies are attached.";
    return effect.after?.policies.length ? [{ code: "shadows-row", severity: "info", address, message }] : [];
  }
  const message = `The new entry shadows a broader aws-auth row, so ${effect.arn} loses ${lossText(lost)}.`;
  const isByName = lost.every(({ source }) => "as" in source && source.as.kind === "User");
  const fix = isByName
    ? "If that is not meant, first bind the same roles to the entry's username."
    : "Give the entry the same groups and policies if that is not meant.";
  return [{ code: "shadows-row", severity: "warning", address, message, fix }];
}
