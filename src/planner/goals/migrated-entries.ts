import { lossText, widerThanRow } from "../../access/losses.ts";
import { translateRow } from "../../access/translate-row.ts";
import { diffEntry, entryGoal } from "../../kinds/access-entry/diff.ts";
import { entryFact, entryIndex, liveEntry, type LiveEntry } from "../../kinds/access-entry/live.ts";
import type { ClusterDeclaration } from "../../kinds/kind.ts";
import { type Row, STANDARD } from "../../model/access.ts";
import { addressOf } from "../../model/address.ts";
import { principalKey, withoutRolePath } from "../../model/arn.ts";
import { type Decision, type Goal, type ReconcileOptions, refused, unchanged } from "../../model/goal.ts";
import { isMigratedBy } from "../../model/ownership.ts";
import { attemptOptional, type Snapshot, Unreadable } from "../../model/snapshot.ts";

const NO_MIGRATED_ENTRY = "was not migrated from this row";

/** An entry hides its row. So one that a migration made from a row of ours follows the row that the file declares. */
export function migratedEntryGoals({ config, options }: ClusterDeclaration): Goal[] {
  const declared = new Set(config.accessEntries?.map(({ principalArn }) => principalKey(principalArn)));
  return (config.mappings ?? []).flatMap((mapping): Goal[] => {
    if (mapping.type !== "principal" || declared.has(principalKey(mapping.arn))) return [];
    const row = {
      arn: withoutRolePath(mapping.arn),
      username: mapping.username,
      groups: mapping.groups ?? [],
    };
    return [
      {
        ...entryGoal({ principalArn: mapping.arn, marks: {}, modePlanned: false }, options),
        // A prune or a node repair may have a goal at the same address.
        stage: "row",
        needs: [],
        incidental: true,
        aliases: [addressOf("aws-auth", row.arn)],
        decide: (snapshot) => followRow(row, options, snapshot),
      },
    ];
  });
}

function followRow(declared: Row, options: ReconcileOptions, snapshot: Snapshot): Decision {
  const live = attemptOptional(() => migratedEntry(declared.arn, options, snapshot));
  if (!live || live instanceof Unreadable) return unchanged(NO_MIGRATED_ENTRY);
  const row = { ...declared, username: keepingPrefix(declared.username, live) };
  const translation = translateRow(row, snapshot);
  if ("entry" in translation && translation.entry.type === STANDARD) {
    const decision = diffEntry({ ...translation.entry, marks: {}, modePlanned: false }, options, snapshot);
    return { ...decision, reason: "was migrated from a row, which the file states otherwise" };
  }
  const extra = widerThanRow(row, live, snapshot);
  if (extra.length === 0) return unchanged("gives no more than its row");
  const message = `The entry was migrated from a row that the file has changed since, and still gives ${lossText(extra)}. It cannot say what the row says now. Declare it under accessConfig.accessEntries.`;
  return refused("update", "entry-overrides", message);
}

function migratedEntry(arn: string, options: ReconcileOptions, snapshot: Snapshot): LiveEntry | undefined {
  const [listed] = entryIndex(snapshot).get(principalKey(arn)) ?? [];
  const entry = listed === undefined ? undefined : snapshot.get(entryFact, listed);
  const isMigrated = entry?.type === STANDARD && isMigratedBy(entry.tags, options);
  return isMigrated ? liveEntry(entry.principalArn, snapshot) : undefined;
}

/** `--username-prefix` gave a session name the colon that EKS needs. */
function keepingPrefix(username: string | undefined, live: LiveEntry): string | undefined {
  const isPrefixed = username?.includes("{{SessionName") && live.username?.endsWith(`:${username}`);
  return isPrefixed ? live.username : username;
}
