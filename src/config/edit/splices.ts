import { isScalar, isSeq } from "yaml";
import { nextLineStart } from "../text/positions.ts";
import { movingSpan } from "./carry.ts";
import type { Collection, Layout, Member, Span, WrittenPair } from "./layout.ts";
import {
  blockLines,
  flowEntry,
  type FlowStyle,
  flowText,
  indented,
  itemLines,
  type ListItem,
} from "./render.ts";
import { listOf, mapOf, scalarOf } from "./values.ts";
import type { Node } from "../text/tree.ts";

/** Replaces a span of the text. */
export interface Splice extends Span {
  text: string;
}

/** A value to write under some keys that do not exist yet: one node, or the items of a list. */
export interface Addition {
  keys: string[];
  content: Node | ListItem[];
}

export function nodeFor({ keys, content }: Addition): Node {
  const innermost = Array.isArray(content) ? listOf(content.map(({ node }) => node)) : content;
  return keys.reduceRight<Node>((value, key) => mapOf([{ key: scalarOf(key), value }]), innermost);
}

/** Works out changes to a document's text that leave the rest of it as it is. */
export class Splicer {
  readonly #layout: Layout;
  readonly #json: boolean;

  constructor(layout: Layout, json: boolean) {
    this.#layout = layout;
    this.#json = json;
  }

