import type { ClusterConfig } from "../model/config.ts";
import type { GoalSet } from "../model/goal.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Selection } from "../planner/selection.ts";

/** The options of every command that writes, named as its flags are. */
export interface ChangeOptions {
  include?: string[];
  exclude?: string[];
  force?: string[];
  owner?: string;
}

/** What a command wants of each cluster. */
export interface Job {
  options: ChangeOptions;
  goalSet(config: ClusterConfig, snapshot: Snapshot): GoalSet;
  /** Names facts that the goals are sure to need, before the cluster has been read. */
  expect?: (config: ClusterConfig, snapshot: Snapshot) => void;
  /** Which goals to pursue, if not those that the options select. */
  selection?: Selection;
  /** What `--include` picks may rightly be gone already, as after a prune. */
  mayMatchNothing?: boolean;
}

export function selectionOf({ include = [], exclude = [] }: ChangeOptions): Selection {
  return { include, exclude };
}
