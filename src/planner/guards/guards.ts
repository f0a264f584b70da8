import { losses } from "../../access/losses.ts";
import { accessOf } from "../../access/sign-in.ts";
import { withEffect } from "../../access/world.ts";
import { callerFact } from "../../kinds/cluster/live.ts";
import type { Address } from "../../model/address.ts";
import { type EffectOf, isSwitchToApi, signInEffect } from "../../model/effect.ts";
import { block, type Decision } from "../../model/goal.ts";
import { attempt, Unreadable } from "../../model/snapshot.ts";
import { hasWork } from "../../model/step.ts";
import { expectedWorld, type GuardContext } from "./context.ts";
import { forceFlag, type ForceRule, isForced, type Refusal } from "./force.ts";
import { refuseSwitch } from "./one-way.ts";
import { type Assessment, assessPrincipal } from "./principal.ts";

export interface Guarded {
  decision: Decision;
  impact?: Assessment["impact"];
}

/** Blocks a decision that a guard refuses and that `--force` does not pass. */
export function guard(
  address: Address,
  decision: Decision,
  force: ForceRule[],
  context: GuardContext,
): Guarded {
  if (!hasWork(decision)) return { decision };
  const { refusals, findings, impact, restsOn = [] } = assess(address, decision, context);
  const unforced = [...foreign(decision), ...refusals, ...replacement(decision)].filter(
    (refusal) => !isForced(force, refusal.guard, address),
  );
  const [first] = unforced;
  if (!first) {
    const recheck = [...(decision.recheck ?? []), ...restsOn];
    return { decision: { ...decision, recheck, findings: [...decision.findings, ...findings] }, impact };
  }

  const flags = [...new Set(unforced.map((refusal) => forceFlag(refusal.guard, address)))];
  const message = `${unforced.map((refusal) => refusal.message).join(" ")} To go ahead all the same, pass ${flags.join(" ")}`;
  return { decision: block(decision, { code: first.guard, message }), impact };
}

function foreign({ manager }: Decision): Refusal[] {
  if (!manager) return [];
  return [
    {
      guard: "foreign",
      message: `It is managed by ${manager}, who may change it back or rely on it. Leave it out with --exclude.`,
    },
  ];
}

function replacement({ outage }: Decision): Refusal[] {
  return outage ? [{ guard: "replace", message: `${outage}.` }] : [];
}

function assess(address: Address, decision: Decision, context: GuardContext): Assessment {
  const effect = signInEffect(decision);
  const assessment = attempt((): Assessment => {
    if (!effect) return { refusals: [], findings: [] };
    if (effect.type === "mode")
      return {
        refusals: isSwitchToApi(effect) ? refuseSwitch(context, decision.migrating) : [],
        findings: [],
      };
    if (effect.type === "account") return assessAccount(effect, context);
    return assessPrincipal(address, effect, context);
  });
  if (!(assessment instanceof Unreadable)) return assessment;
  const message = `Whether this locks anybody out could not be checked. ${assessment.message}`;
  return { refusals: [{ guard: "lock-out", message }], findings: [], impact: "caller's loss" };
}

function assessAccount(effect: EffectOf<"account">, context: GuardContext): Assessment {
  if (effect.after) return { refusals: [], findings: [] };
  const caller = context.snapshot.get(callerFact);
  const world = expectedWorld(context);
  const before = accessOf(withEffect(world, { ...effect, after: true }), caller);
  const lost = losses(before, accessOf(withEffect(world, effect), caller));
  if (lost.length === 0) return { refusals: [], findings: [] };
  const message = `The caller, ${caller}, has no other way in than its account's mapping. Declare an access entry or a row for it first.`;
  return { refusals: [{ guard: "lock-out", message }], findings: [], impact: "caller's loss" };
}
