import { markdownCode, terminalText } from "../../report/escape.ts";
import { renderErrorsText } from "../../report/findings.ts";
import { painter } from "../../report/paint.ts";
import type { Explanation } from "../explain.ts";
import { type Inspection, placeText } from "../report.ts";
import { checklistLines, checklistTable, verdictOf, type VerdictWords } from "./checklist.ts";
import { joinBlocks, markdownErrors, markdownHeading, type Screen } from "./layout.ts";

const WORDS: VerdictWords = { item: "link", fault: "broken link", allWell: "Every link holds." };

export function renderExplanationText({ errors, clusters }: Inspection<Explanation>, screen: Screen): string {
  const paint = painter(screen.colour);
  const blocks = clusters.flatMap((cluster) => {
    const { target, links } = cluster;
    const { text, style } = verdictOf(links, WORDS);
    return [
      [
        `${paint("bold", terminalText(target.name))} in the cluster ${terminalText(cluster.name)} (${placeText(cluster)})`,
      ],
      checklistLines(links, screen),
      [paint(["bold", style], text)],
    ];
  });
  return joinBlocks([...blocks, renderErrorsText(errors, screen).split("\n").filter(Boolean)]);
}

export function renderExplanationMarkdown({ errors, clusters }: Inspection<Explanation>): string {
  return joinBlocks([
    [`## idrecon explain ${markdownCode(clusters[0]?.target.name ?? "")}`],
    ...markdownErrors(errors),
    ...clusters.flatMap((cluster) => [
      markdownHeading(cluster.name, placeText(cluster)),
      [`**${verdictOf(cluster.links, WORDS).text}**`],
      checklistTable("Link", cluster.links),
    ]),
  ]);
}
