import type { Scan } from "../../kinds/common/leftovers.ts";
import { sortedSet } from "../../model/json.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";

/** A mistyped or forgotten owner prunes nothing, and would pass for a cluster that matches its file. */
export function unknownOwnerFindings(scans: Scan[], owner: string, snapshot: Snapshot): Finding[] {
  const marks = mapTogether(scans, (scan) => attemptOr(() => scan.marks?.(snapshot) ?? [], [])).flat();
  const owners = sortedSet(marks.flatMap((tags) => tags[OWNER_MARK] ?? []));
  if (owners.length === 0 || owners.includes(owner)) return [];
  return [
    {
      code: "unknown-owner",
      severity: "warning",
      message: `Nothing that this run looked at has the mark of the owner "${owner}". The owners that it found are ${someOf(owners.map((name) => `"${name}"`))}.`,
      fix: `Check --owner, or the annotation ${OWNER_MARK}. For a new owner, this ends with its first object.`,
    },
  ];
}
