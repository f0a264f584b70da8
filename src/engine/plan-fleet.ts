import type { ClusterConfig } from "../model/config.ts";
import { Failure } from "../model/failure.ts";
import { OWNER_MARK, statedOwner } from "../model/ownership.ts";
import type { ClusterReport, Report } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type FleetStep, hasWork } from "../model/step.ts";
import { changesOf } from "../planner/changes.ts";
import { parseForce } from "../planner/guards/force.ts";
import { withWaivers } from "../rules/waivers.ts";
import { selectsNothing } from "../planner/selection.ts";
import { clusterReport } from "./cluster-report.ts";
import { DeleteLimit } from "./delete-limit.ts";
import { editsSince, type Fleet, onEachCluster } from "./fleet.ts";
import { type Job, selectionOf } from "./job.ts";
import { judgeTogether } from "./judge-together.ts";
import { type OpenCloud, openCloud } from "./open-cloud.ts";
import { type ClusterPlan, type PlanRequest, planCluster } from "./plan-cluster.ts";
import { isUntouched, sinceNote, skippedClusters } from "./since-report.ts";

export interface ClusterDraft {
  /** The cluster's name, with its place if the run has another of that name. */
  label: string;
  config: ClusterConfig;
  cloud: OpenCloud;
  request: PlanRequest;
  plan: ClusterPlan;
}

export interface PlannedCluster extends ClusterDraft {
  report: ClusterReport;
}

export interface FleetPlan {
  clusters: PlannedCluster[];
  graph: FleetStep[];
  report: Report;
  /** There is something to write. */
  pending: boolean;
  deletes: DeleteLimit;
  /** A rule has no answer, or too much would be deleted, so no cluster may be written to. */
  refused: boolean;
}

/** Plans every selected cluster and judges the plans together. It writes nothing. */
export async function planFleet(fleet: Fleet, job: Job): Promise<FleetPlan> {
  requireOwners(fleet, job);
  const force = (job.options.force ?? []).map(parseForce);
  const selection = job.selection ?? selectionOf(job.options);
  const touched = fleet.configs.filter((config) => !isUntouched(fleet, config));
  const { results, errors } = await onEachCluster({ ...fleet, configs: touched }, async (config) => {
    const guardrails = fleet.rules && { rules: fleet.rules, config };
    const request = {
      goalSet: (snapshot: Snapshot) => job.goalSet(config, snapshot),
      selection: { ...selection, only: editsSince(fleet, config)?.covers },
      force,
      guardrails,
    };
    const cloud = await openCloud(config, fleet.connection, (snapshot) => job.expect?.(config, snapshot));
    return { config, cloud, request, plan: await planCluster(cloud.observer, request) };
  });
  const drafts = results.map((result) => ({ ...result, label: labelOf(result, results) }));
  const graph = await judgeTogether(fleet, job, drafts);
  const clusters = drafts.map((draft) => {
    const { steps, access, findings } = draft.plan;
    return { ...draft, report: clusterReport(draft, { changes: changesOf(steps), access, findings }, false) };
  });

  const { include } = job.options;
  if (include && errors.length === 0 && clusters.every(({ plan }) => plan.steps.length === 0)) {
    const message = selectsNothing(include, fleet.since?.ref);
    if (!job.mayMatchNothing && !fleet.since) errors.push({ code: "nothing-selected", message });
    else clusters[0]?.report.findings.push({ code: "nothing-selected", severity: "warning", message });
  }
  const deletes = new DeleteLimit(job.options.maxDeletes);
  for (const { label, plan } of clusters) deletes.add(label, plan.steps);
  if (deletes.excess) errors.push(deletes.excess);
  const reports = withWaivers(
    [...clusters.map(({ report }) => report), ...skippedClusters(fleet, false)],
    fleet.rules,
  );
  return {
    clusters,
    deletes,
    refused: errors.some(({ code }) => code === "bad-rule" || code === "too-many-deletes"),
    graph,
    report: { formatVersion: 1, errors, clusters: reports, since: sinceNote(fleet) },
    pending: clusters.some(({ plan }) => plan.steps.some(({ decision }) => hasWork(decision))),
  };
}

/** Before any call, so that a wrong owner changes none of the clusters. */
function requireOwners({ configs }: Fleet, { options, needsOwner }: Job): void {
  const [unowned] = configs.filter((config) => statedOwner(options.owner, config) === undefined);
  if (!needsOwner || !unowned) return;
  throw new Failure(
    "usage",
    `--prune needs --owner, or the annotation ${OWNER_MARK} for the cluster ${unowned.name}, to say whose objects may go. Without either, they were made as --owner default.`,
  );
}

type OpenCluster = Pick<ClusterDraft, "config" | "cloud">;

function labelOf(cluster: OpenCluster, all: OpenCluster[]): string {
  const { name, region } = cluster.config;
  const hasNamesake = all.some((other) => other !== cluster && other.config.name === name);
  return hasNamesake ? `${name} (${region}, account ${cluster.cloud.account})` : name;
}
