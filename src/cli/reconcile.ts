import { type Applied, applyCluster } from "../engine/apply-cluster.ts";
import { type OpenCloud, openCloud } from "../engine/open-cloud.ts";
import { type ClusterPlan, type PlanRequest, planCluster } from "../engine/plan-cluster.ts";
import { type ClusterConfig, countDeclared } from "../model/config.ts";
import type { GoalSet } from "../model/goal.ts";
import type { Change, ClusterReport, Finding, Report, RunError } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hasWork } from "../model/step.ts";
import { accessNotes } from "../planner/access-notes.ts";
import { changesOf, tidyFindings } from "../planner/changes.ts";
import { parseForce } from "../planner/guards/force.ts";
import type { Selection } from "../planner/selection.ts";
import { clusterPlace, summarize, verdictOf } from "../report/summary.ts";
import { renderPlanText } from "../report/text.ts";
import { EXIT } from "./exit-codes.ts";
import type { ChangeFlags } from "./flags.ts";
import { printReport, textOptions } from "./print.ts";
import { askForApproval, canAsk, departures, readSavedPlan, reviewedChanges } from "./review.ts";
import { clusterError, type Session } from "./session.ts";

/** What a command wants of each cluster. */
export interface Job {
  flags: ChangeFlags;
  goalSet(config: ClusterConfig, snapshot: Snapshot): GoalSet;
  /** Names facts that the goals are sure to need, before the cluster has been read. */
  expect?: (config: ClusterConfig, snapshot: Snapshot) => void;
  selection: Selection;
  /** What `--include` picks may rightly be gone already, as after a prune. */
  mayMatchNothing?: boolean;
}

interface Planned {
  config: ClusterConfig;
  cloud: OpenCloud;
  request: PlanRequest;
  plan: ClusterPlan;
  report: ClusterReport;
}

interface FleetPlan {
  clusters: Planned[];
  report: Report;
  pending: boolean;
}

export function selectionOf({ include = [], exclude = [] }: ChangeFlags): Selection {
  return { include, exclude };
}

/** Prints the plan. `pendingCode` is the exit code for a complete plan that has changes. */
export async function showPlan(session: Session, job: Job, pendingCode: number): Promise<number> {
  const fleet = await planFleet(session, job);
  printReport(fleet.report, job.flags, "plan");
  return planExitCode(fleet, pendingCode);
}

/** Plans every cluster, gets approval, and makes the changes. */
export async function carryOut(session: Session, job: Job): Promise<number> {
  const { flags } = job;
  const saved = flags.plan === undefined ? undefined : await readSavedPlan(flags.plan);
  const fleet = await planFleet(session, job);
  const unreviewed = fleet.clusters.flatMap(({ report, plan }) =>
    saved ? departures(saved, report, plan.steps) : [],
  );
  fleet.report.errors.push(...unreviewed);
  const asking = !flags.approve && fleet.pending && canAsk() && !session.connection.lifetime.stopped;
  if (unreviewed.length > 0 || !(flags.approve || asking)) {
    printReport(fleet.report, flags, "plan");
    if (fleet.pending)
      session.progress.log(`Nothing was changed.${flags.approve ? "" : " Add --approve to go ahead."}`);
    return planExitCode(fleet, EXIT.pending);
  }

  const showsPlan = fleet.pending && flags.output === "text";
  if (showsPlan) printReport(fleet.report, flags, "plan");
  else if (asking) process.stderr.write(renderPlanText(fleet.report, textOptions(flags, process.stderr)));
  if (asking && !(await askForApproval(session.connection.lifetime))) {
    if (!showsPlan) printReport(fleet.report, flags, "plan");
    session.progress.log("Nothing was changed.");
    return planExitCode(fleet, EXIT.pending);
  }

  if (showsPlan) process.stdout.write("\n");
  const result = await applyFleet(session, flags, fleet, saved ?? (asking ? fleet.report : undefined));
  session.progress.close();
  if (showsPlan) process.stdout.write("\n");
  printReport(result, flags, showsPlan ? "result" : "plan");
  return verdictOf(result, true).complete ? EXIT.ok : EXIT.failed;
}

