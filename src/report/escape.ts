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

function backticksAround(text: string, least: number): string {
  let length = least;
  for (const [run] of text.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
  return "`".repeat(length);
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

/**
 * Prose on one line. Whatever is not a plain word goes in a code span: backslashes would not stop
 * mentions, issue links or emoji, and an ARN or a flag can still be copied from a span.
 */
export function markdownText(text: string): string {
  const runs: { plain: boolean; words: string[] }[] = [];
  for (const word of terminalText(text).split(" ").filter(Boolean)) {
    const plain = PLAIN_WORD.test(word);
    const last = runs.at(-1);
    if (last?.plain === plain) last.words.push(word);
    else runs.push({ plain, words: [word] });
  }
  return runs
    .map(({ plain, words }) => (plain ? words.join(" ") : codeInSentence(words.join(" "))))
    .join(" ")
    .replace(/^(\d+)([.)])/, "$1\\$2");
}
