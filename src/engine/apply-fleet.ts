import { Executor } from "../executor/execute.ts";
import { Turns } from "../executor/turns.ts";
import type { Report } from "../model/plan.ts";
import { withWaivers } from "../rules/waivers.ts";
import { applyCluster } from "./apply-cluster.ts";
import { clusterReport } from "./cluster-report.ts";
import { clusterError, type Fleet } from "./fleet.ts";
import type { Host } from "./host.ts";
import { openCloud } from "./open-cloud.ts";
import type { FleetPlan } from "./plan-fleet.ts";
import { reviewOf } from "./review.ts";
import { skippedClusters } from "./since-report.ts";

interface ApplyConditions {
  /** The plan that somebody has reviewed. Nothing beyond it may be written. */
  reviewed?: Report;
  /** The plan has waited at a prompt, for any length of time. */
  waited: boolean;
}

export async function applyFleet(
  fleet: Fleet,
  plan: FleetPlan,
  host: Host,
  { reviewed, waited }: ApplyConditions,
): Promise<Report> {
  const { connection, rules } = fleet;
  const turns = new Turns();
  const executor = new Executor(plan.graph, turns);
  if (waited) for (const { cloud } of plan.clusters) cloud.observer.forgetAll();
  const results = await Promise.all(
    plan.clusters.map(async (cluster) => {
      const applied = await applyCluster(cluster.cloud, cluster.plan, {
        ...cluster.request,
        reviewed: reviewed && reviewOf(reviewed, cluster.report),
        cluster: cluster.label,
        executor,
        turns,
        deletes: plan.deletes,
        laneWidth: Math.ceil(connection.concurrency / 2),
        onEvent: (event) => host.onEvent(event),
        reopen: () => openCloud(cluster.config, { ...connection, cache: undefined }),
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
  return {
    formatVersion: 1,
    errors,
    clusters: withWaivers([...results.map(({ report }) => report), ...skippedClusters(fleet, true)], rules),
    since: plan.report.since,
  };
}
