import type { Position } from "../../model/plan.ts";

export type Locate = (offset: number) => Position;

export function locator(file: string, text: string): Locate {
  const starts = [0];
  let scanned = 0;
  return (offset) => {
    for (; scanned < offset; scanned += 1) {
      const character = text[scanned];
      if (character === "\n" || (character === "\r" && text[scanned + 1] !== "\n")) starts.push(scanned + 1);
    }
    let low = 0;
    let high = starts.length - 1;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file, line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  };
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

/** The offset just past the line's break, or the end of the text. */
export function nextLineStart(text: string, offset: number): number {
  const lineBreak = text.indexOf("\n", offset);
  return lineBreak === -1 ? text.length : lineBreak + 1;
}
