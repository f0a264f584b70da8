import type { RunError } from "../../model/plan.ts";
import { markdownCode, markdownText, terminalText } from "../../report/escape.ts";
import { errorsMarkdown, renderErrorsText, type TextOptions } from "../../report/findings.ts";
import { wrap } from "../../report/wrap.ts";

export interface Screen extends TextOptions {
  /** Infinite unless a terminal is reading, so that a piped message stays on its one line. */
  width: number;
}

/** Users' text as the lines of an indented paragraph. */
export function paragraph(text: string, indent: number, { width }: Screen): string[] {
  return wrap(terminalText(text).trim(), width - indent).map(
    (line) => " ".repeat(indent) + terminalText(line),
  );
}

export function bullet(text: string, indent: number, screen: Screen): string[] {
  const [first = "", ...rest] = paragraph(text, indent + 2, screen);
  return [`${" ".repeat(indent)}- ${first.trimStart()}`, ...rest];
}

/** Blocks of lines, with an empty line between them. */
export function joinBlocks(blocks: string[][]): string {
  const filled = blocks.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

/** Cells are Markdown already. A pipe would end its cell even inside a code span. */
export function markdownTable(headings: string[], rows: string[][]): string[] {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(headings), line(headings.map(() => "---")), ...rows.map(line)];
}

export function markdownHeading(name: string, place: string): string[] {
  return [`### Cluster ${markdownCode(name)} (${markdownText(place)})`];
}

export function markdownErrors(errors: RunError[]): string[][] {
  return errors.length > 0 ? [["**Errors**"], errorsMarkdown(errors)] : [];
}

export function errorLines(errors: RunError[], screen: Screen): string[] {
  return renderErrorsText(errors, screen).split("\n").filter(Boolean);
}
