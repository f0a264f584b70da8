/* How a report names several clusters at once. Text and Markdown each give their way to write a name. */
import { groupBy } from "../model/group.ts";
import type { ClusterReport } from "../model/plan.ts";
import { clusterCounts, clusterPlace, hasNoChanges } from "./summary.ts";

export interface NameFormat {
  name(text: string): string;
  place(text: string): string;
}

/** As in `a, b (us-west-2, account 1); c (eu-west-1, account 2)`. */
export function placedNames(clusters: ClusterReport[], spelling: NameFormat): string {
  return [...groupBy(clusters, clusterPlace)]
    .map(
      ([place, here]) =>
        `${here.map(({ name }) => spelling.name(name)).join(", ")} (${spelling.place(place)})`,
    )
    .join("; ");
}

/** Names alone, but for a cluster that has a namesake in the run. */
export function shortNames(clusters: ClusterReport[], all: ClusterReport[], spelling: NameFormat): string {
  const byName = groupBy(all, ({ name }) => name);
  return clusters
    .map((cluster) =>
      byName.get(cluster.name)?.length === 1 ? spelling.name(cluster.name) : placedNames([cluster], spelling),
    )
    .join(", ");
}

export interface CountLine {
  clusters: ClusterReport[];
  counts: string;
}

/** Clusters with the same counts share a line, and so do all those with no change. */
export function countLines(clusters: ClusterReport[], applied: boolean): CountLine[] {
  const groups = groupBy(clusters, (cluster) =>
    hasNoChanges(cluster) ? "" : clusterCounts(cluster, applied),
  );
  return [...groups].map(([counts, members]) => {
    const [first] = members;
    if (members.length === 1 || first.changes.length === 0)
      return { clusters: members, counts: clusterCounts(first, applied) };
    return { clusters: members, counts: counts ? `each ${counts}` : "no changes" };
  });
}
