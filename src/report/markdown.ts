import { isUnreadable } from "../model/field-values.ts";
import type { Action, Change, ClusterReport, Report, Severity } from "../model/plan.ts";
import { needsCloseLook } from "./access-notes.ts";
import { accessBySubject, type AccessRow } from "./access-rows.ts";
import { causeOf, changesOnlyMark, type DetailLine, detailLines, outcomeText } from "./change-lines.ts";
import { countLines, type NameFormat, placedNames, shortNames } from "./cluster-lists.ts";
import { markdownBlock, markdownCode, markdownText } from "./escape.ts";
import { errorsMarkdown, findingMarkdown, markdownMessage } from "./findings.ts";
import { type ClusterGroup, foldClusters, VARIABLES_NOTE } from "./fold.ts";
import { fitMarkdown, type Section, type SectionGroup } from "./markdown-fit.ts";
import { hasResults, isPending, verdictOf } from "./summary.ts";

const COMMENT_LIMIT = 65_000;
const CUT_NOTE = "> **This report was cut to fit a comment.** `-o text` and `-o json` show all of it.";
const RANK = { vital: 0, notable: 1, detail: 2, aside: 3 };
const MAX_UNFOLDED_ITEMS = 25;

// A diff block colours a line by its first character, and knows `!` for a changed one.
const DIFF_MARKS: Record<Action, string> = { none: " ", create: "+", update: "!", replace: "!", delete: "-" };

function accessItem({ subject, direction, what, risks, held }: AccessRow): string {
  const marks = risks.map((risk) => `**[${risk}]** `).join("");
  return `- ${marks}${markdownCode(subject)} **${direction}** ${markdownMessage(what)}${held ? ` *(${held})*` : ""}`;
}

function causeItem(change: Change): string {
  const code = change.blocked ? ` (${markdownCode(change.blocked.code)})` : "";
  const cause = causeOf(change);
  return `- ${markdownCode(change.address)} ${changesOnlyMark(change) ? markdownText(outcomeText(change)) : outcomeText(change)}${code}.${cause ? ` ${markdownMessage(cause)}` : ""}`;
}

function diffLine({ sign, depth, text, continues }: DetailLine): string {
  return `${sign === "~" ? "!" : sign}${" ".repeat(3 + 4 * depth + (continues ? 2 : 0))}${text}`;
}

function changeBlock(change: Change): string {
  const headline = `${DIFF_MARKS[change.action]} ${change.address} ${outcomeText(change)}`;
  return markdownBlock([headline, ...detailLines(change).map(diffLine)], "diff");
}

function listSection(title: string, rank: number, items: string[]): Section {
  return { title, rank, items, folded: rank !== RANK.vital && items.length > MAX_UNFOLDED_ITEMS };
}

const SPELLING: NameFormat = { name: markdownCode, place: markdownText };

function partHeading({ clusters, differing, hasVariables }: ClusterGroup, all: ClusterReport[]): string {
  if (clusters.length === 1) return `### Cluster ${placedNames(clusters, SPELLING)}`;
  return [
    `### On each of ${clusters.length} clusters`,
    shortNames(clusters, all, SPELLING),
    differing.length > 0 && `**Differs on:** ${shortNames(differing, all, SPELLING)}`,
    hasVariables && markdownText(VARIABLES_NOTE),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function clusterSections(part: ClusterGroup, all: ClusterReport[]): SectionGroup {
  const access = accessBySubject(part.access).flatMap(([, rows]) => rows);
  const risky = access.filter(needsCloseLook);
  const ordinary = access.filter((note) => !needsCloseLook(note));
  const blocked = part.changes.filter((change) => change.blocked);
  const waiting = blocked.filter((change) => change.blocked?.code === "dependency");
  const causes = blocked.filter((change) => change.blocked?.code !== "dependency");
  const ended = (result: string): string[] =>
    part.changes.filter((change) => !change.blocked && change.result === result).map(causeItem);
  const findings = (severity: Severity): string[] =>
    part.findings.filter((finding) => finding.severity === severity).map(findingMarkdown);
  const shown = part.changes.filter((change) => isPending(change) && !isUnreadable(change));
  const details = shown.filter((change) => !changesOnlyMark(change));
  return {
    heading: partHeading(part, all),
    sections: [
      listSection("Access that needs a close look", RANK.vital, risky.map(accessItem)),
      listSection(risky.length > 0 ? "Other access" : "Access", RANK.notable, ordinary.map(accessItem)),
      listSection("Blocked", RANK.vital, [...causes, ...waiting].map(causeItem)),
      listSection("Failed", RANK.vital, ended("failed")),
      listSection("Skipped", RANK.notable, ended("skipped")),
      listSection("Errors", RANK.vital, findings("error")),
      listSection("Warnings", RANK.notable, findings("warning")),
      { title: "Changes", rank: RANK.detail, items: details.map(changeBlock), folded: true, blocks: true },
      listSection("Marks", RANK.detail, shown.filter(changesOnlyMark).map(causeItem)),
      { title: "Notes", rank: RANK.aside, items: findings("info"), folded: true },
    ],
  };
}

/** A plan or a result as a pull-request comment of under 65,000 characters. */
export function renderMarkdown(report: Report): string {
  const applied = hasResults(report);
  const { title, detail } = verdictOf(report, applied);
  const fleet = report.clusters.length > 1 ? report.clusters : [];
  const counts = countLines(fleet, applied).map(
    (line) => `- ${placedNames(line.clusters, SPELLING)}: ${line.counts}`,
  );
  const perCluster = foldClusters(report.clusters).map((part) => clusterSections(part, report.clusters));
  const overview: SectionGroup = {
    heading: "",
    sections: [
      listSection("Errors", RANK.vital, errorsMarkdown(report.errors)),
      listSection("Clusters", RANK.vital, counts),
    ],
  };
  const opening = `## idrecon ${applied ? "result" : "plan"}\n\n**${title}** ${markdownText(detail)}`;
  return fitMarkdown(opening, [overview, ...perCluster], CUT_NOTE, COMMENT_LIMIT);
}
