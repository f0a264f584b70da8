import { execute } from "../executor/execute.ts";
import { Rereads } from "../executor/rereads.ts";
import { allReaders, createWriter } from "../kinds/registry.ts";
import type { ConfigEdit } from "../model/config-edit.ts";
import { asFailure } from "../model/failure.ts";
import { compareText } from "../model/json.ts";
import type { Change, Finding } from "../model/plan.ts";
import type { ProgressEvent } from "../model/progress.ts";
import type { Outcome } from "../model/step.ts";
import { changesOf } from "../planner/changes.ts";
import { isPending } from "../report/summary.ts";
import { awaitKubernetes, changesWayIn, newAccess } from "./callers-access.ts";
import type { OpenCloud } from "./open-cloud.ts";
import { type ClusterPlan, planCluster, type PlanRequest } from "./plan-cluster.ts";
import { type Review, stepJudge } from "./review.ts";

export interface ApplyRequest extends PlanRequest {
  reviewed?: Review;
  /** The plan has waited at a prompt, for any length of time. */
  waited?: boolean;
  laneWidth: number;
  onEvent: (event: ProgressEvent) => void;
  /** Connects again, with nothing observed. */
  reopen(): Promise<OpenCloud>;
}

export interface Applied {
  changes: Change[];
  findings: Finding[];
  /** What the user's file should say now. */
  edits(): Promise<ConfigEdit[]>;
}

export async function applyCluster(
  cloud: OpenCloud,
  plan: ClusterPlan,
  request: ApplyRequest,
): Promise<Applied> {
  if (request.waited) for (const { fact } of allReaders(cloud)) cloud.observer.forgetEvery(fact);
  const outcomes = await executePlan(cloud, plan, request);
  const first = {
    changes: changesOf(plan.steps, outcomes),
    findings: plan.findings,
    edits: editsOf(cloud, plan),
  };
  const granted = newAccess(cloud, plan, outcomes);
  if (!granted) return first;

  await awaitKubernetes(cloud, granted);
  if (cloud.lifetime.stopped) return first;
  try {
    return await applyTheRest(first, request);
  } catch (error) {
    const message = `What the caller's new access brings into view was not planned. ${asFailure(error).message}`;
    return { ...first, findings: [...first.findings, { code: "not-checked", severity: "error", message }] };
  }
}

async function applyTheRest(first: Applied, request: ApplyRequest): Promise<Applied> {
  const fresh = await request.reopen();
  const rest = await planCluster(fresh.observer, request);
  const changes = new Map(first.changes.map((change) => [change.address, change]));
  for (const change of changesOf(rest.steps, await executePlan(fresh, rest, request))) {
    const earlier = changes.get(change.address)?.result;
    const madeEarlier = (earlier === "applied" || earlier === "adopted") && !isPending(change);
    if (!madeEarlier) changes.set(change.address, change);
  }
  for (const { goal, decision } of rest.steps) {
    const resolved = goal.incidental && decision.action === "none" && changes.get(goal.address)?.blocked;
    if (resolved) changes.delete(goal.address);
  }
  return {
    changes: [...changes.values()].sort((left, right) => compareText(left.address, right.address)),
    findings: rest.findings,
    edits: editsOf(fresh, rest),
  };
}

function editsOf({ observer }: OpenCloud, { edits }: ClusterPlan): Applied["edits"] {
  return async () => (edits ? observer.settle(edits) : []);
}

function executePlan(
  cloud: OpenCloud,
  { steps }: ClusterPlan,
  request: ApplyRequest,
): Promise<Map<string, Outcome>> {
  const { force, reviewed, laneWidth, onEvent } = request;
  const { observer, lifetime, clusterName: cluster } = cloud;
  if (steps.some((step) => changesWayIn(step, cloud.callerArn))) cloud.kube.expectRefusals();
  return execute(steps, {
    observer,
    rereads: new Rereads(observer),
    lifetime,
    cluster,
    judge: stepJudge(steps, force, reviewed),
    perform: createWriter(cloud),
    laneWidth,
    onEvent,
  });
}
