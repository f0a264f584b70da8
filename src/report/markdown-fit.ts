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
export interface SectionGroup {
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

function documentText(groups: SectionGroup[], keptOf: (section: Section) => string[]): string[] {
  return groups.flatMap(({ heading, sections }) => {
    const shown = sections.filter((section) => keptOf(section).length > 0);
    if (shown.length === 0) return [];
    return [heading, ...shown.map((section) => sectionText(section, keptOf(section)))].filter(Boolean);
  });
}

/** Sections of one rank take turns, so that a long one cannot crowd out another kind or another cluster. */
function choose(groups: SectionGroup[], budget: number): Map<Section, string[]> {
  const candidates = groups
    .flatMap((group) =>
      group.sections.flatMap((section) =>
        section.items.map((item, turn) => ({ group, section, item, turn })),
      ),
    )
    .sort((left, right) => left.section.rank - right.section.rank || left.turn - right.turn);
  const kept = new Map<Section, string[]>();
  const opened = new Set<SectionGroup>();
  let room = budget;
  for (const { group, section, item } of candidates) {
    const items = kept.get(section) ?? [];
    let cost = item.length + GAP.length;
    if (items.length === 0) cost += sectionText(section, []).length + GAP.length;
    if (!opened.has(group)) cost += group.heading.length + GAP.length;
    if (cost > room) continue;
    room -= cost;
    items.push(item);
    kept.set(section, items);
    opened.add(group);
  }
  return kept;
}

/** Joins a document of fewer than `limit` characters. Items are cut whole, so no fence or fold is left open. */
export function fitMarkdown(opening: string, groups: SectionGroup[], cutNote: string, limit: number): string {
  const whole = `${[opening, ...documentText(groups, ({ items }) => items)].join(GAP)}\n`;
  if (whole.length < limit) return whole;
  const top = opening + GAP + cutNote;
  const kept = choose(groups, limit - top.length - GAP.length);
  return `${[top, ...documentText(groups, (section) => kept.get(section) ?? [])].join(GAP)}\n`;
}
