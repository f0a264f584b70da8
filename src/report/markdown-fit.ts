/** A run of Markdown items, of which any number may be cut. */
export interface Section {
  title: string;
  /** Lower ranks are the last to be cut. */
  rank: number;
  items: string[];
  /** Hidden behind its title until clicked. */
  folded?: boolean;
  /** Items are blocks, not lines of one list. */
  blocks?: boolean;
}

/** Sections under one heading, which is shown when any of them is. */
export interface Chapter {
  heading: string;
  sections: Section[];
}

const GAP = "\n\n";

function sectionText({ title, items, folded, blocks }: Section, kept: string[]): string {
  const cut = items.length - kept.length;
  const body = kept.join(blocks ? GAP : "\n") + (cut > 0 ? `${GAP}*${cut} more not shown.*` : "");
  if (!folded) return `**${title}**${GAP}${body}`;
  return `<details><summary>${title} (${items.length})</summary>${GAP}${body}${GAP}</details>`;
}

function documentText(chapters: Chapter[], keptOf: (section: Section) => string[]): string[] {
  return chapters.flatMap(({ heading, sections }) => {
    const shown = sections.filter((section) => keptOf(section).length > 0);
    if (shown.length === 0) return [];
    return [heading, ...shown.map((section) => sectionText(section, keptOf(section)))].filter(Boolean);
  });
}

/** Sections of one rank take turns, so that a long one cannot crowd out another kind or another cluster. */
function choose(chapters: Chapter[], budget: number): Map<Section, string[]> {
  const candidates = chapters
    .flatMap((chapter) =>
      chapter.sections.flatMap((section) =>
        section.items.map((item, turn) => ({ chapter, section, item, turn })),
      ),
    )
    .sort((left, right) => left.section.rank - right.section.rank || left.turn - right.turn);
  const kept = new Map<Section, string[]>();
  const opened = new Set<Chapter>();
  let room = budget;
  for (const { chapter, section, item } of candidates) {
    const items = kept.get(section) ?? [];
    let cost = item.length + GAP.length;
    if (items.length === 0) cost += sectionText(section, []).length + GAP.length;
    if (!opened.has(chapter)) cost += chapter.heading.length + GAP.length;
    if (cost > room) continue;
    room -= cost;
    items.push(item);
    kept.set(section, items);
    opened.add(chapter);
  }
  return kept;
}

/** Joins a document of fewer than `limit` characters. Items are cut whole, so no fence or fold is left open. */
export function fitMarkdown(opening: string, chapters: Chapter[], cutNote: string, limit: number): string {
  const whole = `${[opening, ...documentText(chapters, ({ items }) => items)].join(GAP)}\n`;
  if (whole.length < limit) return whole;
  const top = opening + GAP + cutNote;
  const kept = choose(chapters, limit - top.length - GAP.length);
  return `${[top, ...documentText(chapters, (section) => kept.get(section) ?? [])].join(GAP)}\n`;
}
