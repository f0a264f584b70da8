import type { GoalId } from "../model/address.ts";
import type { Code } from "../model/codes/index.ts";
import { effectKey, isSwitchToApi, keysOfEffect, signInEffect } from "../model/effect.ts";
import { block, type Decision, type Goal, goalId } from "../model/goal.ts";
import { hasWork, type Step } from "../model/step.ts";
import type { Guarded } from "./guards/guards.ts";

export interface Decided extends Guarded {
  goal: Goal;
}

/** The goals that were decided and are not to run, each with the reason as a clause. */
export type LeftOut = Map<string, string>;

/** With one of these, a successor may match the file and still let nobody in. */
const UNRELIABLE_SUCCESSOR_CODES: Code[] = [
  "trust-refuses-irsa",
  "missing-oidc-provider",
  "target-refuses-role",
  "unjudged-condition",
];

/*
 * Grants come before revocations, and whatever touches the caller comes late, as the run needs its access.
 */
const PHASES = { usual: 0, caller: 1, removal: 2, callersLoss: 3, oneWay: 4 };

function ownPhase({ goal, decision, impact }: Decided): number {
  if (isSwitchToApi(signInEffect(decision))) return PHASES.oneWay;
  if (impact === "caller's loss") return PHASES.callersLoss;
  if (goal.removes || impact === "an admin's loss") return PHASES.removal;
  return impact === "caller" && signInEffect(decision)?.type === "entry" ? PHASES.caller : PHASES.usual;
}

/** A row changes once its principal's entry is ready, and an entry goes once the row that it hides is ready. */
function principalNeeds({ goal, decision }: Decided, byEffect: Map<string, Decided>): GoalId[] {
  const effect = signInEffect(decision);
  if (effect?.type === "row" && !(goal.incidental && !goal.removes)) {
    const entry = byEffect.get(effectKey("entry", effect.arn));
    return entry && !entry.goal.removes ? [goalId(entry.goal)] : [];
  }
  const row = effect?.type === "entry" && goal.removes && byEffect.get(effectKey("row", effect.arn));
  return row ? [goalId(row.goal)] : [];
}

/**
 * Gives each goal its place, in an order that has every step after those that it waits for, and blocks the
 * changes that need one that is blocked or left out.
 */
export function orderSteps(all: Decided[], leftOut: LeftOut): Step[] {
  const byId = new Map(all.map((item) => [goalId(item.goal), item]));
  const byEffect = new Map(
    all.flatMap((item) =>
      (item.decision.effects ?? []).flatMap(keysOfEffect).map((key) => [key, item] as const),
    ),
  );
  const steps = new Map<string, Step>();
  /** For each step that cannot be reached, the step at the root of that, in words. */
  const obstacles = new Map<string, string>();
  const entered = new Set<string>();

  function place(id: GoalId): Step | undefined {
    const item = byId.get(id);
    if (!item || steps.has(id)) return steps.get(id);
    const { goal, decision } = item;
    if (leftOut.has(id)) {
      if (decision.action !== "none") obstacles.set(id, `${goal.address}, which ${leftOut.get(id)}`);
      return undefined;
    }

    if (entered.has(id)) throw new Error(`the step ${id} depends on itself`);
    entered.add(id);

    const successors = (decision.successors ?? []).flatMap((other) => byId.get(other) ?? []);
    // EKS allows a ServiceAccount one association, so an add-on's has to go before its successor is made.
    const awaited = successors.filter(({ goal: other }) => !follows(other, id) || leftOut.has(goalId(other)));
    const wanted = [
      ...new Set([
        ...goal.needs,
        ...(decision.needs ?? []),
        ...principalNeeds(item, byEffect),
        ...awaited.map((other) => goalId(other.goal)),
      ]),
    ];
    const needs = wanted.flatMap((need) => place(need) ?? []);
    const after = (goal.after ?? []).flatMap((earlier) => place(earlier) ?? []);
    const inherited =
      wanted.map((need) => obstacles.get(need)).find(Boolean) ?? successors.map(whyUnreliable).find(Boolean);
    const obstacle = decision.blocked ? `${goal.address}, which is blocked` : inherited;
    if (obstacle) obstacles.set(id, obstacle);

    const step: Step = {
      id,
      goal,
      decision: blockOnDependency(inherited, decision),
      needs: needs.map((need) => need.id),
      after: after.map((earlier) => earlier.id),
      phase: [...needs, ...after].reduce((phase, other) => Math.max(phase, other.phase), ownPhase(item)),
    };
    steps.set(id, step);
    return step;
  }

  for (const { goal } of all) place(goalId(goal));
  return [...steps.values()];
}

function follows({ needs, after = [] }: Goal, earlier: GoalId): boolean {
  return needs.includes(earlier) || after.includes(earlier);
}

/** Why a successor cannot be counted on, in words. */
function whyUnreliable({ goal, decision }: Decided): string | undefined {
  if (decision.blocked) return `${goal.address}, which is blocked`;
  const doubt = decision.findings.find(({ code }) => UNRELIABLE_SUCCESSOR_CODES.includes(code));
  return doubt && `${goal.address}, which may not work (${doubt.code})`;
}

function blockOnDependency(obstacle: string | undefined, decision: Decision): Decision {
  if (!obstacle || !hasWork(decision)) return decision;
  return block(decision, { code: "dependency", message: `It needs ${obstacle}.` });
}
