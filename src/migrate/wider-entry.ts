import { lossText, widerThanRow } from "../access/losses.ts";
import { entryOfPrincipal, type LiveEntry } from "../kinds/access-entry/live.ts";
import type { Row } from "../model/access.ts";
import { addressOf } from "../model/address.ts";
import type { Finding } from "../model/plan.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";

export function widerEntries(rows: Row[], snapshot: Snapshot): Finding[] {
  return mapTogether(rows, (row) => {
    const live = entryOfPrincipal(row.arn, snapshot);
    return live ? widerEntryFindings(live, row, snapshot) : [];
  }).flat();
}

/** Of duplicate rows eksctl migrates the first, though the last counts, so its entry can undo a demotion. */
export function widerEntryFindings(live: LiveEntry, row: Row, snapshot: Snapshot): Finding[] {
  const extra = widerThanRow(row, live, snapshot);
  if (extra.length === 0) return [];
  return [
    {
      code: "entry-wider-than-row",
      severity: "warning",
      address: addressOf("access-entry", live.principalArn),
      message: `The entry of ${live.principalArn} overrides its aws-auth row, and gives more: ${lossText(extra)}. It is left as it is, and --write-config does not copy that into the file.`,
      fix: "Declare the entry with the groups and policies that it should have, and apply.",
    },
  ];
}
