import type { Report } from "../model/plan.ts";
import { applyFleet } from "./apply-fleet.ts";
import type { Fleet } from "./fleet.ts";
import type { Host } from "./host.ts";
import type { Job } from "./job.ts";
import { planFleet } from "./plan-fleet.ts";
import { reviewErrors } from "./review.ts";
import { skippedWork } from "./since-report.ts";

export interface Run {
  /** The results if the run went ahead, and otherwise the plan. */
  report: Report;
  /** The plan had something to write. */
  pending: boolean;
  applied: boolean;
}

/** Plans, gets approval, and makes the changes. With a `saved` plan, nothing beyond it is written. */
export async function run(fleet: Fleet, job: Job, host: Host, saved?: Report): Promise<Run> {
  const plan = await planFleet(fleet, job);
  const { report, pending } = plan;
  if (plan.refused) return { report, pending, applied: false };

  const unreviewed = saved
    ? [...plan.clusters.flatMap((cluster) => reviewErrors(saved, cluster)), ...skippedWork(saved, fleet)]
    : [];
  if (unreviewed.length > 0) {
    return { report: { ...report, errors: [...report.errors, ...unreviewed] }, pending, applied: false };
  }

  const approval = await host.approve({ report, pending });
  if (approval === "withheld") return { report, pending, applied: false };

  const waited = approval === "as shown";
  const reviewed = saved ?? (waited ? report : undefined);
  return { report: await applyFleet(fleet, plan, host, { reviewed, waited }), pending, applied: true };
}
