import { type ClusterConfig, countDeclared } from "../model/config.ts";
import type { AccessDiff } from "../model/grant.ts";
import type { Change, ClusterReport, Finding } from "../model/plan.ts";
import { tidyFindings } from "../planner/changes.ts";
import { accessNotes } from "../report/access-notes.ts";
import { summarize } from "../report/summary.ts";
import type { OpenCloud } from "./open-cloud.ts";

/** One cluster's part of the report: its plan, or, if `applied`, its results. */
export function clusterReport(
  { config, cloud }: { config: ClusterConfig; cloud: OpenCloud },
  { changes, access, findings }: { changes: Change[]; access: AccessDiff; findings: Finding[] },
  applied: boolean,
): ClusterReport {
  return {
    name: config.name,
    region: config.region,
    account: cloud.account,
    issuer: cloud.issuer,
    declared: countDeclared(config),
    access: accessNotes(access, changes),
    changes,
    findings: tidyFindings(findings),
    summary: summarize(changes, applied),
    grants: access.subjects,
  };
}
