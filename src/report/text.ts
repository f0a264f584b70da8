import { isUnreadable } from "../model/field-values.ts";
import type { Action, Change, ClusterReport, Report } from "../model/plan.ts";
import { accessBySubject, type AccessRow } from "./access-rows.ts";
import {
  causeOf,
  changesOnlyMark,
  type DetailLine,
  detailLines,
  type DiffSymbol,
  outcomeText,
} from "./change-lines.ts";
import { countLines, type NameFormat, placedNames, shortNames } from "./cluster-lists.ts";
import { terminalText } from "./escape.ts";
import { renderErrorsText, renderFindingsText, type TextOptions } from "./findings.ts";
import { type ClusterGroup, foldClusters, VARIABLES_NOTE } from "./fold.ts";
import { type Paint, painter, type Style } from "./paint.ts";
import { isPending, isUnfinished, verdictOf } from "./summary.ts";

type Mark = [symbol: string, style: Style];

const ACTION_MARKS: Record<Action, Mark> = {
  none: ["=", "dim"],
  create: ["+", "green"],
  update: ["~", "yellow"],
  replace: ["-/+", "magenta"],
  delete: ["-", "red"],
};
const SIGN_STYLES: Record<DiffSymbol, Style> = { "+": "green", "-": "red", "~": "yellow", "#": "dim" };

function paragraphs(parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}

function section(title: string, body: string, paint: Paint): string {
  return body && `${paint("bold", title)}\n${body}`;
}

function accessLine({ direction, what, risks, held }: AccessRow, paint: Paint): string {
  const verb = direction === "gains" ? paint("green", "+ gains") : paint("red", "- loses");
  const marks = risks.map((risk) => ` ${paint(["bold", "red"], `[${risk}]`)}`).join("");
  return `    ${verb} ${terminalText(what)}${marks}${held ? ` ${paint("yellow", `(${held})`)}` : ""}`;
}

function accessText(access: AccessRow[], paint: Paint): string {
  return accessBySubject(access)
    .flatMap(([subject, rows]) => [
      `  ${terminalText(subject)}`,
      ...rows.map((row) => accessLine(row, paint)),
    ])
    .join("\n");
}

function markOf(change: Change): Mark {
  if (isUnreadable(change)) return ["?", "red"];
  if (change.blocked || change.result === "failed") return ["!", "red"];
  return change.result === "skipped" ? ["!", "yellow"] : ACTION_MARKS[change.action];
}

function detailText({ sign, depth, text, continues }: DetailLine, paint: Paint): string {
  const indent = " ".repeat(6 + 4 * depth);
  const safe = terminalText(text);
  if (continues) return `${indent}  ${safe}`;
  if (sign === "#") return indent + paint("dim", `# ${safe}`);
  return `${indent}${paint(SIGN_STYLES[sign], sign)} ${safe}`;
}

function headlineAndCause(change: Change, paint: Paint): string {
  const [symbol, style] = markOf(change);
  const address = paint("bold", terminalText(change.address));
  const code = change.blocked ? ` ${paint("dim", terminalText(`[${change.blocked.code}]`))}` : "";
  const headline = `  ${paint(style, symbol)} ${address} ${terminalText(outcomeText(change))}${code}`;
  const cause = causeOf(change);
  return cause ? `${headline}\n      ${paint(style, terminalText(cause))}` : headline;
}

function changeText(change: Change, paint: Paint): string {
  const details = isUnreadable(change) ? [] : detailLines(change);
  return [headlineAndCause(change, paint), ...details.map((line) => detailText(line, paint))].join("\n");
}

/** Changes of a mark alone are one line each, and stand together after the others. */
function changeList(changes: Change[], paint: Paint): string {
  const texts = (marks: boolean): string[] =>
    changes.filter((change) => changesOnlyMark(change) === marks).map((change) => changeText(change, paint));
  return paragraphs([...texts(false), texts(true).join("\n")]);
}

