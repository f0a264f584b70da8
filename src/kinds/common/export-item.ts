import type { Address } from "../../model/address.ts";
import { type Json, stableJson } from "../../model/json.ts";

/** A part of the file. A field that is undefined is not written. */
export interface Fields {
  [key: string]: Json | Fields | Fields[] | undefined;
}

export type Section =
  | "withOIDC"
  | "serviceAccounts"
  | "podIdentityAssociations"
  | "authenticationMode"
  | "accessEntries"
  | "iamIdentityMappings"
  | "addons";

/** One live object, and how the file could declare it. */
export interface ExportItem {
  section: Section;
  address: Address;
  /** The other changes that a plan has for it, such as its role's. */
  alsoAt: Address[];
  /** Ways to write it, the most detailed first. The first that plans as unchanged is written. */
  forms: (Json | Fields)[];
  /** Comments that go above it. */
  remarks: string[];
  /** Its first form did not plan as unchanged, and was dropped. */
  simplified?: boolean;
}

export interface LeftOut {
  address: Address;
  /** `owned`: it is someone else's to keep. `undeclarable`: a file with it would be refused, or plan a change. */
  kind: "owned" | "undeclarable";
  reason: string;
  /** The manager that `--exclude-manager` named. */
  manager?: string;
}

export type Drafted = ExportItem | LeftOut;

export function item(
  section: Section,
  address: Address,
  forms: (Json | Fields | undefined)[],
  rest: Partial<Pick<ExportItem, "alsoAt" | "remarks">> = {},
): ExportItem {
  const distinct = new Map(
    forms.filter((form) => form !== undefined).map((form) => [stableJson(form), form]),
  );
  return { section, address, forms: [...distinct.values()], alsoAt: [], remarks: [], ...rest };
}

export function owned(address: Address, reason: string): LeftOut {
  return { address, kind: "owned", reason };
}

export function undeclarable(address: Address, reason: string): LeftOut {
  return { address, kind: "undeclarable", reason };
}
