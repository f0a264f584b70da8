import {
  DescribePodIdentityAssociationCommand,
  ListPodIdentityAssociationsCommand,
  type PodIdentityAssociation,
} from "@aws-sdk/client-eks";
import { splitWorkloadKey, type WorkloadKey, workloadKey } from "../../model/address.ts";
import { orAbsent } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import { type Cloud, EKS_PAGE } from "../cloud.ts";
import { associationFact, associationIdFact, associationIndexFact, type LiveAssociation } from "./live.ts";

/** Up to this many associations are looked up by name rather than by listing them all. */
const MAX_LOOKUPS_BY_NAME = 3;

export function associationReaders(cloud: Cloud): Reader[] {
  const { observer } = cloud;
  let lookups = 0;

  async function describe(key: WorkloadKey): Promise<LiveAssociation | undefined> {
    const associationId = await observer.read(associationIdFact, key);
    return associationId ? describeById(cloud, key, associationId) : undefined;
  }

  return [
    reader(associationIndexFact, () => listIds(cloud, {})),
    reader(associationIdFact, async ({ key, again, alongside }) => {
      if (!again && (observer.has(associationIndexFact) || lookups++ + alongside > MAX_LOOKUPS_BY_NAME)) {
        return (await observer.read(associationIndexFact)).get(key);
      }
      const { namespace, name } = splitWorkloadKey(key);
      return (await listIds(cloud, { namespace, serviceAccount: name })).get(key);
    }),
    reader(associationFact, async ({ key, again }) => {
      const idWasKnown = observer.has(associationIdFact, key);
      const association = await describe(key);
      if (association || !again || !idWasKnown) return association;
      // The natural key may have an association under another id by now.
      observer.forget(associationIdFact, key);
      return describe(key);
    }),
  ];
}

/** Every association of a cluster, past the observer. */
export async function readAllAssociations(cloud: Cloud): Promise<LiveAssociation[]> {
  const ids = await listIds(cloud, {});
  const described = await Promise.all([...ids].map(([key, id]) => describeById(cloud, key, id)));
  return described.filter((association) => association !== undefined);
}

async function describeById(
  { aws, clusterName }: Cloud,
  key: WorkloadKey,
  associationId: string,
): Promise<LiveAssociation | undefined> {
  const command = new DescribePodIdentityAssociationCommand({ clusterName, associationId });
  const reply = await orAbsent(aws.eks.send(command));
  return reply?.association && toAssociation(key, reply.association);
}

async function listIds(
  { aws, clusterName }: Cloud,
  filter: { namespace?: string; serviceAccount?: string },
): Promise<Map<WorkloadKey, string>> {
  const pairs = await allPages<[WorkloadKey, string]>(async (nextToken) => {
    const input = { clusterName, ...filter, nextToken, maxResults: EKS_PAGE };
    const page = await aws.eks.send(new ListPodIdentityAssociationsCommand(input));
    const ids = (page.associations ?? []).map(
      ({ namespace = "", serviceAccount = "", associationId = "" }): [WorkloadKey, string] => [
        workloadKey(namespace, serviceAccount),
        associationId,
      ],
    );
    return [ids, page.nextToken];
  });
  return new Map(pairs);
}

function toAssociation(key: WorkloadKey, association: PodIdentityAssociation): LiveAssociation {
  const { ownerArn } = association;
  return {
    key,
    id: association.associationId ?? "",
    arn: association.associationArn ?? "",
    roleArn: association.roleArn ?? "",
    targetRoleArn: association.targetRoleArn || undefined,
    disableSessionTags: association.disableSessionTags ?? false,
    sessionPolicy: association.policy || undefined,
    tags: association.tags ?? {},
    addon: ownerArn ? (ownerArn.split("/")[2] ?? ownerArn) : undefined,
    workloadIdentityConfig: association.workloadIdentityConfig,
    modifiedAt: (association.modifiedAt ?? association.createdAt)?.getTime() ?? 0,
  };
}
