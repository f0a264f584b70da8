import type { ClusterConfig } from "../model/config.ts";
import type { ConfigEdit } from "../model/config-edit.ts";
import type { Report } from "../model/plan.ts";
import type { ProgressEvent } from "../model/progress.ts";

/**
 * `in advance` was given without a look at this plan, as by `--approve`. `as shown` was given for this plan,
 * perhaps much later, so the run reads again and does no more than the plan shows.
 */
export type Approval = "in advance" | "as shown" | "withheld";

/** Whoever starts a run: the command line, the library or a test. */
export interface Host {
  /** Asked once, before any write. `pending` is false if the plan has nothing to write. */
  approve(plan: { report: Report; pending: boolean }): Promise<Approval>;
  onEvent(event: ProgressEvent): void;
  /** Makes a cluster's files say what a migration has done. */
  saveEdits?: (config: ClusterConfig, edits: ConfigEdit[]) => Promise<void>;
}