function planSections(part: ClusterGroup, options: TextOptions): string[] {
  const paint = painter(options.colour);
  const listed = (test: (change: Change) => boolean): string => changeList(part.changes.filter(test), paint);
  const unchanged = options.verbose ? part.changes.filter((change) => !isPending(change)) : [];
  return [
    section("Access", accessText(part.access, paint), paint),
    section(
      "Changes",
      listed((change) => isPending(change) && !change.blocked),
      paint,
    ),
    section("Unchanged", unchanged.map(({ address }) => `  = ${terminalText(address)}`).join("\n"), paint),
    section(
      "Blocked",
      listed((change) => change.blocked !== undefined),
      paint,
    ),
    section("Findings", renderFindingsText(part.findings, options).trimEnd(), paint),
  ];
}

function resultSections(part: ClusterGroup, options: TextOptions): string[] {
  const paint = painter(options.colour);
  const unfinished = part.changes.filter(isUnfinished);
  const listed = (changes: Change[]): string =>
    changes.map((change) => headlineAndCause(change, paint)).join("\n");
  const findings = part.findings.filter(
    // "No changes" must not seem to speak for what was not compared.
    ({ severity, code }) => options.verbose || severity !== "info" || code === "not-reconciled",
  );
  return [
    section("Failed", listed(unfinished.filter(({ result }) => result === "failed")), paint),
    section("Skipped", listed(unfinished.filter(({ result }) => result !== "failed")), paint),
    section("Findings", renderFindingsText(findings, options).trimEnd(), paint),
  ];
}

const SPELLING: NameFormat = { name: terminalText, place: terminalText };
const MAX_NAME_WIDTH = 72;

function partHeading(
  { clusters, differing, hasVariables }: ClusterGroup,
  all: ClusterReport[],
  paint: Paint,
): string {
  const title = (text: string): string => paint(["bold", "cyan"], text);
  if (clusters.length === 1) return title(`Cluster ${placedNames(clusters, SPELLING)}`);
  return [
    title(`On each of ${clusters.length} clusters: ${shortNames(clusters, all, SPELLING)}`),
    differing.length > 0 && paint("yellow", `Differs on: ${shortNames(differing, all, SPELLING)}`),
    hasVariables && paint("dim", VARIABLES_NOTE),
  ]
    .filter(Boolean)
    .join("\n");
}

function fleetText(all: ClusterReport[], applied: boolean): string {
  if (all.length < 2) return "";
  const lines = countLines(all, applied).map(({ clusters, counts }) => ({
    names: placedNames(clusters, SPELLING),
    counts,
  }));
  const width = Math.max(
    0,
    ...lines.map(({ names }) => names.length).filter((length) => length <= MAX_NAME_WIDTH),
  );
  return lines.map(({ names, counts }) => `  ${names.padEnd(width)}  ${counts}`).join("\n");
}

function render(report: Report, options: TextOptions, applied: boolean): string {
  const paint = painter(options.colour);
  const parts = foldClusters(report.clusters, options.verbose).map((part) => {
    const body = paragraphs(applied ? resultSections(part, options) : planSections(part, options));
    return body && paragraphs([partHeading(part, report.clusters, paint), body]);
  });
  const { complete, title, detail } = verdictOf(report, applied);
  const text = paragraphs([
    ...parts,
    renderErrorsText(report.errors, options).trimEnd(),
    section("Clusters", fleetText(report.clusters, applied), paint),
    `${paint(["bold", complete ? "green" : "red"], title)} ${terminalText(detail)}`,
  ]);
  return `${text}\n`;
}

/** The plan for a terminal: who gains and loses access, each change by field, and one summary. */
export function renderPlanText(report: Report, options: TextOptions): string {
  return render(report, options, false);
}

/** What closes a run whose plan was already shown: what did not happen and why, and the counts. */
export function renderResultText(report: Report, options: TextOptions): string {
  return render(report, options, true);
}
