import { isUnreadable } from "../model/field-values.ts";
import type { Action, Change, ClusterReport, Report, Summary } from "../model/plan.ts";
import { countOf } from "../model/words.ts";
import { PAST_TENSE } from "./change-lines.ts";

const WRITING_ACTIONS: Action[] = ["create", "update", "replace", "delete"];

/** An unreadable object counts as blocked and under no action, as nobody knows what it needs. */
export function summarize(changes: Change[], applied: boolean): Summary {
  const actions = { none: 0, create: 0, update: 0, replace: 0, delete: 0, blocked: 0 };
  const results = { applied: 0, adopted: 0, failed: 0, skipped: 0 };
  for (const change of changes) {
    if (!isUnreadable(change)) actions[change.action] += 1;
    if (change.blocked) actions.blocked += 1;
    if (change.result) results[change.result] += 1;
  }
  return applied ? { ...actions, ...results } : actions;
}

export function isPending(change: Change): boolean {
  return change.action !== "none" || change.blocked !== undefined;
}

export function isUnfinished(change: Change): boolean {
  return isPending(change) && change.result !== "applied" && change.result !== "adopted";
}

/** Whether this is the report of a run that writes. */
export function hasResults(report: Report): boolean {
  return report.clusters.some(
    ({ summary, changes }) => summary.applied !== undefined || changes.some((change) => change.result),
  );
}

export function clusterPlace({ region, account }: ClusterReport): string {
  return account ? `${region}, account ${account}` : region;
}

type Tally = [count: number, label: string];

function tallies(changes: Change[], applied: boolean): { always: Tally[]; ifAny: Tally[] } {
  const count = (test: (change: Change) => boolean): number => changes.filter(test).length;
  const unchanged: Tally = [count((change) => !isPending(change)), "unchanged"];
  if (!applied) {
    const unreadable = count(isUnreadable);
    const blocked = count((change) => change.blocked !== undefined) - unreadable;
    return {
      always: WRITING_ACTIONS.map((action) => [
        count((change) => change.action === action && !change.blocked),
        `to ${action}`,
      ]),
      ifAny: [[blocked, "blocked"], [unreadable, "unreadable"], unchanged],
    };
  }
  const done = WRITING_ACTIONS.map(
    (action): Tally => [
      count((change) => change.action === action && change.result === "applied"),
      PAST_TENSE[action],
    ],
  );
  const failed = count((change) => change.result === "failed");
  const adopted = count((change) => change.result === "adopted");
  return {
    always: [...done, [adopted, "adopted"], [failed, "failed"], [count(isUnfinished) - failed, "skipped"]],
    ifAny: [unchanged],
  };
}

function tallyText(counts: Tally[]): string {
  return counts.map(([count, label]) => `${count} ${label}`).join(", ");
}

function countErrorFindings(clusters: ClusterReport[]): number {
  return clusters.flatMap(({ findings }) => findings).filter(({ severity }) => severity === "error").length;
}

/** A cluster with no objects may be one that could not be read. */
export function hasNoChanges(cluster: ClusterReport): boolean {
  const { changes } = cluster;
  return changes.length > 0 && !changes.some(isPending) && countErrorFindings([cluster]) === 0;
}

/** One cluster's counts, without the zeros. */
export function clusterCounts(cluster: ClusterReport, applied: boolean): string {
  if (cluster.skipped) return "untouched, so not read";
  const { always, ifAny } = tallies(cluster.changes, applied);
  const errors = countErrorFindings([cluster]);
  const counts: Tally[] = [...always, ...ifAny, [errors, errors === 1 ? "error" : "errors"]];
  return tallyText(counts.filter(([count]) => count > 0)) || "nothing planned";
}

/** The sentence that closes a report. */
export interface Conclusion {
  complete: boolean;
  title: string;
  detail: string;
}

export function verdictOf(report: Report, applied: boolean): Conclusion {
  const verdict = verdictOfChanges(report, applied);
  return report.since ? { ...verdict, detail: `${verdict.detail} ${report.since.message}` } : verdict;
}

function verdictOfChanges(report: Report, applied: boolean): Conclusion {
  const changes = report.clusters.flatMap((cluster) => cluster.changes);
  const errors = report.errors.length + countErrorFindings(report.clusters);
  if (errors > 0 && changes.length === 0) {
    return { complete: false, title: "No plan was made:", detail: `${countOf(errors, "error")}.` };
  }
  const read = report.clusters.filter(({ skipped }) => !skipped).length;
  const scope = read > 1 ? ` across ${read} clusters` : "";
  if (errors === 0 && !changes.some(isPending)) {
    return {
      complete: true,
      title: "No changes.",
      detail: `${countOf(changes.length, "object")} checked${scope}.`,
    };
  }
  const { always, ifAny } = tallies(changes, applied);
  const counts = tallyText([...always, ...ifAny.filter(([count]) => count > 0)]);
  const detail = `${counts}${scope}${errors > 0 ? `; ${countOf(errors, "error")}` : ""}.`;
  const complete = errors === 0 && !changes.some(applied ? isUnfinished : (change) => change.blocked);
  if (applied) return { complete, title: complete ? "Done:" : "Not finished:", detail };
  return { complete, title: complete ? "Plan:" : "Incomplete plan:", detail };
}
