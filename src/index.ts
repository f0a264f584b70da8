import { Readable } from "node:stream";
import { auditFleet } from "./engine/audit-fleet.ts";
import { doctorFleet } from "./engine/doctor/doctor.ts";
import { parseQuestion } from "./access/ask/question.ts";
import { handOverFromTerraform } from "./engine/handover.ts";
import type { Host } from "./engine/host.ts";
import { exportFleet } from "./engine/export-fleet.ts";
import { inspectFleet } from "./engine/inspect-fleet.ts";
import { applyJob } from "./engine/jobs/apply.ts";
import { planFleet } from "./engine/plan-fleet.ts";
import { renderClusters } from "./engine/render.ts";
import { run } from "./engine/run.ts";
import { failedHandover } from "./handover/terraform.ts";
import { explain as explainTarget, parseTarget } from "./inspect/explain.ts";
import { isComplete as hasNoGaps } from "./inspect/gaps.ts";
import { askWhoCan } from "./inspect/who-can.ts";
import { inputOfConfig, inputOfExport, inputOfTarget, loadConfig } from "./library/config.ts";
import { checkRequest, checkSource, checkText } from "./library/arguments.ts";
import { reportOf } from "./library/session.ts";
import type * as api from "./library/types.ts";
import { messageOf, runErrorOf } from "./model/failure.ts";
import type { Finding, Report, RunError } from "./model/plan.ts";
import { parseSavedPlan } from "./report/saved-plan.ts";
import { verdictOf } from "./report/summary.ts";

export type * from "./library/types.ts";

/* No function here rejects: as with `-o json`, a fault is in the result's `errors`. */

/** Reads and checks ClusterConfig files, with no network. */
export function load(
  sources: api.ConfigSource | api.ConfigSource[],
  options: api.LoadOptions = {},
): Promise<api.Config> {
  return loadConfig([sources].flat(), options);
}

/** Each cluster's plain ClusterConfig, with what SharedIdentity documents give it. */
export async function render(config: api.Config): Promise<api.RenderReport> {
  try {
    return structuredClone(renderClusters(inputOfConfig(config)));
  } catch (error) {
    return { formatVersion: 1, errors: [runErrorOf(error)], clusters: [] };
  }
}

/** What `apply` would do. It writes nothing. */
export function plan(config: api.Config, options: api.PlanOptions = {}): Promise<api.Report> {
  return reportOf(
    { declaration: () => inputOfConfig(config), optionSet: "change", options },
    async (fleet) => {
      const { report } = await planFleet(fleet, applyJob(options, fleet));
      return report;
    },
  );
}

/** Plans afresh and makes the changes. It writes nothing that `reviewed`, the result of a `plan`, does not show. */
export function apply(
  config: api.Config,
  reviewed: api.Report,
  options: api.ApplyOptions = {},
): Promise<api.Report> {
  return reportOf(
    { declaration: () => inputOfConfig(config), optionSet: "change", options },
    async (fleet) => {
      const saved = parseSavedPlan(JSON.stringify(reviewed ?? null), "The reviewed report");
      let fault: RunError | undefined;
      const host: Host = {
        approve: async () => "in advance",
        onEvent(event) {
          try {
            options.onProgress?.(event);
          } catch (error) {
            fault ??= { code: "usage", message: `options.onProgress threw: ${messageOf(error)}` };
            fleet.connection.lifetime.stop("The run was interrupted");
          }
        },
      };
      const { report } = await run(fleet, applyJob(options, fleet), host, saved);
      return fault ? { ...report, errors: [...report.errors, fault] } : report;
    },
  );
}

/** Who has what access to live clusters, and what is broken or risky. */
export function audit(
  clusters: api.Config | api.ClusterName,
  options: api.AuditOptions = {},
): Promise<api.AuditReport> {
  return reportOf({ declaration: () => inputOfTarget(clusters), optionSet: "audit", options }, (fleet) =>
    auditFleet(fleet, options.security),
  );
}

/** Each link from a ServiceAccount (`<namespace>/<name>`) to its role, or from a principal's ARN to the cluster. */
export function explain(
  clusters: api.Config | api.ClusterName,
  subject: string,
  options: api.ExplainOptions = {},
): Promise<api.ExplainReport> {
  return reportOf({ declaration: () => inputOfTarget(clusters), optionSet: "explain", options }, (fleet) => {
    checkText("subject", subject);
    const target = parseTarget(subject);
    const question = options.request && parseQuestion(options.request);
    return inspectFleet(fleet, (settle) => settle((snapshot) => explainTarget(target, snapshot, question)));
  });
}

/** Who may do one thing in Kubernetes or in AWS, each with its path. */
export function whoCan(
  clusters: api.Config | api.ClusterName,
  request: api.AccessRequest,
  options: api.WhoCanOptions = {},
): Promise<api.WhoCanReport> {
  return reportOf({ declaration: () => inputOfTarget(clusters), optionSet: "whoCan", options }, (fleet) => {
    checkRequest(request);
    const question = parseQuestion(request);
    const { indirect = false } = options;
    return inspectFleet(fleet, (settle) => askWhoCan(question, indirect, settle));
  });
}

/** The identity of live clusters, each as the YAML of a ClusterConfig. */
export function exportConfig(
  clusters: api.Config | api.ClusterName | api.AllClusters,
  options: api.ExportOptions = {},
): Promise<api.ExportReport> {
  return reportOf({ declaration: () => inputOfExport(clusters), optionSet: "export", options }, (fleet) =>
    exportFleet(fleet, options),
  );
}

/** The blocks that make Terraform forget what the files declare, from its state. It needs no network. */
export async function handoverTerraform(
  config: api.Config,
  state: api.ConfigSource,
): Promise<api.HandoverReport> {
  try {
    checkSource("state", state);
    const input = inputOfConfig(config);
    if (typeof state === "string") return await handOverFromTerraform(input, state, state);
    return await handOverFromTerraform(input, state.name, Readable.from([Buffer.from(state.text)]));
  } catch (error) {
    return failedHandover([runErrorOf(error)]);
  }
}

/** Whether an apply would work: the caller, the clock, the account, Kubernetes and the rights. It writes nothing. */
export function doctor(
  clusters: api.Config | api.ClusterName,
  options: api.PlanOptions = {},
): Promise<api.DoctorReport> {
  return reportOf({ declaration: () => inputOfTarget(clusters), optionSet: "change", options }, (fleet) =>
    doctorFleet(fleet, options),
  );
}

/** False where the command would exit with 1: something is wrong in the input, blocked, unreadable or unfinished. */
export function isComplete(
  report:
    | api.Report
    | api.AuditReport
    | api.ExplainReport
    | api.WhoCanReport
    | api.ExportReport
    | api.HandoverReport
    | api.DoctorReport,
): boolean {
  if (report.errors.length > 0) return false;
  if (report.clusters.every((cluster) => "changes" in cluster)) {
    const applied = report.clusters.some(({ summary }) => summary.applied !== undefined);
    return verdictOf(report as Report, applied).complete;
  }
  return report.clusters.every(({ findings }) => hasNoGaps(findings as Finding[]));
}