function planExitCode({ report, pending }: FleetPlan, pendingCode: number): number {
  if (!verdictOf(report, false).complete) return EXIT.failed;
  return pending ? pendingCode : EXIT.ok;
}

async function planFleet({ input, connection }: Session, job: Job): Promise<FleetPlan> {
  const force = (job.flags.force ?? []).map(parseForce);
  const attempts = input.configs.map(async (config): Promise<Planned | RunError> => {
    const request = {
      goalSet: (snapshot: Snapshot) => job.goalSet(config, snapshot),
      selection: job.selection,
      force,
    };
    try {
      const cloud = await openCloud(config, connection, (snapshot) => job.expect?.(config, snapshot));
      const plan = await planCluster(cloud.observer, request);
      return {
        config,
        cloud,
        request,
        plan,
        report: clusterReport(config, cloud, changesOf(plan.steps), plan.findings),
      };
    } catch (error) {
      return clusterError(config, error);
    }
  });
  const outcomes = await Promise.all(attempts);
  const clusters = outcomes.filter((outcome) => "plan" in outcome);
  const errors = [...input.errors, ...outcomes.filter((outcome) => "code" in outcome)];

  const { include } = job.flags;
  if (include && errors.length === 0 && clusters.every(({ plan }) => plan.steps.length === 0)) {
    const message = `--include ${include.join(",")} selects nothing. It takes globs on an address or on <namespace>/<name>.`;
    if (!job.mayMatchNothing) errors.push({ code: "nothing-selected", message });
    else clusters[0]?.report.findings.push({ code: "nothing-selected", severity: "warning", message });
  }
  return {
    clusters,
    report: { formatVersion: 1, errors, clusters: clusters.map(({ report }) => report) },
    pending: clusters.some(({ plan }) => plan.steps.some(({ decision }) => hasWork(decision))),
  };
}

async function applyFleet(
  session: Session,
  flags: ChangeFlags,
  fleet: FleetPlan,
  reviewed: Report | undefined,
): Promise<Report> {
  const { connection, progress } = session;
  const results = await Promise.all(
    fleet.clusters.map(async ({ config, cloud, plan, request, report }) => {
      const applied = await applyCluster(cloud, plan, {
        ...request,
        reviewed: reviewed && reviewedChanges(reviewed, report),
        waited: !flags.approve,
        laneWidth: Math.ceil(flags.concurrency / 2),
        onEvent: (event) => progress.onEvent({ ...event, cluster: labelOf(report, fleet.report) }),
        reopen: () => openCloud(config, { ...connection, listings: undefined }),
      });
      return {
        config,
        applied,
        report: clusterReport(config, cloud, applied.changes, applied.findings, true),
      };
    }),
  );
  const errors = [...fleet.report.errors];
  for (const { config, applied } of flags.writeConfig ? results : []) {
    await recordInFile(session, config, applied).catch((error: unknown) =>
      errors.push(clusterError(config, error)),
    );
  }
  return { formatVersion: 1, errors, clusters: results.map(({ report }) => report) };
}

function labelOf(cluster: ClusterReport, { clusters }: Report): string {
  const hasNamesake = clusters.some((other) => other !== cluster && other.name === cluster.name);
  return hasNamesake ? `${cluster.name} (${clusterPlace(cluster)})` : cluster.name;
}

async function recordInFile(
  { input, progress }: Session,
  config: ClusterConfig,
  applied: Applied,
): Promise<void> {
  const { writeConfig } = await import("./write-config.ts");
  for (const name of await writeConfig(input, config, await applied.edits()))
    progress.log(`Updated ${name}.`);
}

function clusterReport(
  config: ClusterConfig,
  cloud: OpenCloud,
  changes: Change[],
  findings: Finding[],
  applied = false,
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
