import type { ClusterConfig } from "../model/config.ts";
import { defaultOptions, type GoalSet, type ReconcileOptions } from "../model/goal.ts";
import { statedOwner } from "../model/ownership.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Selection } from "../planner/selection.ts";

/** The options of every command that writes, named as its flags are. */
export interface ChangeOptions {
  include?: string[];
  exclude?: string[];
  force?: string[];
  owner?: string;
  maxDeletes?: number;
}

/** What a command wants of each cluster. */
export interface Job {
  options: ChangeOptions;
  goalSet(config: ClusterConfig, snapshot: Snapshot): GoalSet;
  /** Names facts that the goals are sure to need, before the cluster has been read. */
  expect?: (config: ClusterConfig, snapshot: Snapshot) => void;
  /** The job removes objects by their owner's mark, so the owner must be stated and does not default. */
  needsOwner?: boolean;
  /** Overrides the selection that `include` and `exclude` make. */
  selection?: Selection;
  /** An `--include` that matches nothing is only a warning, as an earlier run may have removed the object. */
  mayMatchNothing?: boolean;
  /** The job deletes what the selected clusters' files declare, so those files do not count as users of a role. */
  removesDeclared?: boolean;
}

/** What is wanted of one cluster when no flag but `--owner` is given. */
export function optionsFor(config: ClusterConfig, { owner }: Pick<ChangeOptions, "owner">): ReconcileOptions {
  return defaultOptions({ owner: statedOwner(owner, config) });
}

export function selectionOf({ include = [], exclude = [] }: ChangeOptions): Selection {
  return { include, exclude };
}
