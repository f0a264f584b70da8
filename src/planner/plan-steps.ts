import { unsendable } from "../kinds/common/unsendable.ts";
import { type EffectIndex, indexEffects, signInEffect } from "../model/effect.ts";
import { block, type Decision, type Goal, goalId, unreadable } from "../model/goal.ts";
import { attempt, mapTogether, type Snapshot, Unreadable } from "../model/snapshot.ts";
import { hasWork, type Step } from "../model/step.ts";
import type { ForceRule } from "./guards/force.ts";
import { guard } from "./guards/guards.ts";
import { type Decided, type LeftOut, orderSteps } from "./order.ts";

/** A goal whose facts cannot be read is blocked, and never taken to be absent or unchanged. */
export function decideGoal(goal: Goal, snapshot: Snapshot, planning: boolean): Decision {
  const decision = attempt(() => {
    const wanted = goal.decide(snapshot, planning);
    return block(wanted, unsendable(wanted.writes, snapshot));
  });
  return decision instanceof Unreadable ? unreadable(decision.message) : decision;
}

export function plannedEffects(steps: Step[]): EffectIndex {
  const effects = steps.flatMap(({ decision }) => (hasWork(decision) ? (decision.effects ?? []) : []));
  return indexEffects(effects.filter((effect) => effect.type !== "mode"));
}

/**
 * Guards and orders the decided goals. A guard counts on the other changes, so when one of those is blocked
 * the rest are judged again without it.
 */
export function planSteps(
  decided: Decided[],
  leftOut: LeftOut,
  force: ForceRule[],
  snapshot: Snapshot,
): Step[] {
  let current = decided;
  for (;;) {
    const steps = orderSteps(current, leftOut);
    const context = { snapshot, planned: plannedEffects(steps), planning: true };
    // A sign-in change is guarded even if a dependency blocks it, as a lock-out is the more useful message.
    const judging = new Set(
      steps.filter(({ decision }) => hasWork(decision) || signInEffect(decision)).map((step) => step.id),
    );
    const judged = mapTogether(current, (item): Decided => {
      const { goal, decision } = item;
      return judging.has(goalId(goal)) ? { goal, ...guard(goal.address, decision, force, context) } : item;
    });
    const newlyBlocked = judged.some((item, at) => item.decision.blocked !== current[at]?.decision.blocked);
    if (!newlyBlocked) return orderSteps(judged, leftOut);
    current = judged.map((item, at) => (item.decision.blocked ? item : (current[at] ?? item)));
  }
}