  /** Adds a key to a mapping, or items to a list. */
  add(collection: Collection, addition: Addition): Splice[] {
    const last = collection.items.at(-1);
    if (collection.flow || !last) return [this.#addInFlow(collection, addition)];
    const column = this.#layout.columnOf(collection);
    return [this.#insertLines(this.#layout.linesOf(last, column).end, this.#blockLines(addition), column)];
  }

  /** Gives a key another value in place of a scalar or an empty collection. */
  replace(parent: Collection, pair: WrittenPair, addition: Addition): Splice[] {
    const layout = this.#layout;
    const node = nodeFor(addition);
    const colon = layout.afterColon(pair);
    const end = layout.endOf(pair);
    const start = pair.value && end > colon ? pair.value.range[0] : colon;
    if (parent.flow || node.kind === "scalar") {
      const mark = isScalar(pair.value) ? /^["']/.exec(layout.text.slice(start, end))?.[0] : undefined;
      const written = this.#withComments(addition, flowText(node, this.#flowStyle(pair)), parent);
      const text = mark && /^\w+$/.test(written) ? mark + written + mark : written;
      return [{ start, end, text: start === colon ? ` ${text}` : text }];
    }
    const column = layout.columnOf(parent) + (node.kind === "list" ? layout.dashIndent : 2);
    const isOnKeyLine = layout.text.slice(colon, start).trim() === "";
    return [
      { start: isOnKeyLine ? colon : start, end, text: "" },
      this.#insertLines(nextLineStart(layout.text, end), this.#blockLines(addition), column),
    ];
  }

  /** Takes members out. Their comments stay behind unless they are moving too. */
  remove(
    collection: Collection,
    members: Member[],
    owner: WrittenPair | undefined,
    moving: boolean,
  ): Splice[] {
    if (collection.flow) return this.#removeInFlow(collection, new Set(members));
    const splices = members.map((member) => this.#cutLines(collection, member, moving));
    if (isSeq(collection) && owner && members.length === collection.items.length) {
      const colon = this.#layout.afterColon(owner);
      const anchor = /^ +&\S+/.exec(this.#layout.restOfLine(colon))?.[0] ?? "";
      splices.push({ start: colon + anchor.length, end: colon + anchor.length, text: " []" });
    }
    return isSeq(collection) ? splices : [...splices, ...this.#keepDash(collection, members, splices)];
  }

  /** When a list item loses the key that shares a line with its dash, the next key moves up. */
  #keepDash(map: Collection, members: Member[], cuts: Splice[]): Splice[] {
    const all: Member[] = map.items;
    const kept = all.find((member) => !members.includes(member));
    const [first] = all;
    if (!first || !kept || kept === first) return [];
    const sharesDashLine = this.#layout.indentBefore(this.#layout.startOf(first)) === undefined;
    if (!sharesDashLine) return [];
    const keptStart = this.#layout.startOf(kept);
    const start = Math.max(...cuts.map(({ end }) => end).filter((end) => end <= keptStart));
    const spaces = /^ */.exec(this.#layout.restOfLine(start))?.[0] ?? "";
    return [{ start, end: start + spaces.length, text: "" }];
  }

  #cutLines(collection: Collection, member: Member, moving: boolean): Splice {
    const layout = this.#layout;
    if (moving) return { ...movingSpan(layout, collection, member), text: "" };
    const column = layout.columnOf(collection);
    const span = layout.linesOf(member, column);
    const comments = layout.commentsIn(span).map(({ text }) => `${text} (entry removed)`);
    return { ...this.#insertLines(span.start, comments, column), end: span.end };
  }

  #removeInFlow(collection: Collection, gone: Set<Member>): Splice[] {
    const layout = this.#layout;
    const all: Member[] = collection.items;
    const lastKept = all.findLast((member) => !gone.has(member));
    const [open, close] = collection.range;
    if (!lastKept) return [this.#cutInFlow(open + 1, close - 1)];

    const keptUntil = all.indexOf(lastKept);
    const cuts = all.slice(0, keptUntil).flatMap((member, index) => {
      const next = all[index + 1] ?? lastKept;
      return gone.has(member) ? [this.#cutInFlow(layout.startOf(member), layout.startOf(next))] : [];
    });
    return [...cuts, this.#cutInFlow(layout.endOf(lastKept), layout.endOf(all.at(-1) ?? lastKept))];
  }

  #cutInFlow(start: number, end: number): Splice {
    const comments = this.#layout.commentsIn({ start, end });
    const margin = this.#layout.lineBreak + " ".repeat(this.#layout.column(end) + 1);
    return { start, end, text: comments.map(({ text }) => ` ${text}${margin}`).join("") };
  }

  #addInFlow(collection: Collection, addition: Addition): Splice {
    const last = collection.items.at(-1);
    const style = this.#flowStyle(last);
    const node = nodeFor(addition);
    const members =
      node.kind === "map"
        ? node.entries.map((entry) => flowEntry(entry, style))
        : (node.kind === "list" ? node.items : [node]).map((item) => flowText(item, style));
    const separator = style.lines ? `,${style.lines.lineBreak}${style.lines.indent}` : ", ";
    const start = last ? this.#layout.endOf(last) : collection.range[0] + 1;
    const text = this.#withComments(addition, members.join(separator), collection);
    return { start, end: start, text: last ? separator + text : text };
  }

  /** Brackets have no place for a moved item's comments but in front of it. */
  #withComments({ content }: Addition, text: string, within: Collection): string {
    const comments = Array.isArray(content) ? content.flatMap((item) => item.comments ?? []) : [];
    const margin = this.#layout.lineBreak + " ".repeat(this.#layout.column(within.range[0]) + 1);
    return comments.map((comment) => ` ${comment.text}${margin}`).join("") + text;
  }

  #flowStyle(sibling: Member | undefined): FlowStyle {
    const { text, lineBreak } = this.#layout;
    const indent = sibling && this.#layout.indentBefore(this.#layout.startOf(sibling));
    const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    return { json: this.#json, lines: this.#json && indent ? { indent, unit, lineBreak } : undefined };
  }

  #blockLines({ keys: [key, ...keys], content }: Addition): string[] {
    const { dashIndent } = this.#layout;
    if (key === undefined) {
      if (Array.isArray(content)) return content.flatMap((item) => itemLines(item, { dashIndent }));
      return content.kind === "map"
        ? blockLines(content, { dashIndent })
        : [flowText(content, { json: false })];
    }
    const inner = this.#blockLines({ keys, content });
    if (keys.length > 0) return [`${key}:`, ...indented(inner, 2)];
    return Array.isArray(content)
      ? [`${key}:`, ...indented(inner, dashIndent)]
      : [`${key}: ${inner.join("")}`];
  }

  #insertLines(offset: number, lines: string[], column: number): Splice {
    const text = indented(lines, column).map((line) => line + this.#layout.lineBreak);
    return { start: offset, end: offset, text: text.join("") };
  }
}

export function applySplices(text: string, splices: Splice[]): string {
  const pieces: string[] = [];
  let copied = 0;
  for (const splice of splices.toSorted((left, right) => left.start - right.start || left.end - right.end)) {
    pieces.push(text.slice(copied, splice.start), splice.text);
    copied = Math.max(copied, splice.end);
  }
  return pieces.join("") + text.slice(copied);
}
