import type { ProgressEvent } from "../model/progress.ts";
import type { Outcome, Step } from "../model/step.ts";
import { Convergence, type ExecutorDeps } from "./converge.ts";

/** What the executor needs in order to run one cluster's steps. */
export interface Execution extends ExecutorDeps {
  cluster: string;
  /** How many steps of one lane may run at once. */
  laneWidth: number;
  /** Drops what is known of a role, so that it is read again. */
  forgetRole(name: string): void;
  /** It must not throw. */
  onEvent: (event: ProgressEvent) => void;
}

/** Runs one step, and tells of its progress. A failure is an outcome, and is never thrown. */
export async function converge(step: Step, execution: Execution, usable: () => void): Promise<Outcome> {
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
