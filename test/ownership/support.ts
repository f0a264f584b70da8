import { expect } from "vitest";
import type { Job } from "../../src/engine/job.ts";
import { type ApplyOptions, applyJob } from "../../src/engine/jobs/apply.ts";
import { run } from "../../src/engine/run.ts";
import type { ConfigEdit } from "../../src/model/config-edit.ts";
import type { Change, Finding, Report } from "../../src/model/plan.ts";
import { verdictOf } from "../../src/report/summary.ts";
import { fleetOf } from "../faults/support/host.ts";
import { type Bed, clusterConfig, type ConfigSpec } from "../support/index.ts";

export const PRUNE: ApplyOptions = { prune: true, owner: "default" };

export interface Outcome {
  report: Report;
  changes: Change[];
  findings: Finding[];
  /** What `--write-config` would do. */
  edits: ConfigEdit[];
  /** The names of the calls that wrote. */
  writes: string[];
  found(code: string): Finding[];
}

/** Runs a job in this process, and requires that it ends as exit 0 would. */
export async function carryOut(bed: Bed, file: ConfigSpec, job: Job): Promise<Outcome> {
  const edits: ConfigEdit[] = [];
  const firstCall = bed.sandbox.calls.length;
  const { report } = await run(fleetOf(bed.sandbox, clusterConfig(file)), job, {
    onEvent() {},
    approve: async () => "as shown",
    saveEdits: async (_config, made) => void edits.push(...made),
  });
  expect(verdictOf(report, true).complete, JSON.stringify(report, null, 1)).toBe(true);
  const findings = report.clusters.flatMap((cluster) => cluster.findings);
  return {
    report,
    changes: report.clusters.flatMap((cluster) => cluster.changes).filter(({ action }) => action !== "none"),
    findings,
    edits,
    writes: bed.sandbox.calls.slice(firstCall).flatMap((call) => (call.isWrite ? [call.operation] : [])),
    found: (code) => findings.filter((finding) => finding.code === code),
  };
}

export function apply(bed: Bed, file: ConfigSpec, options: ApplyOptions = {}): Promise<Outcome> {
  return carryOut(bed, file, applyJob(options, { errors: [], declared: [] }));
}
