import { countOf } from "../../model/words.ts";
import { markdownMessage } from "../../report/findings.ts";
import { painter, type Style } from "../../report/paint.ts";
import type { Link, LinkStatus } from "../link.ts";
import { bullet, markdownTable, paragraph, type Screen } from "./layout.ts";

const MARKS: Record<LinkStatus, { sign: string; style: Style; word: string }> = {
  ok: { sign: "✓", style: "green", word: "ok" },
  note: { sign: "·", style: "cyan", word: "note" },
  warning: { sign: "!", style: "yellow", word: "warning" },
  broken: { sign: "✗", style: "red", word: "**broken**" },
  unknown: { sign: "?", style: "yellow", word: "**unknown**" },
  "not-checked": { sign: "?", style: "magenta", word: "**not checked**" },
};

/** What a command calls the lines of its checklist. */
export interface VerdictWords {
  item: string;
  fault: string;
  allWell: string;
}

export function verdictOf(
  links: Link[],
  { item, fault, allWell }: VerdictWords,
): { text: string; style: Style } {
  const named = (status: LinkStatus): string[] => [
    ...new Set(links.filter((link) => link.status === status).map(({ name }) => name)),
  ];
  const [faulty, unread] = [named("broken"), named("not-checked")];
  const parts = [
    ...(faulty.length > 0 ? [`${countOf(faulty.length, fault)}: ${faulty.join(", ")}.`] : []),
    ...(unread.length > 0 ? [`${countOf(unread.length, item)} not checked: ${unread.join(", ")}.`] : []),
  ];
  const style = parts.length > 0 ? "red" : "yellow";
  const open = named("unknown");
  if (open.length > 0) parts.push(`${countOf(open.length, item)} cannot be judged: ${open.join(", ")}.`);
  return parts.length > 0 ? { text: parts.join(" "), style } : { text: allWell, style: "green" };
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

export function checklistLines(links: Link[], screen: Screen): string[] {
  const nameWidth = Math.max(...links.map(({ name }) => name.length));
  return withCausesOnce(links).flatMap((link, at) =>
    linkLines(link, link.name !== links[at - 1]?.name, nameWidth, screen),
  );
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

export function checklistTable(heading: string, links: Link[]): string[] {
  return markdownTable(["Status", heading, "Found"], links.map(linkRow));
}
