import { countOf } from "../../model/field-values.ts";
import { markdownCode, terminalText } from "../../report/escape.ts";
import { markdownMessage, renderErrorsText } from "../../report/findings.ts";
import { painter, type Style } from "../../report/paint.ts";
import type { Explanation } from "../explain.ts";
import type { Link, LinkStatus } from "../link.ts";
import { type Inspection, placeText } from "../report.ts";
import {
  bullet,
  joinBlocks,
  markdownErrors,
  markdownHeading,
  markdownTable,
  paragraph,
  type Screen,
} from "./layout.ts";

const MARKS: Record<LinkStatus, { sign: string; style: Style; word: string }> = {
  ok: { sign: "✓", style: "green", word: "ok" },
  note: { sign: "·", style: "cyan", word: "note" },
  warning: { sign: "!", style: "yellow", word: "warning" },
  broken: { sign: "✗", style: "red", word: "**broken**" },
  unknown: { sign: "?", style: "yellow", word: "**unknown**" },
  "not-checked": { sign: "?", style: "magenta", word: "**not checked**" },
};

function verdictOf(links: Link[]): { text: string; style: Style } {
  const named = (status: LinkStatus): string[] => [
    ...new Set(links.filter((link) => link.status === status).map(({ name }) => name)),
  ];
  const [faulty, unread] = [named("broken"), named("not-checked")];
  const parts = [
    ...(faulty.length > 0 ? [`${countOf(faulty.length, "broken link")}: ${faulty.join(", ")}.`] : []),
    ...(unread.length > 0 ? [`${countOf(unread.length, "link")} not checked: ${unread.join(", ")}.`] : []),
  ];
  const style = parts.length > 0 ? "red" : "yellow";
  const open = named("unknown");
  if (open.length > 0) parts.push(`${countOf(open.length, "link")} cannot be judged: ${open.join(", ")}.`);
  return parts.length > 0 ? { text: parts.join(" "), style } : { text: "Every link holds.", style: "green" };
}

/** One refusal often leaves several links unread, and is told only once. */
function withCausesOnce(links: Link[]): Link[] {
  return links.map((link) => {
    if (link.status !== "not-checked") return link;
    const first = links.find(({ message }) => message === link.message) ?? link;
    return {
      ...link,
      message:
        first === link ? `not checked: ${link.message}` : `not checked, for the same cause as ${first.name}.`,
    };
  });
}

function linkLines(link: Link, showsName: boolean, nameWidth: number, screen: Screen): string[] {
  const paint = painter(screen.colour);
  const { sign, style } = MARKS[link.status];
  const indent = nameWidth + 6;
  const [first = "", ...rest] = paragraph(link.message, indent, screen);
  const name = paint(
    link.status === "broken" ? ["bold", "red"] : "bold",
    (showsName ? link.name : "").padEnd(nameWidth),
  );
  return [
    `  ${paint(style, sign)} ${name}  ${first.trimStart()}`,
    ...rest,
    ...(link.details ?? []).flatMap((detail) => bullet(detail, indent, screen)),
    ...(link.fix ? paragraph(`Fix: ${link.fix}`, indent, screen).map((line) => paint("cyan", line)) : []),
  ];
}

export function renderExplanationText({ errors, clusters }: Inspection<Explanation>, screen: Screen): string {
  const paint = painter(screen.colour);
  const blocks = clusters.flatMap((cluster) => {
    const { target, links } = cluster;
    const nameWidth = Math.max(...links.map(({ name }) => name.length));
    const { text, style } = verdictOf(links);
    return [
      [
        `${paint("bold", terminalText(target.name))} in the cluster ${terminalText(cluster.name)} (${placeText(cluster)})`,
      ],
      withCausesOnce(links).flatMap((link, at) =>
        linkLines(link, link.name !== links[at - 1]?.name, nameWidth, screen),
      ),
      [paint(["bold", style], text)],
    ];
  });
  return joinBlocks([...blocks, renderErrorsText(errors, screen).split("\n").filter(Boolean)]);
}

function linkRow({ name, status, message, details = [], fix }: Link): string[] {
  const { sign, word } = MARKS[status];
  const parts = [message, ...details].map(markdownMessage);
  return [
    `${sign}&nbsp;${word}`,
    name,
    [...parts, ...(fix ? [`**Fix:** ${markdownMessage(fix)}`] : [])].join("<br>"),
  ];
}

export function renderExplanationMarkdown({ errors, clusters }: Inspection<Explanation>): string {
  return joinBlocks([
    [`## idrecon explain ${markdownCode(clusters[0]?.target.name ?? "")}`],
    ...markdownErrors(errors),
    ...clusters.flatMap((cluster) => [
      markdownHeading(cluster.name, placeText(cluster)),
      [`**${verdictOf(cluster.links).text}**`],
      markdownTable(["Status", "Link", "Found"], cluster.links.map(linkRow)),
    ]),
  ]);
}
