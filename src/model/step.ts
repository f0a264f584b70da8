import type { GoalId } from "./address.ts";
import type { Decision, Goal } from "./goal.ts";
import type { Finding } from "./plan.ts";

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

/** Names a step within a whole run. */
export type StepId = `${string} ${GoalId}`;

export function stepId(cluster: string, goal: GoalId): StepId {
  return `${cluster} ${goal}`;
}

/** A step's place in the graph of a whole run, where it may wait for steps of other clusters. */
export interface FleetStep {
  id: StepId;
  cluster: string;
  step: Step;
  needs: StepId[];
  after: StepId[];
  /** It starts once its own cluster's steps of lower phases have ended. */
  phase: number;
  /** The roles that it writes. Steps with the same `key` take turns, whatever their cluster. */
  roles: { name: string; key: string }[];
  /** Like a goal's lane, but shared by all the clusters. */
  fleetLane?: string;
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
  /** What the last look at the object showed. */
  findings?: Finding[];
  error?: string;
}

export function hasWork({ action, blocked }: Decision): boolean {
  return action !== "none" && !blocked;
}
