import { listClusters } from "../kinds/neighbour/observe.ts";
import { emptyConfig } from "../model/config.ts";
import { Failure } from "../model/failure.ts";
import { isPicked, unmatchedGlob } from "../model/glob.ts";
import type { Fleet } from "./fleet.ts";
import { requireAccount } from "./open-cloud.ts";

/** The fleet with the clusters that its region has, each bound to the account that it was found in. */
export async function withListedClusters(fleet: Fleet): Promise<Fleet> {
  const { toList, connection } = fleet;
  if (!toList) return fleet;
  const { region, globs } = toList;
  const aws = connection.connector.connect(region, connection.assumeRoleArn);
  const identity = await aws.identity;
  if (connection.expectAccount !== undefined) requireAccount(connection.expectAccount, identity);

  const all = await listClusters({ aws });
  const place = `${region}, account ${identity.account}`;
  if (all.length === 0)
    throw new Failure(
      "nothing-selected",
      `There is no cluster in ${place}. Check the region and the profile.`,
    );
  const unmatched = unmatchedGlob(globs, all);
  if (unmatched !== undefined)
    throw new Failure(
      "nothing-selected",
      `--cluster ${unmatched} matches none of ${all.join(", ")} (${place}).`,
    );
  const configs = all
    .filter((name) => isPicked(globs, name))
    .map((name) => ({ ...emptyConfig(name, region), expectAccount: identity.account }));
  return { ...fleet, configs, declared: configs };
}
