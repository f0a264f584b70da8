import type { Address } from "../model/address.ts";
import { block, type Decision } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import type { Change, ClusterReport, Report, RunError } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hasWork, type Step } from "../model/step.ts";
import { changeOf } from "../planner/changes.ts";
import { factsBehindGains, stepRuleChecker } from "../planner/guardrails.ts";
import { guard } from "../planner/guards/guards.ts";
import type { Decided } from "../planner/order.ts";
import { decideGoal, plannedEffects } from "../planner/plan-steps.ts";
import { proposedAccess } from "../planner/proposed-access.ts";
import {
  type ReviewedGrants,
  reviewedGrants,
  unreviewedInRun,
  unreviewedInStep,
} from "../planner/reviewed-access.ts";
import { keptElements, uncovered } from "../planner/reviewed-plan.ts";
import { departureText, grantDepartureTexts } from "../report/departures.ts";
import type { ClusterPlan, PlanRequest } from "./plan-cluster.ts";
import type { PlannedCluster } from "./plan-fleet.ts";

/** What somebody has reviewed of one cluster. Nothing else may be written. */
export interface Review {
  changes: Map<string, Change>;
  /** Undefined for a plan that was saved without them, for which only the fields are compared. */
  grants?: ReviewedGrants;
}

export function reviewOf(saved: Report, fresh: ClusterReport): Review | undefined {
  const cluster = saved.clusters.find(
    ({ name, region, account }) =>
      name === fresh.name && region === fresh.region && account === fresh.account,
  );
  if (!cluster) return undefined;
  return {
    changes: new Map(cluster.changes.map((change) => [change.address, change])),
    grants: cluster.grants && reviewedGrants(cluster.grants),
  };
}

/** What a step would do that the review did not show, each as a phrase that follows "it would". */
function unreviewed(address: Address, decision: Decision, { changes }: Review): string[] {
  return hasWork(decision)
    ? uncovered(changes.get(address), changeOf(address, decision)).map(departureText)
    : [];
}

/** The check before the run: where a fresh plan goes beyond the saved one. */
export function reviewErrors(saved: Report, { report: fresh, plan }: PlannedCluster): RunError[] {
  const place = ({ name, region, account }: ClusterReport): string =>
    `${name} (${region}, account ${account})`;
  const reviewed = reviewOf(saved, fresh);
  if (!reviewed) {
    const planned = saved.clusters.filter(({ skipped }) => !skipped);
    const held = planned.map(place).join(", ") || "no cluster";
    const since = saved.since ? ` Pick the same clusters, with --since ${saved.since.commit}.` : "";
    return [
      {
        code: "plan-mismatch",
        message: `The saved plan is for ${held}, and not for ${place(fresh)}.${since}`,
      },
    ];
  }
  const pending = new Set(
    plan.steps.filter((step) => hasWork(step.decision)).map(({ goal }) => goal.address),
  );
  const gainsAndLosses = reviewed.grants ? unreviewedInRun(plan.access.changes, reviewed.grants) : [];
  const byCause = groupBy(gainsAndLosses, ({ causes }) => causes.find((cause) => pending.has(cause)));
  const whole = new Map(fresh.changes.map((change) => [change.address, change]));
  const kept = (address: Address): string[] => {
    const change = pending.has(address) ? whole.get(address) : undefined;
    return change ? keptElements(reviewed.changes.get(address), change).map(departureText) : [];
  };
  const messages = plan.steps.flatMap(({ goal: { address }, decision }) => {
    const fields = [...unreviewed(address, decision, reviewed), ...kept(address)];
    const beyond = fields.length > 0 ? fields : grantDepartureTexts(byCause.get(address) ?? []);
    if (beyond.length === 0) return [];
    return [
      `On ${fresh.name}, ${address} is not as reviewed: it would ${beyond.join(", and ")}. Plan again.`,
    ];
  });
  return [...new Set(messages)].map((message) => ({ code: "not-reviewed", message }));
}

/** The check before each write: decides a step afresh, and applies the guards, the rules and the review to it. */
export function stepChecker(
  { steps, access }: ClusterPlan,
  { force, guardrails }: PlanRequest,
  reviewed: Review | undefined,
): (step: Step, snapshot: Snapshot) => Decision {
  const planned = plannedEffects(steps);
  const ruleOn = guardrails && stepRuleChecker(access, guardrails);
  return ({ goal }, snapshot) => {
    const context = { snapshot, planned, planning: false };
    const wanted = decideGoal(goal, snapshot, false);
    const allowed = ruleOn?.({ goal, decision: wanted }, snapshot) ?? wanted;
    const { decision } = guard(goal.address, allowed, force, context);
    return reviewed && hasWork(decision)
      ? blockIfUnreviewed({ goal, decision }, reviewed, snapshot)
      : decision;
  };
}

function blockIfUnreviewed({ goal, decision }: Decided, reviewed: Review, snapshot: Snapshot): Decision {
  const refuse = (beyond: string[]): Decision => {
    const message = `It would ${beyond.join(", and ")}, which the reviewed plan does not show. Plan again.`;
    return block(decision, { code: "not-reviewed", message });
  };
  const fields = unreviewed(goal.address, decision, reviewed);
  if (fields.length > 0) return refuse(fields);
  if (!reviewed.grants) return decision;

  const { diff, unreadable } = proposedAccess([{ goal, decision }], snapshot);
  const grants = unreviewedInStep(diff.changes, reviewed.grants);
  if (grants.length > 0) return refuse(grantDepartureTexts(grants));
  const gains = diff.changes.filter(({ direction }) => direction === "gains");
  const recheck = [...(decision.recheck ?? []), ...factsBehindGains(gains)];
  return block({ ...decision, recheck }, unreadable.get(goal.address));
}
