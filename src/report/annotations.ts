import { SEVERITIES } from "../model/plan.ts";
import { terminalText } from "./escape.ts";
import type { Remark } from "./remarks.ts";

const COMMANDS = { error: "error", warning: "warning", info: "notice" };

function dataText(text: string): string {
  return terminalText(text.replace(/[%\r\n]/g, encodeURIComponent));
}

function propertyText(text: string): string {
  return dataText(text).replace(/[:,]/g, encodeURIComponent);
}

/** GitHub's workflow commands, one a line, the gravest first. */
export function githubAnnotations(remarks: Remark[]): string {
  const sorted = SEVERITIES.flatMap((level) => remarks.filter(({ severity }) => severity === level));
  const lines = sorted.map(({ id, severity, message, file, line, column }) => {
    const properties = Object.entries({ file, line, col: column, title: id }).flatMap(([key, value]) =>
      value === undefined ? [] : `${key}=${propertyText(String(value))}`,
    );
    return `::${COMMANDS[severity]} ${properties.join(",")}::${dataText(message)}\n`;
  });
  return lines.join("");
}
