import { stableJson } from "../model/json.ts";
import type { ClusterReport, Finding, Report } from "../model/plan.ts";

function findingKey({ name, region, account }: ClusterReport, finding: Finding): string {
  return stableJson({ name, region, account, finding });
}

/** A result without the findings that its plan has shown. Errors stay, as they explain the exit code. */
export function withoutRepeats(result: Report, plan: Report): Report {
  const shown = new Set(
    plan.clusters.flatMap((cluster) => cluster.findings.map((finding) => findingKey(cluster, finding))),
  );
  const clusters = result.clusters.map((cluster) => ({
    ...cluster,
    findings: cluster.findings.filter(
      (finding) => finding.severity === "error" || !shown.has(findingKey(cluster, finding)),
    ),
  }));
  return { ...result, clusters };
}
