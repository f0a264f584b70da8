import type { ClusterConfig } from "../model/config.ts";
import type { ClusterReport, Report } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hasWork } from "../model/step.ts";
import { changesOf } from "../planner/changes.ts";
import { parseForce } from "../planner/guards/force.ts";
import { clusterReport } from "./cluster-report.ts";
import { type Fleet, onEachCluster } from "./fleet.ts";
import { type Job, selectionOf } from "./job.ts";
import { type OpenCloud, openCloud } from "./open-cloud.ts";
import { type ClusterPlan, type PlanRequest, planCluster } from "./plan-cluster.ts";

export interface PlannedCluster {
  config: ClusterConfig;
  cloud: OpenCloud;
  request: PlanRequest;
  plan: ClusterPlan;
  report: ClusterReport;
}

export interface FleetPlan {
  clusters: PlannedCluster[];
  report: Report;
  /** There is something to write. */
  pending: boolean;
}

/** Plans every selected cluster, and writes nothing. */
export async function planFleet(fleet: Fleet, job: Job): Promise<FleetPlan> {
  const force = (job.options.force ?? []).map(parseForce);
  const selection = job.selection ?? selectionOf(job.options);
  const { results: clusters, errors } = await onEachCluster(fleet, async (config) => {
    const request = { goalSet: (snapshot: Snapshot) => job.goalSet(config, snapshot), selection, force };
    const cloud = await openCloud(config, fleet.connection, (snapshot) => job.expect?.(config, snapshot));
    const plan = await planCluster(cloud.observer, request);
    const shown = { changes: changesOf(plan.steps), findings: plan.findings };
    return { config, cloud, request, plan, report: clusterReport({ config, cloud, plan }, shown, false) };
  });

  const { include } = job.options;
  if (include && errors.length === 0 && clusters.every(({ plan }) => plan.steps.length === 0)) {
    const message = `--include ${include.join(",")} selects nothing. It takes globs on an address or on <namespace>/<name>.`;
    if (!job.mayMatchNothing) errors.push({ code: "nothing-selected", message });
    else clusters[0]?.report.findings.push({ code: "nothing-selected", severity: "warning", message });
  }
  return {
    clusters,
    report: { formatVersion: 1, errors, clusters: clusters.map(({ report }) => report) },
    pending: clusters.some(({ plan }) => plan.steps.some(({ decision }) => hasWork(decision))),
  };
}
