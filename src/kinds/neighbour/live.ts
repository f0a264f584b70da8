/* The other clusters of the account in the same region. A role belongs to the account, so any of them may use it. */
import { defineFact, type Fact, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import type { LiveAssociation } from "../association/live.ts";
import { clusterFact, type LiveCluster } from "../cluster/live.ts";

/** What names a role on another cluster, as far as the EKS API shows it. */
export interface NeighbourObjects {
  associations: LiveAssociation[];
  /** The principals of its access entries. */
  entries: string[];
}

const OF_ACCOUNT = { ofAccount: true };

/** Keyed by region. */
export const clusterNamesFact: Fact<string[]> = defineFact("clusters of a region", OF_ACCOUNT);

/** Keyed by `<region> <name>`. */
export const neighbourFact: Fact<LiveCluster | undefined> = defineFact("another cluster", OF_ACCOUNT);

/** Keyed by `<region> <name> <plan or write>`, so that all of a run's deletions share one fresh read. */
export const neighbourObjectsFact: Fact<NeighbourObjects> = defineFact(
  "another cluster's objects",
  OF_ACCOUNT,
);

export function neighbourNames(snapshot: Snapshot): string[] {
  const { name, region } = snapshot.get(clusterFact);
  return snapshot.get(clusterNamesFact, region).filter((other) => other !== name);
}

export function neighbours(snapshot: Snapshot): LiveCluster[] {
  const { region } = snapshot.get(clusterFact);
  return mapTogether(
    neighbourNames(snapshot),
    (name) => snapshot.get(neighbourFact, `${region} ${name}`) ?? [],
  ).flat();
}

export function neighbourObjects(name: string, planning: boolean, snapshot: Snapshot): NeighbourObjects {
  const { region } = snapshot.get(clusterFact);
  return snapshot.get(neighbourObjectsFact, `${region} ${name} ${planning ? "plan" : "write"}`);
}
