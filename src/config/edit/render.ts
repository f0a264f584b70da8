import type { Entry, Node, ScalarNode } from "../text/tree.ts";
import type { Comment } from "./layout.ts";
import { looksTyped } from "./values.ts";

/** A moved field's own text. */
export interface Original {
  /** Comments that stood between it and the field before. */
  above: string[];
  /** What followed its key on the first line, then its other lines, relative to the key's column. */
  lines: string[];
}

export interface BlockStyle {
  dashIndent: number;
  /** By the offset of the field's key. */
  originals?: Map<number, Original>;
}

export interface FlowStyle {
  json: boolean;
  /** Present when each member goes on a line of its own. */
  lines?: { indent: string; unit: string; lineBreak: string };
}

/** A list item to write. One that is being moved brings its text along. */
export interface ListItem {
  node: Node;
  originals?: Map<number, Original>;
  /** Comments and blank lines that go above it. */
  heading?: string[];
  /** The comments that were inside it, for a style that cannot keep them in place. */
  comments?: Comment[];
}

const SAFE_IN_BLOCK = /^[A-Za-z](?:[\w./@+=:-]*[\w./@+=-])?$/;
const SAFE_IN_FLOW = /^[A-Za-z][\w./-]*$/;
const NEVER = /(?!)/;

function scalarText({ text, plain }: ScalarNode, safe: RegExp): string {
  if (plain && text === "") return "null";
  const bare = looksTyped(text) ? plain && /^[\w.+~-]+$/.test(text) : safe.test(text);
  return bare ? text : JSON.stringify(text);
}

function keyText(key: ScalarNode, safe: RegExp): string {
  return scalarText({ ...key, plain: false }, safe);
}

export function flowEntry({ key, value }: Entry, style: FlowStyle): string {
  return `${keyText(key, style.json ? NEVER : SAFE_IN_FLOW)}: ${flowText(value, style)}`;
}

export function flowText(node: Node, style: FlowStyle): string {
  const tag = node.tag ? `${node.tag} ` : "";
  if (node.kind === "scalar") return tag + scalarText(node, style.json ? NEVER : SAFE_IN_FLOW);

  const { lines } = style;
  const inner = { ...style, lines: lines && { ...lines, indent: lines.indent + lines.unit } };
  const members =
    node.kind === "map"
      ? node.entries.map((entry) => flowEntry(entry, inner))
      : node.items.map((item) => flowText(item, inner));
  const [open, close] = node.kind === "map" ? "{}" : "[]";
  if (!lines || members.length === 0) return `${tag}${open}${members.join(", ")}${close}`;
  const body = members.map((member) => lines.lineBreak + lines.indent + lines.unit + member).join(",");
  return `${tag}${open}${body}${lines.lineBreak}${lines.indent}${close}`;
}

export function indented(lines: string[], columns: number): string[] {
  return lines.map((line) => (line === "" ? line : " ".repeat(columns) + line));
}

/** The text of a value that goes on the line of its key or dash. */
function inlineText(node: Node): string | undefined {
  if (node.kind === "scalar" && !node.tag) return scalarText(node, SAFE_IN_BLOCK);
  const isEmpty =
    (node.kind === "map" && node.entries.length === 0) || (node.kind === "list" && node.items.length === 0);
  return node.tag || isEmpty ? flowText(node, { json: false }) : undefined;
}

export function itemLines({ node, originals, heading = [] }: ListItem, style: BlockStyle): string[] {
  const lines = blockLines(node, { ...style, originals: originals ?? style.originals });
  const first = lines.findIndex((line) => !line.startsWith("#"));
  return [...heading, ...lines.slice(0, first), `- ${lines[first]}`, ...indented(lines.slice(first + 1), 2)];
}

function entryLines({ key, value }: Entry, style: BlockStyle): string[] {
  const name = keyText(key, SAFE_IN_BLOCK);
  const original = style.originals?.get(key.start);
  if (original) return [...original.above, name + original.lines[0], ...original.lines.slice(1)];
  const inline = inlineText(value);
  if (inline !== undefined) return [`${name}: ${inline}`];
  return [`${name}:`, ...indented(blockLines(value, style), value.kind === "list" ? style.dashIndent : 2)];
}

export function blockLines(node: Node, style: BlockStyle): string[] {
  const inline = inlineText(node);
  if (inline !== undefined || node.kind === "scalar") return [inline ?? ""];
  if (node.kind === "map") return node.entries.flatMap((entry) => entryLines(entry, style));
  return node.items.flatMap((item) => itemLines({ node: item }, style));
}
