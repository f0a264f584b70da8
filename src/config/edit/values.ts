import type { ConfigCode } from "../../model/codes/index.ts";
import { Failure } from "../../model/failure.ts";
import { isJsonObject, type Json, type JsonObject } from "../../model/json.ts";
import { ParseError } from "../problems.ts";
import { booleanOf, type Entry, isNull, type MapNode, type Node, type ScalarNode } from "../text/tree.ts";

export function notEditable(file: string, cause: string): Failure {
  const code: ConfigCode = "config-not-editable";
  return new Failure(code, `${file} was left as it is, because ${cause}. Make the change by hand.`);
}

/** Runs code that reads the text that a file would have. */
export function withinLimits<Result>(file: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw notEditable(file, `it would be past a limit (${error.code})`);
  }
}

/** New nodes have no place in the text. */
const NOWHERE = { start: -1, end: -1 };

/** Whether the text, unquoted, could be taken for null, a boolean, a number or a date. */
export function looksTyped(text: string): boolean {
  const unquoted: ScalarNode = { kind: "scalar", ...NOWHERE, text, plain: true };
  return isNull(unquoted) || booleanOf(text) !== undefined || /^[-+.]?\d/.test(text);
}

export function mapOf(entries: Entry[]): MapNode {
  return { kind: "map", ...NOWHERE, entries };
}

export function listOf(items: Node[]): Node {
  return { kind: "list", ...NOWHERE, items };
}

export function scalarOf(value: string | boolean | number | null): ScalarNode {
  return { kind: "scalar", ...NOWHERE, text: String(value), plain: typeof value !== "string" };
}

export type NewValue =
  string | boolean | number | null | NewValue[] | { [key: string]: NewValue | undefined };

export function entriesOf(fields: Record<string, NewValue | undefined>): Entry[] {
  return Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : [{ key: scalarOf(key), value: nodeOf(value) }],
  );
}

export function nodeOf(value: NewValue): Node {
  if (Array.isArray(value)) return listOf(value.map(nodeOf));
  return typeof value === "object" && value !== null ? mapOf(entriesOf(value)) : scalarOf(value);
}

/** Equal for two nodes just when they mean the same, whatever their style. */
export function meaningOf(node: Node | undefined): Json {
  if (!node || isNull(node)) return null;
  if (node.tag) return { [node.tag]: meaningOf({ ...node, tag: undefined }) };
  if (node.kind === "scalar") return `${node.plain && looksTyped(node.text) ? "typed" : "text"} ${node.text}`;
  if (node.kind === "list") return node.items.map(meaningOf);
  return Object.fromEntries(node.entries.map(({ key, value }) => [key.text, meaningOf(value)]));
}

/** The key's spelling in this object, which may differ in letter case. */
export function spellingIn(object: JsonObject, name: string): string {
  if (Object.hasOwn(object, name)) return name;
  return Object.keys(object).find((key) => key.toLowerCase() === name.toLowerCase()) ?? name;
}

export function asObject(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}
