import { type Address, keyOf, type KindName, kindOf } from "../../model/address.ts";
import type { ClusterConfig } from "../../model/config.ts";
import type { Goal } from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { ClusterDeclaration, RunGoals } from "../kind.ts";

export const NOT_DECLARED = "is no longer in the file";
export const UNMANAGED = "is not in the file, and the prune is exclusive";

export interface ScanContext extends ClusterDeclaration {
  /** The goals of what the file declares. */
  goals: Goal[];
  run: RunGoals;
}

/** An undeclared object with our mark. */
export interface Leftover {
  /** The goal that removes it. */
  goal: Goal;
  section: string;
  /** The file has that section, so a prune may take it. */
  inFile: boolean;
}

/** An undeclared object with no mark. */
export interface Unmanaged {
  address: Address;
  what: string;
  /** The goal that removes it, if an exclusive prune may. */
  goal?: Goal;
}

export interface ScanResult {
  leftovers: Leftover[];
  unmanaged?: Unmanaged[];
}

export interface Scan {
  what: string;
  inFile: boolean;
  /** It reports unmanaged objects. */
  watched?: boolean;
  /**
   * When its reads are made. "its section": if the file has the section, or in any prune, which reports what
   * it leaves behind. "pruning": only in a prune of that section.
   */
  runs: "always" | "its section" | "pruning";
  find(context: ScanContext, snapshot: Snapshot): ScanResult;
  /** The tags or labels of all such objects, declared or not, from facts that the run reads anyway. */
  marks?(snapshot: Snapshot): StringMap[];
}

const SECTIONS = {
  serviceAccounts: "iam.serviceAccounts",
  associations: "iam.podIdentityAssociations",
  accessEntries: "accessConfig.accessEntries",
  mappings: "iamIdentityMappings",
  addons: "addons",
};

export function leftover(goal: Goal, section: keyof typeof SECTIONS, config: ClusterConfig): Leftover {
  return { goal, section: SECTIONS[section], inFile: config[section] !== undefined };
}

/** What a migration made belongs to the section of its earlier form too. */
export function sectionOfMigrated(
  config: ClusterConfig,
  own: keyof typeof SECTIONS,
  earlier: keyof typeof SECTIONS,
): keyof typeof SECTIONS {
  return config[own] === undefined && config[earlier] !== undefined ? earlier : own;
}

const OTHER_FORM = {
  serviceAccounts: "associations",
  associations: "serviceAccounts",
  accessEntries: "mappings",
  mappings: "accessEntries",
} as const;

/** Whether a section's unmanaged objects are reported. An intruder may use either form, so a drift check has both. */
export function watches(section: keyof typeof OTHER_FORM, { config, options }: ClusterDeclaration): boolean {
  return Boolean(config[section] ?? (options.failsOnUnmanaged && config[OTHER_FORM[section]]));
}

/** The keys of the objects of one kind that the file declares. */
export function declaredKeys(kind: KindName, { goals }: ScanContext): string[] {
  return goals.flatMap(({ address, incidental }) =>
    kindOf(address) === kind && !incidental ? [keyOf(address)] : [],
  );
}
