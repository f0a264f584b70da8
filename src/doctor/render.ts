import type { Link } from "../inspect/link.ts";
import { checklistLines, checklistTable, verdictOf, type VerdictWords } from "../inspect/render/checklist.ts";
import {
  errorLines,
  joinBlocks,
  markdownErrors,
  markdownHeading,
  paragraph,
  type Screen,
} from "../inspect/render/layout.ts";
import { terminalText } from "../report/escape.ts";
import { painter } from "../report/paint.ts";
import { answersOf, type CanaryRun } from "./canary-report.ts";
import type { Diagnosis, DoctorReport } from "./checks.ts";

const WORDS: VerdictWords = { item: "item", fault: "failed check", allWell: "No check failed." };

function placeOf({ region, account }: Diagnosis): string {
  return account ? `${region}, account ${account}` : region;
}

function checklistBlocks(title: string, links: Link[], screen: Screen): string[][] {
  const paint = painter(screen.colour);
  const { text, style } = verdictOf(links, WORDS);
  return [[terminalText(title)], checklistLines(links, screen), [paint(["bold", style], text)]];
}

export function renderDoctorText({ errors, clusters }: DoctorReport, screen: Screen): string {
  return joinBlocks([
    ...clusters.flatMap((cluster) =>
      checklistBlocks(`Cluster ${cluster.name} (${placeOf(cluster)})`, cluster.links, screen),
    ),
    errorLines(errors, screen),
  ]);
}

export function renderDoctorMarkdown({ errors, clusters }: DoctorReport): string {
  return joinBlocks([
    ["## idrecon doctor"],
    ...markdownErrors(errors),
    ...clusters.flatMap((cluster) => [
      markdownHeading(cluster.name, placeOf(cluster)),
      [`**${verdictOf(cluster.links, WORDS).text}**`],
      checklistTable("Check", cluster.links),
    ]),
  ]);
}

export function renderCanaryText(
  cluster: string,
  { region, steps, answers }: CanaryRun,
  screen: Screen,
): string {
  const [title = [], lines = [], verdict = []] = checklistBlocks(
    `Canary on the cluster ${cluster} (${region})`,
    steps,
    screen,
  );
  const asked = answersOf(answers).filter(({ id }) => answers[id] !== undefined);
  const answerLines = asked.flatMap(({ id, question, answer }) => {
    const cause = answers[id];
    const [first = "", ...rest] = paragraph(
      typeof cause === "string" ? `${question} ${cause}` : question,
      11,
      screen,
    );
    return [`  ${answer.padEnd(9)}${first.trimStart()}`, ...rest];
  });
  const heading = "How this account answers what AWS does not document. Either answer is fine.";
  return joinBlocks([
    title,
    lines,
    asked.length > 0 ? [...paragraph(heading, 0, screen), ...answerLines] : [],
    verdict,
  ]);
}
