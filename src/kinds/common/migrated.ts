import { type Goal, type ReconcileOptions, unchanged } from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import { isMigratedBy } from "../../model/ownership.ts";
import { attemptOptional, type Snapshot, Unreadable } from "../../model/snapshot.ts";

/** For `delete`: the file declares the earlier form, so the object goes only if a migration made it from ours. */
export function onlyIfMigrated(
  removal: Goal,
  tagsOf: (snapshot: Snapshot) => StringMap | undefined,
  options: ReconcileOptions,
): Goal {
  return {
    ...removal,
    incidental: true,
    decide(snapshot, planning) {
      const tags = attemptOptional(() => tagsOf(snapshot));
      const isOurs = tags && !(tags instanceof Unreadable) && isMigratedBy(tags, options);
      return isOurs
        ? removal.decide(snapshot, planning)
        : unchanged("was not migrated from an object with this owner's mark");
    },
  };
}
