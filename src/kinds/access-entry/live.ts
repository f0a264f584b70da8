import { clusterAdminPolicy, type EntryState, MIGRATED_ADMIN_TAG, STANDARD } from "../../model/access.ts";
import { parsePrincipal, principalKey } from "../../model/arn.ts";
import { CLOCK_MARGIN_MS } from "../../model/clock.ts";
import type { AccessPolicy, EntryType } from "../../model/config.ts";
import type { StringMap } from "../../model/json.ts";
import { attemptOr, defineFact, type Fact, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { isLocalPrincipal, type LivePrincipal, localPrincipal } from "../iam/live.ts";

export interface LiveEntry extends EntryState {
  principalArn: string;
  /** The entry's own ARN. */
  arn: string;
  /** Milliseconds since 1970. */
  createdAt: number;
}

/*
 * EKS refuses every entry call in CONFIG_MAP mode, so these facts are read through the functions below.
 * The first two are keyed by the principal's exact ARN.
 */
export const entryFact: Fact<Omit<LiveEntry, "policies"> | undefined> = defineFact("access entry");
export const entryPoliciesFact: Fact<AccessPolicy[]> = defineFact("access policies of an entry");
export const entryIndexFact: Fact<Map<string, string[]>> = defineFact("access entry index");
export const policyHoldersFact: Fact<string[]> = defineFact("principals with an access policy");
export const accessPolicyArnsFact: Fact<string[]> = defineFact("access policies that EKS offers");

const NO_ENTRIES = new Map<string, string[]>();

export function hasEntryApi(snapshot: Snapshot): boolean {
  return snapshot.get(clusterFact).mode !== "CONFIG_MAP";
}

/** Principal ARNs by `principalKey`, as first listed. */
export function entryIndex(snapshot: Snapshot): Map<string, string[]> {
  return hasEntryApi(snapshot) ? snapshot.get(entryIndexFact) : NO_ENTRIES;
}

/** The ARN of each principal that has an entry, as first listed. */
export function entryPrincipals(snapshot: Snapshot): string[] {
  return [...entryIndex(snapshot).values()].flat();
}

export function takesPolicies(type: EntryType): boolean {
  return type === STANDARD || type === "EC2";
}

export function liveEntry(principalArn: string, snapshot: Snapshot): LiveEntry | undefined {
  const entry = hasEntryApi(snapshot) ? snapshot.get(entryFact, principalArn) : undefined;
  if (!entry) return undefined;
  return {
    ...entry,
    policies: takesPolicies(entry.type) ? snapshot.get(entryPoliciesFact, principalArn) : [],
  };
}

/**
 * A principal's entry, under whichever path it has: the role may have been made again under another, and
 * another account's paths cannot be looked up.
 */
export function entryOfPrincipal(principalArn: string, snapshot: Snapshot): LiveEntry | undefined {
  const exact = liveEntry(principalArn, snapshot);
  if (exact) return exact;
  const spellings = attemptOr(() => entryIndex(snapshot).get(principalKey(principalArn)), undefined) ?? [];
  return spellings.map((arn) => liveEntry(arn, snapshot)).find((entry) => entry !== undefined);
}

/** A migration created the entry and stopped before attaching its policy. Any policy counts as finished. */
export function awaitsAdminPolicy({ tags, policies }: EntryState): boolean {
  return MIGRATED_ADMIN_TAG in tags && policies.length === 0;
}

/** The principals whose entries had the cluster-admin policy, in any scope, when first listed. */
export function adminPolicyHolders(snapshot: Snapshot): string[] {
  const { policyArn } = clusterAdminPolicy(snapshot.get(clusterFact).arn);
  return hasEntryApi(snapshot) ? snapshot.get(policyHoldersFact, policyArn) : [];
}

export interface ResolvedPrincipal {
  /** With its path, where that can be looked up. */
  arn: string;
  live?: LivePrincipal;
  /** It would be in the cluster's account, and is not there. */
  missing: boolean;
}

export function resolvePrincipal(arn: string, snapshot: Snapshot): ResolvedPrincipal {
  if (!isLocalPrincipal(arn, snapshot)) return { arn, missing: false };
  const live = localPrincipal(arn, snapshot);
  return { arn: live?.arn ?? arn, live, missing: !live };
}

/** An entry is bound to the hidden id of its principal, so one that is older than the principal is dead. */
export function outlivedPrincipal(
  entry: Pick<LiveEntry, "createdAt">,
  principal: LivePrincipal | undefined,
): boolean {
  return (
    principal !== undefined && entry.createdAt > 0 && principal.createdAt > entry.createdAt + CLOCK_MARGIN_MS
  );
}

/** The username that EKS gives a STANDARD entry that states none. */
export function defaultUsername(principalArn: string): string {
  const principal = parsePrincipal(principalArn);
  if (principal?.type !== "role") return principalArn;
  return `arn:${principal.partition}:sts::${principal.account}:assumed-role/${principal.name}/{{SessionName}}`;
}

/** The eksctl stack that made an entry, going by the tag that such a stack gives it. */
export function stackNameOfEntry({ tags }: Pick<LiveEntry, "tags">): string | undefined {
  return /^(eksctl-.+-accessentry-\w+)\/AccessEntry$/.exec(tags.Name ?? "")?.[1];
}

export type EntryWrite = { principalArn: string } & (
  | {
      op: "CreateEntry";
      type: EntryType;
      username?: string;
      groups: string[];
      tags: StringMap;
      /** It may shadow an aws-auth row, so it is withdrawn if EKS refuses its first policy. */
      overRow?: boolean;
    }
  | { op: "UpdateEntry"; username?: string; groups: string[] }
  | { op: "TagEntry"; arn: string; tags: StringMap }
  | { op: "UntagEntry"; arn: string; keys: string[] }
  | { op: "DeleteEntry" }
  | { op: "AssociatePolicy"; policy: AccessPolicy }
  | { op: "DisassociatePolicy"; policyArn: string }
  /** Follows the deletion of the stack that held the entry. */
  | { op: "RereadEntry"; waits: true }
);

/** A principal's ARN with its path, or as given if IAM cannot be read. */
export function presentArn(arn: string, snapshot: Snapshot): string {
  return attemptOr(() => resolvePrincipal(arn, snapshot).arn, arn);
}
