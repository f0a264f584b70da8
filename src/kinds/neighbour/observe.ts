import { ListClustersCommand } from "@aws-sdk/client-eks";
import { orAbsent } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import { listPrincipals } from "../access-entry/observe.ts";
import { readAllAssociations } from "../association/observe.ts";
import { type Cloud, EKS_PAGE } from "../cloud.ts";
import { describeCluster } from "../cluster/observe.ts";
import { clusterNamesFact, neighbourFact, type NeighbourObjects, neighbourObjectsFact } from "./live.ts";

/** A cluster in one of these states runs nothing, and refuses the listings. */
const NOT_SERVING = ["CREATING", "DELETING", "FAILED"];

export function neighbourReaders(cloud: Cloud): Reader[] {
  const cloudOf = (key: string): Cloud => ({ ...cloud, clusterName: key.split(" ")[1] ?? "" });
  return [
    reader(clusterNamesFact, () => listClusters(cloud)),
    reader(neighbourFact, ({ key }) => describeCluster(cloudOf(key))),
    reader(
      neighbourObjectsFact,
      async ({ key }) => (await orAbsent(readObjects(cloudOf(key)))) ?? { associations: [], entries: [] },
    ),
  ];
}

export async function listClusters({ aws }: Pick<Cloud, "aws">): Promise<string[]> {
  const names = await allPages(async (nextToken) => {
    const page = await aws.eks.send(new ListClustersCommand({ nextToken, maxResults: EKS_PAGE }));
    return [page.clusters, page.nextToken];
  });
  return names.toSorted();
}

async function readObjects(neighbour: Cloud): Promise<NeighbourObjects | undefined> {
  const cluster = await describeCluster(neighbour);
  if (!cluster || NOT_SERVING.includes(cluster.status)) return undefined;
  const [associations, entries] = await Promise.all([
    readAllAssociations(neighbour),
    cluster.mode === "CONFIG_MAP" ? [] : listPrincipals(neighbour),
  ]);
  return { associations, entries };
}
