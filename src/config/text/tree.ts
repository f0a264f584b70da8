/* A parsed document with aliases and merge keys resolved. An aliased node is shared, never copied. */

interface Placed {
  start: number;
  end: number;
  tag?: string;
  anchored?: boolean;
}

export interface ScalarNode extends Placed {
  kind: "scalar";
  text: string;
  /** Unquoted, so it may stand for null, a boolean or a number. */
  plain: boolean;
}

export interface ListNode extends Placed {
  kind: "list";
  items: Node[];
}

export interface Entry {
  key: ScalarNode;
  value: Node;
}

export interface MapNode extends Placed {
  kind: "map";
  entries: Entry[];
}

export type Node = ScalarNode | ListNode | MapNode;

const NULL = /^(?:|~|null|Null|NULL)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;

export function isNull(node: Node): boolean {
  return node.kind === "scalar" && node.plain && NULL.test(node.text);
}

/** Reads a YAML 1.1 boolean. */
export function booleanOf(text: string): boolean | undefined {
  if (TRUE.test(text)) return true;
  return FALSE.test(text) ? false : undefined;
}

/** Finds a key in its exact spelling, or else in another letter case. */
export function entryOf(node: Node | undefined, name: string): Entry | undefined {
  if (node?.kind !== "map") return undefined;
  const lower = name.toLowerCase();
  return (
    node.entries.find(({ key }) => key.text === name) ??
    node.entries.find(({ key }) => key.text.toLowerCase() === lower)
  );
}

export function textOf(node: Node | undefined, name: string): string | undefined {
  const value = entryOf(node, name)?.value;
  return value?.kind === "scalar" && !isNull(value) ? value.text.trim() : undefined;
}

export function describeNode(node: Node): string {
  if (node.kind === "scalar") return isNull(node) ? "empty" : "a single value";
  return node.kind === "map" ? "a mapping" : "a list";
}
