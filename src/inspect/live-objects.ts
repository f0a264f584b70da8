import { workloadUses } from "../access/role-users.ts";
import { entryIndexFact, hasEntryApi } from "../kinds/access-entry/live.ts";
import { addonFact, addonNamesFact, type LiveAddon } from "../kinds/addon/live.ts";
import { associationFact, associationIndexFact, type LiveAssociation } from "../kinds/association/live.ts";
import { awsAuthFact } from "../kinds/aws-auth/live.ts";
import { clusterFact, fargateProfilesFact, nodeGroupsFact } from "../kinds/cluster/live.ts";
import { type LiveRole, workloadRolesFact } from "../kinds/iam/live.ts";
import { oidcProviderFact } from "../kinds/oidc-provider/live.ts";
import {
  annotatedRole,
  type LiveServiceAccount,
  serviceAccountIndexFact,
} from "../kinds/service-account/live.ts";
import { clusterOfStack, clusterStacksFact, type LiveStack } from "../kinds/stack/live.ts";
import { samePrincipal } from "../model/arn.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Gaps } from "./gaps.ts";

/** All that binds the cluster's workloads to roles, as far as it could be read. */
export interface LiveObjects {
  /** The ServiceAccounts that name a role. */
  annotated: LiveServiceAccount[];
  associations: LiveAssociation[];
  addons: LiveAddon[];
  stacks: LiveStack[];
  /** The account's roles that trust pods or an OIDC provider, whatever their cluster. */
  roles: LiveRole[];
  /** Whether every ServiceAccount, association and add-on was read, so that a role can be called unused. */
  knowsAllUsers: boolean;
}

/** Has every listing of a whole-cluster view read at once. */
export function expectListings(snapshot: Snapshot): void {
  const listings = [
    serviceAccountIndexFact,
    associationIndexFact,
    addonNamesFact,
    clusterStacksFact,
    workloadRolesFact,
    nodeGroupsFact,
    fargateProfilesFact,
    oidcProviderFact,
    awsAuthFact,
    ...(hasEntryApi(snapshot) ? [entryIndexFact] : []),
  ];
  for (const fact of listings) snapshot.expect(fact);
}

export function liveObjects(gaps: Gaps, snapshot: Snapshot): LiveObjects {
  const { name } = snapshot.get(clusterFact);
  const associations = gaps.each(
    "associations",
    () => [...snapshot.get(associationIndexFact).keys()].sort(),
    (key) => snapshot.get(associationFact, key),
  );
  const addons = gaps.each(
    "add-ons",
    () => snapshot.get(addonNamesFact).toSorted(),
    (addon) => snapshot.get(addonFact, addon),
  );
  const accounts = gaps.read("ServiceAccounts", () => [...snapshot.get(serviceAccountIndexFact).values()]);
  const stacks = gaps.read("stacks", () => snapshot.get(clusterStacksFact)) ?? [];
  return {
    annotated: (accounts ?? []).filter((account) => annotatedRole(account)),
    associations,
    addons,
    // The listing goes by name too, and prod's prefix is also that of the cluster prod-eu.
    stacks: stacks.filter((stack) => (clusterOfStack(stack) ?? name) === name),
    roles: gaps.read("the account's workload roles", () => snapshot.get(workloadRolesFact)) ?? [],
    knowsAllUsers: !["associations", "add-ons", "ServiceAccounts"].some((what) => gaps.has(what)),
  };
}

/** The ARN of each role that a ServiceAccount, an association or an add-on names. */
export function boundRoleArns(live: LiveObjects): string[] {
  return workloadUses(live).map(({ role }) => role);
}

/** The add-ons that have an IRSA role which no ServiceAccount is seen to name. */
export function addonsWithUnseenRole({ addons, annotated }: LiveObjects): LiveAddon[] {
  return addons.filter(
    ({ irsaRoleArn }) =>
      irsaRoleArn && !annotated.some((account) => samePrincipal(annotatedRole(account), irsaRoleArn)),
  );
}
