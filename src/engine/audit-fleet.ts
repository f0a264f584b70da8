import { type Audit, audit, countFindings } from "../inspect/audit/audit.ts";
import type { Inspection } from "../inspect/report.ts";
import { tidyFindings } from "../planner/changes.ts";
import { withWaivers } from "../rules/waivers.ts";
import type { Fleet } from "./fleet.ts";
import { inspectFleet } from "./inspect-fleet.ts";

/** Audits every cluster, under the fleet's rules and waivers. */
export async function auditFleet(fleet: Fleet, security: boolean = false): Promise<Inspection<Audit>> {
  const { rules } = fleet;
  const securityAt = security ? Date.now() : undefined;
  const report = await inspectFleet(fleet, (settle, config) =>
    settle((snapshot) => audit(snapshot, rules && { rules, config }, securityAt)),
  );
  const clusters = withWaivers(report.clusters, rules).map((cluster) => ({
    ...cluster,
    findings: tidyFindings(cluster.findings),
    summary: countFindings(cluster.findings),
  }));
  return { ...report, clusters };
}
