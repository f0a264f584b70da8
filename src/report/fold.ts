/* Groups the changes, notes and findings that several clusters have in common, so that each is shown once. */
import { groupBy } from "../model/group.ts";
import type { Change, ClusterReport, Finding } from "../model/plan.ts";
import { needsCloseLook } from "./access-notes.ts";
import { type AccessRow, accessRows } from "./access-rows.ts";
import { type Generalized, generalizer } from "./generalize.ts";
import { isPending } from "./summary.ts";

/** What holds for exactly these clusters. */
export interface ClusterGroup {
  clusters: ClusterReport[];
  access: AccessRow[];
  changes: Change[];
  findings: Finding[];
  /** Other clusters, on which one of these objects changes in another way. */
  differing: ClusterReport[];
  /** Its text has variables in place of each cluster's own values. */
  hasVariables: boolean;
}

export const VARIABLES_NOTE = "Variables and * stand for each cluster's own values.";

interface Folded<Item> {
  item: Item;
  clusters: ClusterReport[];
  isGeneral: boolean;
}

interface Occurrence {
  cluster: ClusterReport;
  /** Its place in its cluster's list. */
  index: number;
  taken: boolean;
}

/** The parts with the most clusters come first, and of equals those with a risk or a block. Unchanged objects are left out unless asked for. */
export function foldClusters(clusters: ClusterReport[], withUnchanged: boolean = false): ClusterGroup[] {
  const numbers = new Map(clusters.map((cluster, index) => [cluster, index]));
  const parts = new Map<string, ClusterGroup>();
  function partOf({ clusters: members, isGeneral }: Folded<unknown>): ClusterGroup {
    const key = members.map((cluster) => numbers.get(cluster)).join();
    const empty = { access: [], changes: [], findings: [], differing: [], hasVariables: false };
    const part = parts.get(key) ?? { clusters: members, ...empty };
    part.hasVariables ||= isGeneral;
    parts.set(key, part);
    return part;
  }
  const shown = ({ changes }: ClusterReport): Change[] =>
    withUnchanged ? changes : changes.filter(isPending);
  for (const each of fold(clusters, shown)) partOf(each).changes.push(each.item);
  for (const each of fold(clusters, accessRows)) partOf(each).access.push(each.item);
  for (const each of fold(clusters, unplacedFindings)) partOf(each).findings.push(each.item);

  const firstOf = ({ clusters: [first] }: ClusterGroup): number => (first && numbers.get(first)) ?? 0;
  return withDiffering([...parts.values()], clusters).sort(
    (left, right) =>
      right.clusters.length - left.clusters.length ||
      Number(isUrgent(right)) - Number(isUrgent(left)) ||
      firstOf(left) - firstOf(right),
  );
}

function isUrgent({ access, changes }: ClusterGroup): boolean {
  return access.some(needsCloseLook) || changes.some(({ blocked, result }) => blocked || result === "failed");
}

/** A finding's line is not shown, so it must not keep two apart. */
function unplacedFindings({ findings }: ClusterReport): Finding[] {
  return findings.map((finding) => ({ ...finding, file: undefined, line: undefined, column: undefined }));
}

/** Each item goes into the one wording that it shares with the most clusters; of equals, the most literal. */
function fold<Item>(clusters: ClusterReport[], itemsOf: (cluster: ClusterReport) => Item[]): Folded<Item>[] {
  if (clusters.length === 1)
    return clusters.flatMap(itemsOf).map((item) => ({ item, clusters, isGeneral: false }));
  const generalizations = generalizer(clusters);
  const wordings = clusters.flatMap((cluster) => {
    const generalize = generalizations(cluster);
    return itemsOf(cluster).flatMap((item, index) => {
      const occurrence: Occurrence = { cluster, index, taken: false };
      return generalize(item).map((wording) => ({ ...wording, literal: item, occurrence }));
    });
  });
  const candidates = [...groupBy(wordings, ({ key }) => key).values()].sort(
    (left, right) => right.length - left.length || left[0].variables - right[0].variables,
  );

  const folded: (Folded<Item> & { index: number })[] = [];
  for (const candidate of candidates) {
    const open = candidate.filter(({ occurrence }) => !occurrence.taken);
    const members = [...groupBy(open, ({ occurrence }) => occurrence.cluster).values()].map(
      ([first]) => first,
    );
    const [first] = members;
    if (!first || members.length === 1) continue;
    for (const { occurrence } of members) occurrence.taken = true;
    const sharers = members.map(({ occurrence }) => occurrence.cluster);
    folded.push({ ...plainest(first, members), clusters: sharers, index: first.occurrence.index });
  }
  for (const { literal, occurrence } of wordings) {
    if (occurrence.taken) continue;
    occurrence.taken = true;
    folded.push({ item: literal, clusters: [occurrence.cluster], isGeneral: false, index: occurrence.index });
  }
  return folded.sort((left, right) => left.index - right.index);
}

/** Drops the variables if the remaining members are identical anyway, as after a larger group took the others. */
function plainest<Item>(
  first: Generalized<Item> & { literal: Item },
  members: { literal: Item }[],
): Pick<Folded<Item>, "item" | "isGeneral"> {
  const text = JSON.stringify(first.literal);
  const isGeneral = members.some(({ literal }) => JSON.stringify(literal) !== text);
  return { item: isGeneral ? first.item : first.literal, isGeneral };
}

function withDiffering(parts: ClusterGroup[], clusters: ClusterReport[]): ClusterGroup[] {
  if (parts.every((part) => part.clusters.length === 1)) return parts;
  const generalizations = generalizer(clusters);
  const changed = clusters.flatMap((cluster) => {
    const generalize = generalizations(cluster);
    const addresses = cluster.changes.filter(isPending).flatMap(({ address }) => generalize(address));
    return addresses.map(({ item }) => ({ address: item, cluster }));
  });
  const byAddress = groupBy(changed, ({ address }) => address);
  return parts.map((part) => {
    if (part.clusters.length === 1) return part;
    const sameObjects = part.changes.filter(isPending).flatMap(({ address }) => byAddress.get(address) ?? []);
    const others = new Set(sameObjects.map(({ cluster }) => cluster));
    for (const cluster of part.clusters) others.delete(cluster);
    return { ...part, differing: clusters.filter((cluster) => others.has(cluster)) };
  });
}
