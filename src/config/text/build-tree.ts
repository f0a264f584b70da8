import { isAlias, isMap, isScalar, type ParsedNode, type YAMLMap } from "yaml";
import { MAX_BYTES, MAX_DEPTH, MAX_VALUES, tooDeep } from "../limits.ts";
import { ParseError, quote } from "../problems.ts";
import { unmask } from "./mask.ts";
import type { Entry, MapNode, Node, ScalarNode } from "./tree.ts";

/** What a file would come to with its aliases written out. */
export interface Expansion {
  values: number;
  characters: number;
}

interface Anchor extends Expansion {
  node: Node;
  height: number;
}

// YAML reads an unquoted `{{NAME}}` or `{NAME}` as a mapping; its writer meant text.
const BRACED_WORD = /^(?:\{\{.*\}\}|\{ ?[A-Za-z_][\w.-]* ?\})$/;

export class TreeBuilder {
  readonly #text: string;
  readonly #total: Expansion;
  /** Undefined while the anchored node is being built. */
  readonly #anchors = new Map<string, Anchor | undefined>();
  #deepest = 0;

  constructor(text: string, total: Expansion) {
    this.#text = text;
    this.#total = total;
  }

  build(source: ParsedNode, depth = 0): Node {
    if (isAlias(source)) return this.#resolve(source.source, source.range[0], depth);
    if (source.anchor === undefined) return this.#convert(source, depth);

    const before = { ...this.#total, deepest: this.#deepest };
    this.#anchors.set(source.anchor, undefined);
    this.#deepest = depth;
    const node = this.#convert(source, depth);
    node.anchored = true;
    this.#anchors.set(source.anchor, {
      node,
      values: this.#total.values - before.values,
      characters: this.#total.characters - before.characters,
      height: this.#deepest - depth,
    });
    this.#deepest = Math.max(this.#deepest, before.deepest);
    return node;
  }

  #resolve(name: string, offset: number, depth: number): Node {
    const anchor = this.#anchors.get(name);
    const alias = `The alias ${quote(`*${name}`)}`;
    if (!this.#anchors.has(name)) {
      throw new ParseError("yaml-syntax", offset, `${alias} has no anchor above it. Quote it if it is text.`);
    }
    if (!anchor)
      throw new ParseError("alias-expansion", offset, `${alias} is inside its own anchor. Remove it.`);
    this.#noteDepth(depth + anchor.height, offset);
    this.#total.values += anchor.values;
    this.#total.characters += anchor.characters;
    if (this.#total.values > 2 * MAX_VALUES || this.#total.characters > 2 * MAX_BYTES) {
      const message = `${alias} expands the file past two million values or 32 MiB. Use fewer aliases.`;
      throw new ParseError("alias-expansion", offset, message);
    }
    return anchor.node;
  }

  #noteDepth(depth: number, offset: number): void {
    if (depth > MAX_DEPTH) throw tooDeep(offset);
    this.#deepest = Math.max(this.#deepest, depth);
  }

  #convert(source: ParsedNode, depth: number): Node {
    const [start, end] = source.range;
    this.#noteDepth(depth, start);
    this.#total.values += 1;
    const node = this.#content(source, start, end, depth);
    if (source.tag?.startsWith("!")) node.tag = source.tag;
    if (node.kind === "scalar") this.#total.characters += node.text.length;
    return node;
  }

  #content(source: ParsedNode, start: number, end: number, depth: number): Node {
    if (isScalar(source)) {
      const plain = source.type === "PLAIN" && source.tag !== "tag:yaml.org,2002:str";
      return { kind: "scalar", start, end, text: unmask(source.source), plain };
    }
    if (isMap(source)) {
      const written = source.flow ? this.#text.slice(start, end) : "";
      if (BRACED_WORD.test(written)) return { kind: "scalar", start, end, text: written, plain: false };
      return { kind: "map", start, end, entries: this.#entries(source, depth + 1) };
    }
    const items = isAlias(source) ? [] : source.items.map((item) => this.build(item, depth + 1));
    return { kind: "list", start, end, items };
  }

  #entries(source: YAMLMap.Parsed, depth: number): Entry[] {
    const entries: Entry[] = [];
    const merged: MapNode[] = [];
    for (const pair of source.items) {
      const key = this.#asKey(this.build(pair.key, depth));
      const value = pair.value ? this.build(pair.value, depth) : { ...key, text: "", plain: true };
      if (key.plain && key.text === "<<") for (const map of mergedMaps(value)) merged.push(map);
      else entries.push({ key, value });
    }
    if (merged.length === 0) return entries;

    const taken = new Set(entries.map(({ key }) => key.text));
    for (const map of merged) {
      const inherited = map.entries.filter(({ key }) => !taken.has(key.text));
      for (const entry of inherited) {
        taken.add(entry.key.text);
        entries.push(entry);
      }
    }
    return entries;
  }

  #asKey(node: Node): ScalarNode {
    if (node.kind === "scalar") return node;
    const { start, end } = node;
    return { kind: "scalar", start, end, text: this.#text.slice(start, end), plain: false };
  }
}

function mergedMaps(value: Node): MapNode[] {
  return (value.kind === "list" ? value.items : [value]).map((node) => {
    if (node.kind === "map") return node;
    throw new ParseError(
      "yaml-syntax",
      node.start,
      "A merge key (<<) takes mappings. Give it an alias of one.",
    );
  });
}
