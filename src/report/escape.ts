import { backticksAround } from "../model/words.ts";

// Controls (so every escape sequence), invisible format marks (so bidi overrides) and line separators.
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const NAMED_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

// CI runners obey `::name::` after any indent, and `##[name]` or `##vso[name]` anywhere in a line.
const LEADING_COMMAND = /^(\s*)::/;
const INLINE_COMMAND = /##(\w*)\[/g;

function visible(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16);
  return NAMED_ESCAPES[character] ?? (hex.length <= 2 ? `\\x${hex.padStart(2, "0")}` : `\\u{${hex}}`);
}

/** One line that neither a terminal nor a CI runner acts on. Escaping twice changes nothing more. */
export function terminalText(text: string): string {
  return text
    .replace(INVISIBLE, visible)
    .replace(LEADING_COMMAND, "$1\\::")
    .replace(INLINE_COMMAND, "##$1\\[");
}

/** A code span, for a name. Not for a table cell, where a pipe would end the cell. */
export function markdownCode(text: string): string {
  const content = terminalText(text) || " ";
  const ticks = backticksAround(content, 1);
  const padding = /^[` ]|[` ]$/.test(content) ? " " : "";
  return `${ticks}${padding}${content}${padding}${ticks}`;
}

/** A fenced block that none of its lines can close. */
export function markdownBlock(lines: string[], language: string): string {
  const content = lines.map(terminalText).join("\n");
  const fence = backticksAround(content, 3);
  return `${fence}${language}\n${content}\n${fence}`;
}

const PLAIN_WORD = /^[("']?[\p{L}\p{N}][\p{L}\p{N}'-]*[)"'.,;:?!]*$/u;

/** Sets a run of words as code, leaving the sentence's own punctuation outside. */
function codeInSentence(run: string): string {
  const before = run.startsWith("(") && run.length > 1 ? "(" : "";
  const closing = run.slice(before.length + 1).slice(-2);
  const after = (run.includes("(", 1) ? /[.,;]$/ : /\)?[.,;]?$/).exec(closing)?.[0] ?? "";
  return before + markdownCode(run.slice(before.length, run.length - after.length)) + after;
}

/** As in Markdown: a run of backticks, up to the next run of the same length. */
export const CODE_SPAN: RegExp = /(?<!`)(?<ticks>`+)(?!`)(?<code>.+?)(?<!`)\k<ticks>(?!`)/;

// Only as a word of its own: a span that touched other markup could merge with it.
const QUOTED_CODE = new RegExp(`(?<=^| )(?<open>\\(?)${CODE_SPAN.source}(?<close>[).,;:?!]*)(?= |$)`, "g");

function wordsInMarkdown(text: string): string[] {
  const runs: { plain: boolean; words: string[] }[] = [];
  for (const word of text.split(" ").filter(Boolean)) {
    const plain = PLAIN_WORD.test(word);
    const last = runs.at(-1);
    if (last?.plain === plain) last.words.push(word);
    else runs.push({ plain, words: [word] });
  }
  return runs.map(({ plain, words }) => (plain ? words.join(" ") : codeInSentence(words.join(" "))));
}

/**
 * Prose on one line. What the text has in backticks is one code span. So is whatever else is not a plain word:
 * backslashes would not stop mentions, issue links or emoji, and an ARN or a flag can still be copied from a span.
 */
export function markdownText(text: string): string {
  const line = terminalText(text);
  const parts: string[][] = [];
  let end = 0;
  for (const { 0: quoted, index, groups: { open, code = "", close } = {} } of line.matchAll(QUOTED_CODE)) {
    parts.push(wordsInMarkdown(line.slice(end, index)), [`${open}${markdownCode(code)}${close}`]);
    end = index + quoted.length;
  }
  return [...parts.flat(), ...wordsInMarkdown(line.slice(end))].join(" ").replace(/^(\d+)([.)])/, "$1\\$2");
}
