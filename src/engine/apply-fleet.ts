import type { ClusterReport, Report } from "../model/plan.ts";
import { clusterPlace } from "../report/summary.ts";
import { applyCluster } from "./apply-cluster.ts";
import { clusterReport } from "./cluster-report.ts";
import { clusterError, type Fleet } from "./fleet.ts";
import type { Host } from "./host.ts";
import { openCloud } from "./open-cloud.ts";
import type { FleetPlan } from "./plan-fleet.ts";
import { reviewOf } from "./review.ts";

interface Terms {
  /** The plan that somebody has reviewed. Nothing beyond it may be written. */
  reviewed?: Report;
  /** The plan has waited at a prompt, for any length of time. */
  waited: boolean;
}

export async function applyFleet(
  { connection }: Fleet,
  plan: FleetPlan,
  host: Host,
  { reviewed, waited }: Terms,
): Promise<Report> {
  const results = await Promise.all(
    plan.clusters.map(async (cluster) => {
      const label = labelOf(cluster.report, plan.report);
      const applied = await applyCluster(cluster.cloud, cluster.plan, {
        ...cluster.request,
        reviewed: reviewed && reviewOf(reviewed, cluster.report),
        waited,
        laneWidth: Math.ceil(connection.concurrency / 2),
        onEvent: (event) => host.onEvent({ ...event, cluster: label }),
        reopen: () => openCloud(cluster.config, { ...connection, listings: undefined }),
      });
      return { config: cluster.config, applied, report: clusterReport(cluster, applied, true) };
    }),
  );
  const errors = [...plan.report.errors];
  for (const { config, applied } of results) {
    try {
      await host.saveEdits?.(config, await applied.edits());
    } catch (error) {
      errors.push(clusterError(config, error));
    }
  }
  return { formatVersion: 1, errors, clusters: results.map(({ report }) => report) };
}

function labelOf(cluster: ClusterReport, { clusters }: Report): string {
  const hasNamesake = clusters.some((other) => other !== cluster && other.name === cluster.name);
  return hasNamesake ? `${cluster.name} (${clusterPlace(cluster)})` : cluster.name;
}
