import type { AccessNote, Change, ClusterReport } from "../model/plan.ts";

export interface AccessRow extends AccessNote {
  /** Set when the change behind the note does not go through. */
  held?: "blocked" | "failed" | "skipped";
}

function heldBy(change: Change | undefined): AccessRow["held"] {
  if (change?.blocked) return "blocked";
  return change?.result === "failed" || change?.result === "skipped" ? change.result : undefined;
}

/** A cluster's access notes by subject, the subjects with a risk first. */
export function accessBySubject(cluster: ClusterReport): [subject: string, rows: AccessRow[]][] {
  const changes = new Map(cluster.changes.map((change) => [change.address, change]));
  const subjects = new Map<string, AccessRow[]>();
  for (const note of cluster.access) {
    const rows = subjects.get(note.subject) ?? [];
    rows.push({ ...note, held: heldBy(changes.get(note.address)) });
    subjects.set(note.subject, rows);
  }
  const risk = (rows: AccessRow[]): number => Number(rows.some(({ risks }) => risks.length > 0));
  return [...subjects].sort(([, left], [, right]) => risk(right) - risk(left));
}
