import type { Inspection } from "../inspect/report.ts";
import type { ClusterConfig } from "../model/config.ts";
import type { Finding } from "../model/plan.ts";
import type { Settle } from "../model/snapshot.ts";
import { type Fleet, onEachCluster } from "./fleet.ts";
import { openCloud } from "./open-cloud.ts";

/** What a read-only command finds out about one cluster. */
export type Inspector<Seen> = (settle: Settle, config: ClusterConfig) => Promise<Seen>;

export async function inspectFleet<Seen extends { findings: Finding[] }>(
  fleet: Fleet,
  inspect: Inspector<Seen>,
): Promise<Inspection<Seen>> {
  const { results: clusters, errors } = await onEachCluster(fleet, async (config) => {
    const { observer, account } = await openCloud(config, fleet.connection);
    const seen = await inspect((compute) => observer.settle(compute), config);
    return { name: config.name, region: config.region, account, ...seen };
  });
  return { formatVersion: 1, errors, clusters };
}
