import { type Address, keyOf, type KindName, kindOf } from "../../model/address.ts";
import type { ClusterConfig } from "../../model/config.ts";
import type { Goal } from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Declaration, RunGoals } from "../kind.ts";

export const NOT_DECLARED = "is no longer in the file";

export interface ScanContext extends Declaration {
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

export interface Found {
  leftovers: Leftover[];
  findings?: Finding[];
}

export interface Scan {
  what: string;
  inFile: boolean;
  /**
   * When its reads are made. "its section": if the file has the section, or in any prune, which reports what
   * it leaves behind. "pruning": only in a prune of that section.
   */
  runs: "always" | "its section" | "pruning";
  find(context: ScanContext, snapshot: Snapshot): Found;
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

export function leftAlone(address: Address, what: string): Finding {
  const message = `The cluster has this ${what}, and the file does not. It is left alone, and its access remains.`;
  return { code: "unmanaged", severity: "info", address, message };
}

/** The keys of the objects of one kind that the file declares. */
export function declaredKeys(kind: KindName, { goals }: ScanContext): string[] {
  return goals.flatMap(({ address, incidental }) =>
    kindOf(address) === kind && !incidental ? [keyOf(address)] : [],
  );
}
