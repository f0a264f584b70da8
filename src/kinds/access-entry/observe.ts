import {
  type AccessEntry,
  DescribeAccessEntryCommand,
  ListAccessEntriesCommand,
  ListAccessPoliciesCommand,
  ListAssociatedAccessPoliciesCommand,
} from "@aws-sdk/client-eks";
import { STANDARD } from "../../model/access.ts";
import { principalKey } from "../../model/arn.ts";
import type { AccessPolicy, EntryType } from "../../model/config.ts";
import { groupBy } from "../../model/group.ts";
import { orAbsent } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";
import { reader, type Reader, type ReadRequest } from "../../observer/observer.ts";
import { type Cloud, EKS_PAGE } from "../cloud.ts";
import {
  accessPolicyArnsFact,
  entryFact,
  entryIndexFact,
  entryPoliciesFact,
  type LiveEntry,
  policyHoldersFact,
} from "./live.ts";

/** Up to this many entries are asked for by name without first listing which exist. */
const MAX_LOOKUPS_BY_NAME = 3;

export function entryReaders(cloud: Cloud): Reader[] {
  const { observer, clusterName } = cloud;
  const { eks } = cloud.aws;

  async function isListedAbsent({ key, again, alongside }: ReadRequest): Promise<boolean> {
    if (again || (alongside <= MAX_LOOKUPS_BY_NAME && !observer.has(entryIndexFact))) return false;
    return !(await observer.read(entryIndexFact)).get(principalKey(key))?.includes(key);
  }

  return [
    reader(entryIndexFact, async () => groupBy(await listPrincipals(cloud), principalKey)),
    reader(policyHoldersFact, ({ key }) => listPrincipals(cloud, key)),
    reader(entryFact, async (request) => {
      if (await isListedAbsent(request)) return undefined;
      const command = new DescribeAccessEntryCommand({ clusterName, principalArn: request.key });
      const entry = (await orAbsent(eks.send(command)))?.accessEntry;
      return entry && toEntry(request.key, entry);
    }),
    reader(entryPoliciesFact, async (request) => {
      if (await isListedAbsent(request)) return [];
      return (await orAbsent(listPolicies(cloud, request.key))) ?? [];
    }),
    reader(accessPolicyArnsFact, () =>
      allPages(async (nextToken) => {
        const page = await eks.send(new ListAccessPoliciesCommand({ nextToken, maxResults: EKS_PAGE }));
        return [page.accessPolicies?.map((policy) => policy.arn ?? ""), page.nextToken];
      }),
    ),
  ];
}

export function toEntry(principalArn: string, entry: AccessEntry): Omit<LiveEntry, "policies"> {
  return {
    principalArn,
    arn: entry.accessEntryArn ?? "",
    // A type that EKS adds later is treated like the other node types.
    type: (entry.type ?? STANDARD) as EntryType,
    username: entry.username,
    groups: entry.kubernetesGroups ?? [],
    tags: entry.tags ?? {},
    createdAt: entry.createdAt?.getTime() ?? 0,
  };
}

export function listPrincipals({ aws, clusterName }: Cloud, associatedPolicyArn?: string): Promise<string[]> {
  return allPages(async (nextToken) => {
    const input = { clusterName, associatedPolicyArn, nextToken, maxResults: EKS_PAGE };
    const page = await aws.eks.send(new ListAccessEntriesCommand(input));
    return [page.accessEntries, page.nextToken];
  });
}

function listPolicies({ aws, clusterName }: Cloud, principalArn: string): Promise<AccessPolicy[]> {
  return allPages(async (nextToken) => {
    const input = { clusterName, principalArn, nextToken, maxResults: EKS_PAGE };
    const page = await aws.eks.send(new ListAssociatedAccessPoliciesCommand(input));
    const policies = page.associatedAccessPolicies?.map(({ policyArn = "", accessScope }) => ({
      policyArn,
      namespaces: accessScope?.type === "namespace" ? (accessScope.namespaces ?? []) : undefined,
    }));
    return [policies, page.nextToken];
  });
}
