import type { Answer } from "../../access/ask/answer.ts";
import { questionText } from "../../access/ask/question.ts";
import { stableJson } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { countOf } from "../../model/words.ts";
import { markdownCode, markdownText, terminalText } from "../../report/escape.ts";
import { markdownMessage } from "../../report/findings.ts";
import { painter, type Style } from "../../report/paint.ts";
import { isComplete, OF_THE_QUESTION } from "../gaps.ts";
import { type Inspection, placeText } from "../report.ts";
import type { WhoCan } from "../who-can.ts";
import { findingLines } from "./audit-text.ts";
import {
  errorLines,
  joinBlocks,
  markdownErrors,
  markdownHeading,
  markdownTable,
  paragraph,
  type Screen,
} from "./layout.ts";

const VERDICTS: Answer["verdict"][] = ["allowed", "indirect", "maybe"];
const STYLES: Record<Answer["verdict"], Style> = { allowed: "green", indirect: "cyan", maybe: "yellow" };
const KINDS = { principal: "", "service-account": "ServiceAccount", user: "user", group: "group" };

function ofQuestion({ clusters }: Inspection<WhoCan>): Finding[] {
  const all = clusters
    .flatMap(({ findings }) => findings)
    .filter(({ code }) => OF_THE_QUESTION.includes(code));
  return [...new Map(all.map((finding) => [stableJson(finding), finding])).values()];
}

function ofCluster({ findings }: WhoCan): Finding[] {
  return findings.filter(({ code }) => !OF_THE_QUESTION.includes(code));
}

function shownOf({ subjects }: WhoCan, verbose: boolean): Answer[] {
  const shown = subjects.filter(({ builtIn }) => verbose || !builtIn);
  return VERDICTS.flatMap((verdict) => shown.filter((answer) => answer.verdict === verdict));
}

function tally(cluster: WhoCan, verbose: boolean): string {
  const shown = shownOf(cluster, verbose);
  const counts = VERDICTS.flatMap((verdict) => {
    const count = shown.filter((answer) => answer.verdict === verdict).length;
    return count > 0 ? `${count} ${verdict}` : [];
  });
  const folded = cluster.subjects.length - shown.length;
  if (folded > 0) counts.push(`${countOf(folded, "controller")} of Kubernetes and EKS (-v lists each)`);
  const text = counts.join(", ") || "Nobody";
  return isComplete(cluster.findings)
    ? `${text}.`
    : `Incomplete: ${text.replace("Nobody", "nobody")} in what could be read.`;
}

function pathTexts({ via, otherPaths = [] }: Answer, escape = (step: string): string => step): string[] {
  return [via, ...otherPaths].map(
    (steps, at) => `${at > 0 ? "also " : ""}${steps.map((step) => escape(step)).join(" → ")}`,
  );
}

function answerLines(answer: Answer, screen: Screen): string[] {
  const paint = painter(screen.colour);
  const { verdict, subject, kind, reason } = answer;
  const name = `${paint("bold", terminalText(subject))}${KINDS[kind] && paint("dim", `  ${KINDS[kind]}`)}`;
  return [
    `  ${paint(STYLES[verdict], verdict.padEnd(8))}  ${name}`,
    ...pathTexts(answer).flatMap((text) => paragraph(text, 14, screen)),
    ...(reason ? paragraph(`But: ${reason}`, 14, screen).map((line) => paint("yellow", line)) : []),
  ];
}

export function renderWhoCanText(report: Inspection<WhoCan>, screen: Screen): string {
  const paint = painter(screen.colour);
  const verbose = screen.verbose ?? false;
  const blocks = report.clusters.flatMap((cluster) => [
    [
      `Who can ${paint("bold", terminalText(questionText(cluster.question)))}, in the cluster ${terminalText(cluster.name)} (${placeText(cluster)})`,
    ],
    shownOf(cluster, verbose).flatMap((answer) => answerLines(answer, screen)),
    ofCluster(cluster).flatMap((finding) => findingLines(finding, screen)),
    [paint(isComplete(cluster.findings) ? "bold" : ["bold", "red"], tally(cluster, verbose))],
  ]);
  return joinBlocks([
    ...blocks,
    ofQuestion(report).flatMap((finding) => findingLines(finding, screen)),
    errorLines(report.errors, screen),
  ]);
}

function answerRow(answer: Answer): string[] {
  const { verdict, subject, kind, reason } = answer;
  const parts = [...pathTexts(answer, markdownText), ...(reason ? [`**But:** ${markdownText(reason)}`] : [])];
  return [verdict, markdownCode(subject), kind, parts.join("<br>")];
}

function findingItem({ severity, message, fix = "" }: Finding): string {
  return `- **${severity}** ${markdownMessage(`${message} ${fix}`.trim())}`;
}

export function renderWhoCanMarkdown(report: Inspection<WhoCan>, verbose: boolean): string {
  const [first] = report.clusters;
  return joinBlocks([
    [`## Who can ${markdownCode(first ? questionText(first.question) : "")}`],
    ...markdownErrors(report.errors),
    ...report.clusters.flatMap((cluster) => {
      const rows = shownOf(cluster, verbose).map(answerRow);
      return [
        markdownHeading(cluster.name, placeText(cluster)),
        [`**${tally(cluster, verbose)}**`],
        rows.length > 0 ? markdownTable(["Verdict", "Subject", "Kind", "Path"], rows) : [],
        ofCluster(cluster).map(findingItem),
      ];
    }),
    ofQuestion(report).map(findingItem),
  ]);
}
