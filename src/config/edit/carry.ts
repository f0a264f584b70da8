import { isMap, isPair, isSeq } from "yaml";
import { nextLineStart } from "../text/positions.ts";
import type { MapNode } from "../text/tree.ts";
import type { Collection, Layout, Member, Span, WrittenPair } from "./layout.ts";
import type { ListItem, Original } from "./render.ts";

function outdented(text: string, columns: number): string[] {
  const margin = new RegExp(`^ {0,${columns}}`);
  return text
    .split(/\r?\n/)
    .slice(0, -1)
    .map((line) => line.replace(margin, ""));
}

/** The block-style pairs at or under a member that have one of these keys. */
function pairsWith(keyOffsets: Set<number>, member: Member | null): WrittenPair[] {
  if (isPair(member))
    return keyOffsets.has(member.key.range[0]) ? [member] : pairsWith(keyOffsets, member.value);
  return isMap(member) && !member.flow ? member.items.flatMap((pair) => pairsWith(keyOffsets, pair)) : [];
}

/** The text that a member of a block collection takes with it when it moves. */
export function movingSpan(layout: Layout, collection: Collection, member: Member): Span {
  const column = layout.columnOf(collection);
  const lines = layout.linesOf(member, column);
  if (isSeq(collection)) return layout.withHeading(lines, column);
  const start = layout.startOf(member);
  return layout.indentBefore(start) === undefined ? { start, end: lines.end } : lines;
}

/** Makes a new item out of members that are to be moved, keeping the text and comments of the fields that it reuses. */
export function carry(layout: Layout, collection: Collection, members: Member[], node: MapNode): ListItem {
  if (collection.flow) return { node };
  const spans = members.map((member) => movingSpan(layout, collection, member));
  const comments = spans.flatMap((span) => layout.commentsIn(span));
  const column = layout.columnOf(collection);

  let heading: string[] = [];
  let loose = comments;
  if (isSeq(collection) && members[0] && spans[0]) {
    const { start } = layout.linesOf(members[0], column);
    heading = outdented(layout.text.slice(spans[0].start, start), column);
    loose = comments.filter(({ offset }) => offset >= start);
  }

  const originals = new Map<number, Original>();
  const keyOffsets = new Set(node.entries.map(({ key }) => key.start));
  for (const pair of members.flatMap((member) => pairsWith(keyOffsets, member))) {
    const [keyStart, keyEnd] = pair.key.range;
    const { end } = layout.linesOf(pair, layout.column(keyStart));
    const otherLines = layout.text.slice(nextLineStart(layout.text, keyEnd), end);
    originals.set(keyStart, {
      above: loose.filter(({ offset }) => offset < keyStart).map(({ text }) => text),
      lines: [layout.restOfLine(keyEnd), ...outdented(otherLines, layout.column(keyStart))],
    });
    loose = loose.filter(({ offset }) => offset >= end);
  }
  return { node, originals, comments, heading: [...heading, ...loose.map(({ text }) => text)] };
}
