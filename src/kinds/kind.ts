import type { Address } from "../model/address.ts";
import type { ClusterConfig } from "../model/config.ts";
import type { Goal, ReconcileOptions } from "../model/goal.ts";
import type { LiveCluster } from "./cluster/live.ts";
import type { ExportContext } from "./common/export-draft.ts";
import type { Drafted } from "./common/export-item.ts";
import type { Scan, ScanContext } from "./common/leftovers.ts";
import type { NamedSet } from "./common/permission-sets.ts";
import type { KindRights, PermissionsRun } from "./common/rights.ts";
import type { WorkloadSpecs } from "./common/workload-specs.ts";

/** One cluster's file, with what several kinds need to know of it. */
export interface ClusterDeclaration {
  /** With roles in place of permission sets. */
  config: ClusterConfig;
  sets: NamedSet[];
  specs: WorkloadSpecs;
  options: ReconcileOptions;
  cluster: LiveCluster;
}

/** The pure side of one kind of object. Its readers and write handlers are in `registry.ts`. */
export interface Kind {
  /** The goals of `plan` and `apply`. Only `auth-mode` gets `others`, to order its stages around them. */
  declare(file: ClusterDeclaration, others: Goal[]): Goal[];
  /** The goals of `delete`. */
  remove(file: ClusterDeclaration, run: RunGoals): Goal[];
  /** Where to look for objects that have our mark and are no longer in the file. */
  leftovers(context: ScanContext): Scan[];
  /** Its live objects, as a file could declare them. */
  export(draft: ExportContext): Drafted[];
  permissions(run: PermissionsRun): KindRights;
}

/** Finds any goal of the run by its address. The run is complete only by the time a goal is decided. */
export type RunGoals = (address: Address) => Goal | undefined;

/** The reason that `delete` gives. */
export const DECLARED = "the file declares it";

/** For a part that a kind does not have. */
export function none(): never[] {
  return [];
}
