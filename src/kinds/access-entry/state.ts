import { type EntryState, grantsClusterAdmin, STANDARD } from "../../model/access.ts";
import type { AccessPolicy } from "../../model/config.ts";
import { scalarField, setField } from "../../model/fields.ts";
import { type Json, sortedSet } from "../../model/json.ts";
import type { Field } from "../../model/plan.ts";
import { defaultUsername, type EntryWrite } from "./live.ts";

/** The username, unless it is the one that EKS fills in. */
export function customUsername(arn: string, state: EntryState | undefined): string | undefined {
  const username = state?.type === STANDARD ? state.username : undefined;
  return username?.toLowerCase() === defaultUsername(arn).toLowerCase() ? undefined : username;
}

/** EKS fills in the username and groups of every type but STANDARD, so those are never compared. */
export function entryFields(arn: string, from: EntryState | undefined, to: EntryState | undefined): Field[] {
  const groups = (state?: EntryState): string[] | undefined =>
    state?.type === STANDARD ? state.groups : undefined;
  return [
    ...scalarField("principalARN", from && arn, to && arn),
    ...scalarField("type", from?.type, to?.type),
    ...scalarField("kubernetesUsername", customUsername(arn, from), customUsername(arn, to)),
    ...setField("kubernetesGroups", groups(from), groups(to)),
    ...setField("accessPolicies", from?.policies.flatMap(grantsOf), to?.policies.flatMap(grantsOf)),
  ];
}

function grantsOf({ policyArn: policyARN, namespaces }: AccessPolicy): Json[] {
  return namespaces?.map((namespace) => ({ policyARN, namespace })) ?? [{ policyARN }];
}

/** The cluster-admin policy goes first, as a caller may need it to get any further. */
export function creationWrites(principalArn: string, target: EntryState, overRow = false): EntryWrite[] {
  const { type, tags } = target;
  const username = customUsername(principalArn, target);
  const rank = (policy: AccessPolicy): number => (grantsClusterAdmin([policy]) ? 0 : 1);
  const policies = target.policies.toSorted((left, right) => rank(left) - rank(right));
  const groups = type === STANDARD ? target.groups : [];
  return [
    { op: "CreateEntry", principalArn, type, username, groups, tags, ...(overRow && { overRow }) },
    ...policies.map((policy): EntryWrite => ({ op: "AssociatePolicy", principalArn, policy })),
  ];
}

/** Every grant comes before any revocation, so no moment has less than both the old and the new state. */
export function updateWrites(principalArn: string, live: EntryState, target: EntryState): EntryWrite[] {
  const associate = (policy: AccessPolicy): EntryWrite => ({ op: "AssociatePolicy", principalArn, policy });
  const liveOf = ({ policyArn }: AccessPolicy): AccessPolicy | undefined =>
    live.policies.find((policy) => policy.policyArn === policyArn);
  const changed = target.policies.filter((policy) => !sameScope(liveOf(policy), policy));
  const dropped = live.policies
    .filter(({ policyArn }) => !target.policies.some((policy) => policy.policyArn === policyArn))
    .map(({ policyArn }): EntryWrite => ({ op: "DisassociatePolicy", principalArn, policyArn }));

  const username = customUsername(principalArn, target);
  const identityDiffers =
    entryFields(principalArn, { ...live, policies: [] }, { ...target, policies: [] }).length > 0;
  const identity: EntryWrite[] = identityDiffers
    ? [{ op: "UpdateEntry", principalArn, username, groups: target.groups }]
    : [];
  // One call replaces a scope atomically. With more calls, each scope is widened first and narrowed last.
  if (changed.length + identity.length <= 1) return [...changed.map(associate), ...identity, ...dropped];

  const widened = changed.map((policy) => ({ policy, wide: joinScopes(liveOf(policy), policy) }));
  const widening = widened.filter(({ wide }) => !sameScope(liveOf(wide), wide));
  const narrowing = widened.filter(({ policy, wide }) => !sameScope(wide, policy));
  return [
    ...widening.map(({ wide }) => associate(wide)),
    ...identity,
    ...narrowing.map(({ policy }) => associate(policy)),
    ...dropped,
  ];
}

function sameScope(left: AccessPolicy | undefined, right: AccessPolicy): boolean {
  return left !== undefined && setField("scope", grantsOf(left), grantsOf(right)).length === 0;
}

function joinScopes(live: AccessPolicy | undefined, target: AccessPolicy): AccessPolicy {
  if (!live || !target.namespaces) return target;
  return { ...target, namespaces: live.namespaces && sortedSet([...live.namespaces, ...target.namespaces]) };
}
