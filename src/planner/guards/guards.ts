import { losses } from "../../access/losses.ts";
import { accessOf } from "../../access/world.ts";
import type { AccessEffect } from "../../model/access.ts";
import type { Address } from "../../model/address.ts";
import { block, type Decision } from "../../model/goal.ts";
import { attempt, Unreadable } from "../../model/snapshot.ts";
import { hasWork } from "../../model/step.ts";
import { callerFact } from "../../resources/cluster/live.ts";
import { type ForceRule, forceFlag, isForced, type Refusal } from "./force.ts";
import { refuseSwitch } from "./one-way.ts";
import { type Assessment, assessPrincipal } from "./principal.ts";
import { comingWorld, type Prospect, withEffect } from "./prospect.ts";

export interface Guarded {
  decision: Decision;
  stake?: Assessment["stake"];
}

/** Blocks a decision that a guard refuses and that `--force` does not pass. */
export function guard(address: Address, decision: Decision, force: ForceRule[], prospect: Prospect): Guarded {
  if (!hasWork(decision)) return { decision };
  const { refusals, findings, stake } = assess(address, decision.effect, prospect);
  const standing = [...foreign(decision), ...refusals, ...replacement(decision)].filter(
    (refusal) => !isForced(force, refusal.guard, address),
  );
  const [first] = standing;
  if (!first) return { decision: { ...decision, findings: [...decision.findings, ...findings] }, stake };

  const flags = [...new Set(standing.map((refusal) => forceFlag(refusal.guard, address)))];
  const message = `${standing.map((refusal) => refusal.message).join(" ")} To go ahead all the same, pass ${flags.join(" ")}`;
  return { decision: block(decision, { code: first.guard, message }), stake };
}

function foreign({ manager }: Decision): Refusal[] {
  if (!manager) return [];
  return [
    { guard: "foreign", message: `It is managed by ${manager}, who may change it back or rely on it.` },
  ];
}

function replacement({ outage }: Decision): Refusal[] {
  return outage ? [{ guard: "replace", message: `${outage}.` }] : [];
}

function assess(address: Address, effect: AccessEffect | undefined, prospect: Prospect): Assessment {
  const assessment = attempt((): Assessment => {
    if (!effect) return { refusals: [], findings: [] };
    if (effect.type === "mode") return { refusals: refuseSwitch(prospect), findings: [] };
    if (effect.type === "account") return assessAccount(effect, prospect);
    return assessPrincipal(address, effect, prospect);
  });
  if (!(assessment instanceof Unreadable)) return assessment;
  const message = `Whether this locks anybody out could not be checked. ${assessment.message}`;
  return { refusals: [{ guard: "lock-out", message }], findings: [], stake: "caller's loss" };
}

function assessAccount(effect: Extract<AccessEffect, { type: "account" }>, prospect: Prospect): Assessment {
  if (effect.present) return { refusals: [], findings: [] };
  const caller = prospect.snapshot.get(callerFact);
  const world = comingWorld(prospect);
  const before = accessOf(withEffect(world, { ...effect, present: true }), caller);
  const lost = losses(before, accessOf(withEffect(world, effect), caller));
  if (lost.length === 0) return { refusals: [], findings: [] };
  const message = `The caller, ${caller}, has no other way in than its account's mapping.`;
  return { refusals: [{ guard: "lock-out", message }], findings: [], stake: "caller's loss" };
}
