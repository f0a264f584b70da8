import type { GoalId } from "../model/address.ts";
import type { Decision } from "../model/goal.ts";
import { attemptOr } from "../model/snapshot.ts";
import type { FleetStep, Outcome, Step } from "../model/step.ts";
import type { FactKey, Observer } from "../observer/observer.ts";

const MAX_REPAIRS = 3;

const STILL_DIFFERS = `It matched, and differs again after ${MAX_REPAIRS} repairs. Something else is changing it.`;

/**
 * Runs again, under the same checks, each step whose object no longer matches. A read made for another step can
 * show that, as when another writer has dropped a row of aws-auth.
 */
export async function repairDrift(
  nodes: FleetStep[],
  outcomes: Map<GoalId, Outcome>,
  observer: Observer,
  runStep: (node: FleetStep) => Promise<Outcome>,
): Promise<void> {
  async function repair(node: FleetStep, decision: Decision, givingUp: boolean): Promise<void> {
    const outcome: Outcome = givingUp
      ? { state: "failed", changed: true, error: STILL_DIFFERS }
      : await runStep({ ...node, step: { ...node.step, decision } });
    // The difference came from a stale read.
    if (outcome.state === "reached" && !outcome.changed) return;
    const shown = node.step.decision.action === "none" ? decision : node.step.decision;
    outcomes.set(node.step.id, { ...outcome, decision: outcome.decision ?? shown });
  }

  // Only a step with work to do reads anything again.
  if (nodes.every(({ step }) => step.decision.action === "none")) return;
  for (let round = 0; round <= MAX_REPAIRS; round++) {
    const drifted = nodes.flatMap((node) => {
      const outcome = outcomes.get(node.step.id);
      const seen = outcome && mustHold(node.step, outcome) && seenDrift(node.step, observer);
      return seen ? [{ node, ...seen }] : [];
    });
    if (drifted.length === 0) return;
    for (const { fact, key } of drifted.flatMap(({ describing }) => describing)) observer.forget(fact, key);
    await Promise.all(drifted.map(({ node, decision }) => repair(node, decision, round === MAX_REPAIRS)));
  }
}

function mustHold({ goal }: Step, { state, changed }: Outcome): boolean {
  // A later stage is meant to move the object on.
  if (state !== "reached" || goal.stage) return false;
  // An object that this run removed must stay gone. One that it never found was made by somebody else since.
  return !goal.removes || changed;
}

/** Goes by what has been read already, and makes no call. */
function seenDrift(
  { goal }: Step,
  observer: Observer,
): { decision: Decision; describing: FactKey[] } | undefined {
  const asked: FactKey[] = [];
  const decision = observer.peek(
    (snapshot) => attemptOr(() => goal.decide(snapshot, false), undefined),
    asked,
  );
  if (!decision || decision.action === "none") return undefined;
  return { decision, describing: asked.filter(({ fact }) => goal.describedBy.includes(fact)) };
}
