import { KINDS } from "../../kinds/kinds.ts";
import type { ClusterConfig } from "../../model/config.ts";
import type { Goal, GoalSet, ReconcileOptions } from "../../model/goal.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { declarationOf } from "./declared.ts";
import { permissionSetRemovals } from "./permission-sets.ts";
import { goalFinder } from "./repairs.ts";

/** The goals of `delete`: remove what the file declares, except shared objects. */
export function deletionGoals(config: ClusterConfig, options: ReconcileOptions, snapshot: Snapshot): GoalSet {
  const file = declarationOf(config, options, snapshot);
  const goals: Goal[] = Object.values(KINDS).flatMap((kind) => kind.remove(file, (address) => find(address)));
  goals.push(...permissionSetRemovals(file, goals, snapshot));
  const find = goalFinder(goals);
  return { goals, findings: config.findings };
}
