import { groupBy } from "../model/group.ts";
import type { AccessNote, Change, ClusterReport } from "../model/plan.ts";

export interface AccessRow extends AccessNote {
  /** Set when the change behind the note does not go through. */
  held?: "blocked" | "failed" | "skipped";
}

function heldBy(change: Change | undefined): AccessRow["held"] {
  if (change?.blocked) return "blocked";
  return change?.result === "failed" || change?.result === "skipped" ? change.result : undefined;
}

export function accessRows(cluster: ClusterReport): AccessRow[] {
  const changes = new Map(cluster.changes.map((change) => [change.address, change]));
  return cluster.access.map((note) => ({ ...note, held: heldBy(changes.get(note.address)) }));
}

/** Rows by subject, in their order. */
export function accessBySubject(rows: AccessRow[]): [subject: string, rows: AccessRow[]][] {
  return [...groupBy(rows, ({ subject }) => subject)];
}
