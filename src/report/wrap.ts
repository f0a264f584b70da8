import { stripVTControlCharacters } from "node:util";
import { CODE_SPAN } from "./escape.ts";

// A flag stays with its value. No line may start with `::`, which a CI runner would obey.
const WORD = new RegExp(`( *)((?:--[\\w-]+ )?(?:${CODE_SPAN.source}| +(?=::)|\\S)+)`, "g");
const LEAD = /^ *(?:(?:[-+~#!?=]|-\/\+|Fix:) )?/;

const widthOf = (text: string): number => stripVTControlCharacters(text).length;

/** Breaks at spaces only, and never inside a `command`, so that whatever is to be copied stays whole. */
export function wrap(text: string, width: number, hangingIndent: number = 0): string[] {
  const lines: string[] = [];
  let used = 0;
  for (const [spaced, , word = ""] of text.matchAll(WORD)) {
    const hasWord = lines.length > 0 && used > hangingIndent;
    if (hasWord && used + widthOf(spaced) > width) {
      lines.push(" ".repeat(hangingIndent) + word);
      used = hangingIndent + widthOf(word);
    } else {
      lines.push((lines.pop() ?? "") + spaced);
      used += widthOf(spaced);
    }
  }
  return lines;
}

/** Fits text that is already laid out and coloured. A long line carries on under its first word. */
export function wrapLines(text: string, width: number): string {
  if (width === Infinity) return text;
  return text.replace(/^.+$/gm, (line) => {
    const [lead = ""] = LEAD.exec(stripVTControlCharacters(line)) ?? [];
    return wrap(line, width, lead.length || 2).join("\n");
  });
}
