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

/** A cluster's access notes by subject, in their order. */
export function accessBySubject(cluster: ClusterReport): [subject: string, rows: AccessRow[]][] {
  const changes = new Map(cluster.changes.map((change) => [change.address, change]));
  const rows = cluster.access.map((note) => ({ ...note, held: heldBy(changes.get(note.address)) }));
  return [...groupBy(rows, ({ subject }) => subject)];
}
