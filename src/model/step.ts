import type { GoalId } from "./address.ts";
import type { Decision, Goal } from "./goal.ts";

/** A goal with its planned decision and its place in the order. */
export interface Step {
  id: GoalId;
  goal: Goal;
  decision: Decision;
  /** Ids of steps that must succeed first. */
  needs: GoalId[];
  /** Ids of steps that must end first. */
  after: GoalId[];
  /** It starts once every step of a lower phase has ended. */
  phase: number;
}

/** How a step ended. */
export interface Outcome {
  state: "reached" | "failed" | "skipped";
  /** It, or a step that it needs, changed something. */
  changed: boolean;
  /** A planned create found the object there. */
  adopted?: boolean;
  /** What was decided when it ran, where that says more than the plan did. */
  decision?: Decision;
  error?: string;
}

export function hasWork({ action, blocked }: Decision): boolean {
  return action !== "none" && !blocked;
}
