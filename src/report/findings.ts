import { failsOn } from "../model/fail-on.ts";
import { type Finding, type RunError, SEVERITIES, type Severity } from "../model/plan.ts";
import { countOf } from "../model/words.ts";
import { markdownCode, markdownText, terminalText } from "./escape.ts";
import { foldErrors } from "./fold-errors.ts";
import { painter, type Style } from "./paint.ts";

export interface TextOptions {
  colour: boolean;
  verbose: boolean;
  /** The words of `--fail-on`. */
  failOn?: string[];
}

export const SEVERITY_STYLES: Record<Severity, Style> = { error: "red", warning: "yellow", info: "cyan" };
const INFOS_SHOWN = 5;
const MAX_MESSAGE_LENGTH = 4000;

function gravestFirst(findings: Finding[]): Finding[] {
  return SEVERITIES.flatMap((severity) => findings.filter((finding) => finding.severity === severity));
}

/** Keeps every error and warning, and what fails the run. Of many infos it keeps one of each code and waiver. */
function folded(findings: Finding[], failOn: string[] | undefined): Finding[] {
  if (findings.filter(({ severity }) => severity === "info").length <= INFOS_SHOWN) return findings;
  const codes = new Set<string>();
  const waivers = new Set<string>();
  return findings.filter((finding) => {
    const { severity, code, message } = finding;
    if (severity !== "info" || failsOn(failOn, finding)) return true;
    if (code === "waived" || code === "unused-waiver") return waivers.size < waivers.add(message).size;
    if (codes.has(code) || codes.size === INFOS_SHOWN) return false;
    codes.add(code);
    return true;
  });
}

/** Findings for a terminal, gravest first, each line ended. Empty when there are none. */
export function renderFindingsText(findings: Finding[], options: TextOptions): string {
  const paint = painter(options.colour);
  const shown = gravestFirst(options.verbose ? findings : folded(findings, options.failOn));
  const lines = shown.flatMap(({ severity, code, address, message, fix }) => {
    const subject = address === undefined ? "" : ` ${terminalText(address)}`;
    const label = paint(["bold", SEVERITY_STYLES[severity]], severity);
    return [
      `  ${label}${subject} ${paint("dim", terminalText(`[${code}]`))}`,
      `      ${terminalText(message)}`,
      ...(fix ? [`      Fix: ${terminalText(fix)}`] : []),
    ];
  });
  const hidden = findings.length - shown.length;
  if (hidden > 0) lines.push(`  ${paint("dim", `${countOf(hidden, "more info")}; -v shows all.`)}`);
  return lines.map((line) => `${line}\n`).join("");
}

function placeOf({ file, line, column }: RunError): string {
  return file === undefined ? "" : [file, line, column].filter((part) => part !== undefined).join(":");
}

/** Errors as `file:line:column: error: message [code]`, which editors and CI annotators can follow. */
export function renderErrorsText(errors: RunError[], options: Pick<TextOptions, "colour">): string {
  const paint = painter(options.colour);
  const lines = foldErrors(errors).map((error) => {
    const place = placeOf(error);
    const prefix = place ? `${paint("bold", terminalText(`${place}:`))} ` : "";
    const code = paint("dim", terminalText(`[${error.code}]`));
    return `${prefix}${paint(["bold", "red"], "error:")} ${terminalText(error.message)} ${code}\n`;
  });
  return lines.join("");
}

/** One message must not fill a comment. Its end is kept, as that is where the next step is. */
export function markdownMessage(message: string): string {
  if (message.length <= MAX_MESSAGE_LENGTH) return markdownText(message);
  const half = MAX_MESSAGE_LENGTH / 2;
  return `${markdownText(message.slice(0, half))} *(cut)* ${markdownText(message.slice(-half))}`;
}

export function findingMarkdown({ severity, code, address, message, fix }: Finding): string {
  const subject = address === undefined ? "" : ` ${markdownCode(address)}`;
  const advice = fix ? ` **Fix:** ${markdownMessage(fix)}` : "";
  return `- **${severity}**${subject} (${markdownCode(code)}): ${markdownMessage(message)}${advice}`;
}

function errorMarkdown(error: RunError): string {
  const place = placeOf(error);
  const prefix = place ? `${markdownCode(place)}: ` : "";
  return `- ${prefix}${markdownMessage(error.message)} (${markdownCode(error.code)})`;
}

/** The items of a Markdown list. */
export function errorsMarkdown(errors: RunError[]): string[] {
  return foldErrors(errors).map(errorMarkdown);
}

/** Findings as a Markdown list, gravest first. Empty when there are none. */
export function renderFindingsMarkdown(findings: Finding[]): string {
  return gravestFirst(findings)
    .map((finding) => `${findingMarkdown(finding)}\n`)
    .join("");
}
