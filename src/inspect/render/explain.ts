import { groupBy } from "../../model/group.ts";
import { markdownCode, markdownText, terminalText } from "../../report/escape.ts";
import { markdownMessage } from "../../report/findings.ts";
import { painter, type Style } from "../../report/paint.ts";
import type { Explanation } from "../explain.ts";
import { OF_THE_QUESTION } from "../gaps.ts";
import type { Link } from "../link.ts";
import { type Inspection, placeText } from "../report.ts";
import { checklistLines, checklistTable, verdictOf, type VerdictWords } from "./checklist.ts";
import { errorLines, joinBlocks, markdownErrors, markdownHeading, paragraph, type Screen } from "./layout.ts";

const WORDS: VerdictWords = { item: "link", fault: "broken link", allWell: "Every link holds." };

/** Over a fleet, a line for each cluster. One that could not be opened is never left out. */
function overview({ errors, clusters }: Inspection<Explanation>): [place: string, summary: string][] {
  if (clusters.length + errors.length < 2) return [];
  return [
    ...clusters.map((cluster): [string, string] => [
      `${cluster.name} (${placeText(cluster)})`,
      cluster.summary,
    ]),
    ...errors.map(({ message }): [string, string] => ["not checked", message]),
  ];
}

function bySubject({ links }: Explanation): [string | undefined, Link[]][] {
  return [...groupBy(links, ({ subject }) => subject)];
}

function closingOf({ target, question, links, summary }: Explanation): { text: string; style: Style } {
  if (target.kind === "name") return { text: `${target.name}: ${summary}.`, style: "bold" };
  const { text, style } = verdictOf(links, WORDS);
  const mayStillDeny = style === "green" && !question && links.some(({ name }) => name === "Policies");
  return { text: mayStillDeny ? `${text} To judge one call, add --action and --resource.` : text, style };
}

/** What holds of the question in every cluster. */
function remarks({ clusters: [first] }: Inspection<Explanation>): string[] {
  const findings = first?.findings.filter(({ code }) => OF_THE_QUESTION.includes(code)) ?? [];
  return findings.map(({ message, fix = "" }) => `${message} ${fix}`.trim());
}

export function renderExplanationText(report: Inspection<Explanation>, screen: Screen): string {
  const { errors, clusters } = report;
  const paint = painter(screen.colour);
  const blocks = clusters.flatMap((cluster) => {
    const { text, style } = closingOf(cluster);
    return [
      [
        `${paint("bold", terminalText(cluster.target.name))} in the cluster ${terminalText(cluster.name)} (${placeText(cluster)})`,
      ],
      ...bySubject(cluster).map(([subject, links]) => [
        ...(subject ? [paint("cyan", terminalText(subject))] : []),
        ...checklistLines(links, screen),
      ]),
      [paint(["bold", style], terminalText(text))],
    ];
  });
  const opening = overview(report).map(
    ([place, summary]) => `${paint("bold", terminalText(place))}: ${terminalText(summary)}`,
  );
  const closing = remarks(report).flatMap((text) => paragraph(text, 0, screen));
  return joinBlocks([opening, ...blocks, closing, errorLines(errors, screen)]);
}

export function renderExplanationMarkdown(report: Inspection<Explanation>): string {
  const { errors, clusters } = report;
  return joinBlocks([
    [`## idrecon explain ${markdownCode(clusters[0]?.target.name ?? "")}`],
    overview(report).map(([place, summary]) => `- **${markdownText(place)}**: ${markdownText(summary)}`),
    ...markdownErrors(errors),
    ...clusters.flatMap((cluster) => [
      markdownHeading(cluster.name, placeText(cluster)),
      [`**${markdownText(closingOf(cluster).text)}**`],
      ...bySubject(cluster).flatMap(([subject, links]) => [
        subject ? [`#### ${markdownCode(subject)}`] : [],
        checklistTable("Link", links),
      ]),
    ]),
    remarks(report).map(markdownMessage),
  ]);
}
