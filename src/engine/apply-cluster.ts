import { Executor } from "../executor/execute.ts";
import { Rereads } from "../executor/rereads.ts";
import type { Turns } from "../executor/turns.ts";
import { roleFact, rolePoliciesFact } from "../kinds/iam/live.ts";
import { createWriter } from "../kinds/registry.ts";
import type { ConfigEdit } from "../model/config-edit.ts";
import { asFailure, Failure } from "../model/failure.ts";
import type { AccessDiff } from "../model/grant.ts";
import { compareText } from "../model/json.ts";
import type { Change, Finding } from "../model/plan.ts";
import type { ProgressEvent } from "../model/progress.ts";
import type { Outcome } from "../model/step.ts";
import { changesOf } from "../planner/changes.ts";
import { fleetGraph } from "../planner/fleet.ts";
import { isPending } from "../report/summary.ts";
import { awaitKubernetes, changesCallerAccess, newCallerEntry } from "./callers-access.ts";
import type { DeleteLimit } from "./delete-limit.ts";
import type { OpenCloud } from "./open-cloud.ts";
import { type ClusterPlan, planCluster, type PlanRequest } from "./plan-cluster.ts";
import { type Review, stepChecker } from "./review.ts";

export interface ApplyRequest extends PlanRequest {
  reviewed?: Review;
  cluster: string;
  /** Holds the graph of the whole run. */
  executor: Executor;
  turns: Turns;
  deletes: DeleteLimit;
  laneWidth: number;
  onEvent: (event: ProgressEvent) => void;
  /** Connects again, with nothing observed. */
  reopen(): Promise<OpenCloud>;
}

export interface AppliedCluster {
  changes: Change[];
  access: AccessDiff;
  findings: Finding[];
  /** What the user's file should say now. */
  edits(): Promise<ConfigEdit[]>;
}

export async function applyCluster(
  cloud: OpenCloud,
  plan: ClusterPlan,
  request: ApplyRequest,
): Promise<AppliedCluster> {
  const outcomes = await executePlan(cloud, plan, request);
  const first = {
    changes: changesOf(plan.steps, outcomes),
    access: plan.access,
    findings: findingsAfter(plan, outcomes),
    edits: editsOf(cloud, plan),
  };
  const granted = newCallerEntry(cloud, plan, outcomes);
  if (!granted) return first;

  await awaitKubernetes(cloud, granted);
  if (cloud.lifetime.stopped) return first;
  try {
    return await applySecondRound(first, request);
  } catch (error) {
    const message = `The caller now has access to Kubernetes, but what it could not read before is still not planned. ${asFailure(error).message}`;
    return { ...first, findings: [...first.findings, { code: "not-checked", severity: "error", message }] };
  }
}

/** Plans and applies once more, now that Kubernetes lets the caller in. */
async function applySecondRound(first: AppliedCluster, request: ApplyRequest): Promise<AppliedCluster> {
  const fresh = await request.reopen();
  const rest = await planCluster(fresh.observer, request);
  request.deletes.add(request.cluster, rest.steps);
  const { excess } = request.deletes;
  if (excess) throw new Failure(excess.code, excess.message);
  const changes = new Map(first.changes.map((change) => [change.address, change]));
  const graph = fleetGraph([{ cluster: request.cluster, account: fresh.account, steps: rest.steps }], []);
  const outcomes = await executePlan(fresh, rest, {
    ...request,
    executor: new Executor(graph, request.turns),
  });
  for (const change of changesOf(rest.steps, outcomes)) {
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
    access: mergeRounds(first.access, rest.access),
    // The rules do not judge the first round's grants again, as they are live by now, so their findings are kept.
    findings: [
      ...first.findings.filter(({ code }) => code === "rule" || code === "waived"),
      ...findingsAfter(rest, outcomes),
    ],
    edits: editsOf(fresh, rest),
  };
}

/** Where both rounds planned a change, the second counts, as it could read Kubernetes. */
function mergeRounds(first: AccessDiff, second: AccessDiff): AccessDiff {
  const replanned = new Set(second.changes.flatMap(({ causes }) => causes));
  const settled = first.changes.filter(({ causes }) => !causes.every((cause) => replanned.has(cause)));
  const known = new Set(first.subjects.map(({ subject }) => subject));
  return {
    subjects: [...first.subjects, ...second.subjects.filter(({ subject }) => !known.has(subject))],
    changes: [...settled, ...second.changes],
    mode: first.mode ?? second.mode,
  };
}

/** The plan's findings, and the faults that reading back has shown, which replace the plan's of the same kind. */
function findingsAfter({ findings }: ClusterPlan, outcomes: Map<string, Outcome>): Finding[] {
  const subject = ({ code, address }: Finding): string => `${code} ${address}`;
  const readBack = [...outcomes.values()].flatMap((outcome) => outcome.findings ?? []);
  const faults = readBack.filter(({ severity }) => severity !== "info");
  const outdated = new Set(faults.map(subject));
  return [...findings.filter((finding) => !outdated.has(subject(finding))), ...faults];
}

function editsOf({ observer }: OpenCloud, { edits }: ClusterPlan): AppliedCluster["edits"] {
  return async () => (edits ? observer.settle(edits) : []);
}

function executePlan(
  cloud: OpenCloud,
  plan: ClusterPlan,
  request: ApplyRequest,
): Promise<Map<string, Outcome>> {
  const { cluster, executor, laneWidth, onEvent } = request;
  const { observer, lifetime } = cloud;
  if (plan.steps.some((step) => changesCallerAccess(step, cloud.callerArn))) cloud.kube.expectRefusals();
  return executor.run({
    observer,
    rereads: new Rereads(observer),
    lifetime,
    cluster,
    judge: stepChecker(plan, request, request.reviewed),
    perform: createWriter(cloud),
    forgetRole(name) {
      observer.forget(roleFact, name);
      observer.forget(rolePoliciesFact, name);
    },
    laneWidth,
    onEvent,
  });
}
