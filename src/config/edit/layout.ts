import {
  isCollection,
  isMap,
  isPair,
  isScalar,
  type Pair,
  type ParsedNode,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { lineStart, nextLineStart } from "../text/positions.ts";

export type WrittenPair = Pair<ParsedNode, ParsedNode | null>;
export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;
export type Member = ParsedNode | WrittenPair;

export interface Span {
  start: number;
  end: number;
}

export interface Comment {
  offset: number;
  text: string;
}

function isBlank(node: ParsedNode | null): boolean {
  return node === null || (isScalar(node) && node.range[0] === node.range[1]);
}

/** Where things are in a file's text, and its indentation style. The text ends with a line break. */
export class Layout {
  readonly text: string;
  readonly lineBreak: string;
  readonly comments: Comment[];
  /** How far a list's dashes stand in from its key. */
  readonly dashIndent: number;

  constructor(text: string, commentOffsets: number[]) {
    this.text = text;
    this.lineBreak = text.slice(0, nextLineStart(text, 0)).endsWith("\r\n") ? "\r\n" : "\n";
    this.comments = commentOffsets.map((offset) => ({ offset, text: this.restOfLine(offset) }));
    this.dashIndent = /^( *)\w+:(?: +#.*| *)\r?\n(?: *#.*\r?\n)*\1- /m.test(text) ? 0 : 2;
  }

  column(offset: number): number {
    return offset - lineStart(this.text, offset);
  }

  restOfLine(offset: number): string {
    return this.text.slice(offset, nextLineStart(this.text, offset)).replace(/\r?\n$/, "");
  }

  /** The white space before the offset, if nothing else is before it on its line. */
  indentBefore(offset: number): string | undefined {
    const before = this.text.slice(lineStart(this.text, offset), offset);
    return before.trim() === "" ? before : undefined;
  }

  commentsIn({ start, end }: Span): Comment[] {
    return this.comments.filter(({ offset }) => offset >= start && offset < end);
  }

  afterColon(pair: WrittenPair): number {
    return this.text.indexOf(":", pair.key.range[1]) + 1;
  }

  startOf(member: Member): number {
    return isPair(member) ? member.key.range[0] : member.range[0];
  }

  /** Just past the last character that is neither white space nor comment. */
  endOf(member: Member): number {
    if (isPair(member))
      return member.value && !isBlank(member.value) ? this.endOf(member.value) : this.afterColon(member);
    const last =
      isCollection(member) && !member.flow ? (member.items.at(-1) as Member | undefined) : undefined;
    if (last) return this.endOf(last);
    let end = member.range[1];
    while (end > member.range[0] && /\s/.test(this.text.charAt(end - 1))) end -= 1;
    return end;
  }

  /** Where the keys or dashes of a block collection stand. */
  columnOf(collection: Collection): number {
    const [first] = collection.items;
    return this.column(isMap(collection) && first ? this.startOf(first) : collection.range[0]);
  }

  /** The whole lines of a block collection's member, with the comments that are indented under it. */
  linesOf(member: Member, column: number): Span {
    let start = lineStart(this.text, this.startOf(member));
    while (!isPair(member) && start > 0 && !this.text.startsWith(`${" ".repeat(column)}-`, start)) {
      start = lineStart(this.text, start - 1);
    }
    let end = nextLineStart(this.text, this.endOf(member));
    while (this.#commentColumn(end) > column) end = nextLineStart(this.text, end);
    return { start, end };
  }

  /** Extends a member's lines over the comments just above it, and the blank lines above those. */
  withHeading({ start, end }: Span, column: number): Span {
    const isHeading = (line: number) => this.#commentColumn(line) >= 0 && this.#commentColumn(line) <= column;
    const isEmpty = (line: number) => this.restOfLine(line).trim() === "";
    let top = start;
    for (const belongs of [isHeading, isEmpty]) {
      while (top > 0 && belongs(lineStart(this.text, top - 1))) top = lineStart(this.text, top - 1);
    }
    return { start: top, end };
  }

  /** -1 unless the line is a comment. */
  #commentColumn(line: number): number {
    return (/^[ \t]*#/.exec(this.restOfLine(line))?.[0].length ?? 0) - 1;
  }
}
