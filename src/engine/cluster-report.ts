import { type ClusterConfig, countDeclared } from "../model/config.ts";
import type { Change, ClusterReport, Finding } from "../model/plan.ts";
import { accessNotes } from "../planner/access-notes.ts";
import { tidyFindings } from "../planner/changes.ts";
import { summarize } from "../report/summary.ts";
import type { OpenCloud } from "./open-cloud.ts";
import type { ClusterPlan } from "./plan-cluster.ts";

/** One cluster's part of the report: its plan, or, if `applied`, its results. */
export function clusterReport(
  { config, cloud }: { config: ClusterConfig; cloud: OpenCloud; plan: ClusterPlan },
  { changes, findings }: { changes: Change[]; findings: Finding[] },
  applied: boolean,
): ClusterReport {
  return {
    name: config.name,
    region: config.region,
    account: cloud.account,
    declared: countDeclared(config),
    access: accessNotes(changes),
    changes,
    findings: tidyFindings(findings),
    summary: summarize(changes, applied),
  };
}
