import pLimit, { type LimitFunction } from "p-limit";
import type { ProgressEvent } from "../model/progress.ts";
import type { Outcome, Step } from "../model/step.ts";
import { Convergence, type ExecutorDeps } from "./converge.ts";

export interface Execution extends ExecutorDeps {
  cluster: string;
  /** How many steps of one lane may run at once. */
  laneWidth: number;
  onEvent: (event: ProgressEvent) => void;
}

/** Runs each step as soon as those that it waits for have ended. `steps` has every step after those. */
export async function execute(steps: Step[], execution: Execution): Promise<Map<string, Outcome>> {
  const outcomes = new Map<string, Outcome>();
  /** Each resolves when its step has ended, or has said that others may go ahead. */
  const turns = new Map<string, Promise<void>>();
  const addresses = new Map(steps.map((step) => [step.id, step.goal.address]));
  const lanes = new Map<string, LimitFunction>();
  /** For each step that was not reached, the step at the root of that, in words. */
  const obstacles = new Map<string, string>();

  async function outcomeOf(step: Step, usable: () => void): Promise<Outcome> {
    if (step.decision.blocked) return { state: "skipped", changed: false };
    const obstacle = step.needs.map((id) => obstacles.get(id)).find(Boolean);
    if (obstacle) {
      obstacles.set(step.id, obstacle);
      return { state: "skipped", changed: false, error: `It needs ${obstacle}.` };
    }
    // What matched at plan time is looked at again only if something that it leans on has changed.
    const disturbed = step.needs.some((id) => outcomes.get(id)?.changed ?? true);
    if (step.decision.action === "none" && !disturbed) return { state: "reached", changed: false };

    const { lane } = step.goal;
    if (!lane) return converge(step, execution, usable);
    const limit = lanes.get(lane) ?? pLimit(execution.laneWidth);
    lanes.set(lane, limit);
    return limit(converge, step, execution, usable);
  }

  async function runInTurn(step: Step): Promise<void> {
    let passTurn = (): void => {};
    turns.set(step.id, new Promise((resolve) => (passTurn = resolve)));
    await Promise.all([...step.needs, ...step.after].flatMap((id) => turns.get(id) ?? []));
    record(step, await outcomeOf(step, passTurn));
    passTurn();
  }

  function record(step: Step, outcome: Outcome): void {
    outcomes.set(step.id, outcome);
    if (outcome.state === "reached" || obstacles.has(step.id)) return;
    const fate = outcome.state === "failed" ? "failed" : "was skipped";
    obstacles.set(step.id, `${addresses.get(step.id)}, which ${fate}`);
  }

  execution.observer.distrustListings();
  const phases = [...new Set(steps.map((step) => step.phase))].sort((left, right) => left - right);
  for (const phase of phases) {
    await Promise.all(steps.filter((step) => step.phase === phase).map(runInTurn));
  }
  return outcomes;
}

async function converge(step: Step, execution: Execution, usable: () => void): Promise<Outcome> {
  const { cluster, onEvent } = execution;
  const { address } = step.goal;
  let action = step.decision.action;
  const outcome = await new Convergence(step, execution, {
    started(decision) {
      if (action === "none") action = decision.action;
      onEvent({ type: "started", cluster, address, action });
    },
    say: (message) => onEvent({ type: "waiting", cluster, address, message }),
    usable,
  }).run();
  if (action !== "none") {
    const reached = outcome.adopted ? "adopted" : "applied";
    const result = outcome.state === "reached" ? reached : outcome.state;
    onEvent({ type: "finished", cluster, address, action, result, error: outcome.error });
  }
  return outcome;
}
