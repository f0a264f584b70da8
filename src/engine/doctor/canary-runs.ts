import { CANARY } from "../../doctor/canary-config.ts";
import { changesIn, isCanaryObject } from "../../doctor/canary-stages.ts";
import type { ClusterConfig } from "../../model/config.ts";
import type { Report } from "../../model/plan.ts";
import type { Fleet } from "../fleet.ts";
import type { Host } from "../host.ts";
import type { Job } from "../job.ts";
import { applyJob } from "../jobs/apply.ts";
import { deleteJob } from "../jobs/delete.ts";
import type { ConnectionOptions } from "../open-cloud.ts";
import { type FleetPlan, planFleet } from "../plan-fleet.ts";
import { run } from "../run.ts";

export type RoleForm = "stack" | "iam";

/** With a selection, a run does not look at the rest of the cluster. */
const OPTIONS = { owner: CANARY, include: [`*${CANARY}*`] };

/** Runs of the real engine, each of which knows nothing of the one before. */
export class CanaryRuns {
  private readonly connection: ConnectionOptions;
  private readonly onEvent: Host["onEvent"];

  constructor(connection: ConnectionOptions, onEvent: Host["onEvent"]) {
    this.connection = connection;
    this.onEvent = onEvent;
  }

  plan(config: ClusterConfig, roles: RoleForm): Promise<FleetPlan> {
    const fleet = this.fleetOf(config);
    return planFleet(fleet, applyJob({ ...OPTIONS, roles }, fleet));
  }

  /** `meanwhile` runs between the plan and its writes. */
  apply(config: ClusterConfig, roles: RoleForm, meanwhile?: () => Promise<unknown>): Promise<Report> {
    const fleet = this.fleetOf(config);
    return this.run(fleet, applyJob({ ...OPTIONS, roles }, fleet), meanwhile);
  }

  delete(config: ClusterConfig): Promise<Report> {
    return this.run(this.fleetOf(config), deleteJob(OPTIONS));
  }

  private fleetOf(config: ClusterConfig): Fleet {
    return {
      configs: [config],
      declared: [config],
      errors: [],
      connection: { ...this.connection, cache: new Map() },
    };
  }

  private async run(fleet: Fleet, job: Job, meanwhile?: () => Promise<unknown>): Promise<Report> {
    const host: Host = {
      onEvent: this.onEvent,
      async approve({ report }) {
        // The approval that the user gave covers the canary's own objects, and nothing that they might bring along.
        if (!changesIn(report).every(isCanaryObject)) return "withheld";
        await meanwhile?.();
        return "in advance";
      },
    };
    return (await run(fleet, job, host)).report;
  }
}
