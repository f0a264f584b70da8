import type { Address } from "../model/address.ts";
import { block, type Decision } from "../model/goal.ts";
import type { Change, ClusterReport, Report, RunError } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hasWork, type Step } from "../model/step.ts";
import { changeOf } from "../planner/changes.ts";
import type { ForceRule } from "../planner/guards/force.ts";
import { guard } from "../planner/guards/guards.ts";
import { decideGoal, plannedEffects } from "../planner/plan-steps.ts";
import { uncovered } from "../planner/reviewed-plan.ts";
import type { PlannedCluster } from "./plan-fleet.ts";

/** What somebody has reviewed of one cluster. Nothing else may be written. */
export interface Review {
  changes: Map<string, Change>;
}

export function reviewOf(saved: Report, fresh: ClusterReport): Review | undefined {
  const cluster = saved.clusters.find(
    ({ name, region, account }) =>
      name === fresh.name && region === fresh.region && account === fresh.account,
  );
  return cluster && { changes: new Map(cluster.changes.map((change) => [change.address, change])) };
}

/** What a step would do that the review did not show, each as a phrase that follows "it would". */
function unreviewed(address: Address, decision: Decision, { changes }: Review): string[] {
  return hasWork(decision) ? uncovered(changes.get(address), changeOf(address, decision)) : [];
}

/** The check before the run: where a fresh plan goes beyond the saved one. */
export function departures(saved: Report, { report: fresh, plan }: PlannedCluster): RunError[] {
  const place = ({ name, region, account }: ClusterReport): string =>
    `${name} (${region}, account ${account})`;
  const reviewed = reviewOf(saved, fresh);
  if (!reviewed) {
    const held = saved.clusters.map(place).join(", ") || "no cluster";
    return [
      { code: "plan-mismatch", message: `The saved plan is for ${held}, and not for ${place(fresh)}.` },
    ];
  }
  const messages = plan.steps.flatMap(({ goal: { address }, decision }) => {
    const beyond = unreviewed(address, decision, reviewed);
    if (beyond.length === 0) return [];
    return [
      `On ${fresh.name}, ${address} is not as reviewed: it would ${beyond.join(", and ")}. Plan again.`,
    ];
  });
  return [...new Set(messages)].map((message) => ({ code: "not-reviewed", message }));
}

/** The check before each write: decides a step afresh, and holds it to the guards and to the review. */
export function stepJudge(
  steps: Step[],
  force: ForceRule[],
  reviewed: Review | undefined,
): (step: Step, snapshot: Snapshot) => Decision {
  const planned = plannedEffects(steps);
  return ({ goal }, snapshot) => {
    const context = { snapshot, planned, planning: false };
    const { decision } = guard(goal.address, decideGoal(goal, snapshot, false), force, context);
    const beyond = reviewed ? unreviewed(goal.address, decision, reviewed) : [];
    if (beyond.length === 0) return decision;
    const message = `It would ${beyond.join(", and ")}, which the reviewed plan does not show. Plan again.`;
    return block(decision, { code: "not-reviewed", message });
  };
}
