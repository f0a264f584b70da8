import type { StringMap } from "../../model/json.ts";
import { defineFact, type Fact } from "../../model/snapshot.ts";

/** Keyed by name. */
export const namespaceFact: Fact<{ terminating: boolean } | undefined> = defineFact("namespace");

export interface NamespaceWrite {
  op: "CreateNamespace";
  name: string;
  labels: StringMap;
}
