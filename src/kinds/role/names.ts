import { hash } from "node:crypto";
import { splitWorkloadKey } from "../../model/address.ts";
import type { StringMap } from "../../model/json.ts";
import type { LiveCluster } from "../cluster/live.ts";
import { CLUSTER_TAG, type LiveStack, OLD_CLUSTER_TAG } from "../stack/live.ts";
import { type RoleIdentity, type RolePurpose, roleAddress } from "./spec.ts";

/* Users' stacks and roles are found by these names and tags, so none of them may ever change. */

export const IRSA_TAG = "alpha.eksctl.io/iamserviceaccount-name";
export const POD_IDENTITY_TAG = "alpha.eksctl.io/podidentityassociation-name";
const ADDON_TAG = "alpha.eksctl.io/addon-name";
const ADDON_POD_IDENTITY_TAG = "alpha.eksctl.io/addon-podidentityassociation-name";

/** The release of eksctl whose stacks ours are modelled on. */
const EKSCTL_VERSION = "0.230.0";

const STACK_NAME_LIMIT = 128;
const ROLE_NAME_LIMIT = 64;
const POLICY_NAME_LIMIT = 128;
const TAG_VALUE_LIMIT = 256;

export function shortHash(text: string, length: number = 10): string {
  return hash("sha256", text).slice(0, length);
}

/** eksctl's name for a role's stack. It may be illegal in CloudFormation, and two keys may share it. */
export function eksctlStackName(cluster: string, { purpose, key, addon }: RoleIdentity): string {
  const { namespace, name } = splitWorkloadKey(key);
  const suffixes: Record<RolePurpose, string> = {
    irsa: `addon-iamserviceaccount-${namespace}-${name}`,
    "pod-identity": `podidentityrole-${namespace}-${name}`,
    "addon-irsa": `addon-${addon}`,
    "addon-pod-identity": `addon-${addon}-podidentityrole-${name}`,
  };
  return `eksctl-${cluster}-${suffixes[purpose]}`;
}

/** The name that eksctl 0.165 alone gave a pod identity role's stack. */
export function earliestStackName(cluster: string, { purpose, key }: RoleIdentity): string | undefined {
  const { namespace, name } = splitWorkloadKey(key);
  const stack = `eksctl-${cluster}-podidentityrole-ns-${namespace}-sa-${name}`;
  return purpose === "pod-identity" && isLegalStackName(stack) ? stack : undefined;
}

export function isLegalStackName(name: string): boolean {
  return name.length <= STACK_NAME_LIMIT && /^[A-Za-z][A-Za-z0-9-]*$/.test(name);
}

export function hashedStackName(cluster: string, identity: RoleIdentity): string {
  return withHash(
    eksctlStackName(cluster, identity),
    `${cluster} ${roleAddress(identity)}`,
    STACK_NAME_LIMIT,
  );
}

/** Role names are account-wide, so the hash covers the region too. */
export function directRoleName(
  cluster: Pick<LiveCluster, "name" | "region">,
  identity: RoleIdentity,
): string {
  const readable = ["idrecon", cluster.name, identity.addon?.toLowerCase() ?? identity.key].join("-");
  return withHash(readable, `${cluster.region} ${cluster.name} ${roleAddress(identity)}`, ROLE_NAME_LIMIT);
}

/** eksctl's name for an inline policy, unless that is too long for IAM. `prefix` is the stack's name. */
export function inlinePolicyName(prefix: string, name: string): string {
  const whole = `${prefix}-${name}`;
  if (whole.length <= POLICY_NAME_LIMIT) return whole;
  return withHash(`${prefix.slice(0, POLICY_NAME_LIMIT / 2)}-${name}`, whole, POLICY_NAME_LIMIT);
}

/** Whether `inlinePolicyName` could have given a name. */
export function hasPolicyPrefix(name: string, prefix: string): boolean {
  return name.startsWith(`${prefix}-`.slice(0, POLICY_NAME_LIMIT / 2));
}

function withHash(readable: string, unique: string, limit: number): string {
  const suffix = shortHash(unique);
  return `${legalName(readable).slice(0, limit - suffix.length - 1)}-${suffix}`;
}

export function stackIdentityTags(cluster: string, { purpose, key, addon = "" }: RoleIdentity): StringMap {
  const value = key.slice(0, TAG_VALUE_LIMIT);
  const own: Record<RolePurpose, StringMap> = {
    irsa: { [IRSA_TAG]: value },
    "pod-identity": { [POD_IDENTITY_TAG]: value },
    "addon-irsa": { [ADDON_TAG]: addon },
    "addon-pod-identity": { [ADDON_TAG]: addon, [ADDON_POD_IDENTITY_TAG]: value },
  };
  return {
    [CLUSTER_TAG]: cluster,
    [OLD_CLUSTER_TAG]: cluster,
    "alpha.eksctl.io/eksctl-version": EKSCTL_VERSION,
    ...own[purpose],
    ...(key.length > TAG_VALUE_LIMIT ? keyTags(key) : {}),
  };
}

/** The tag that eksctl puts on an association whose role it made. */
export function madeRoleTag(key: string): StringMap {
  return { [POD_IDENTITY_TAG]: key.slice(0, TAG_VALUE_LIMIT) };
}

/** The identity that a stack's tags give its role. */
export function identityOfStack({ name, tags }: LiveStack): RoleIdentity | undefined {
  const addon = tags[ADDON_TAG];
  const addonKey = tags[ADDON_POD_IDENTITY_TAG];
  if (addon) return { purpose: addonKey ? "addon-pod-identity" : "addon-irsa", key: addonKey ?? "", addon };
  const longKey = keyInTags(tags);
  if (tags[IRSA_TAG]) return { purpose: "irsa", key: longKey ?? tags[IRSA_TAG] };
  if (longKey && tags[PURPOSE_MARK] === "irsa") return { purpose: "irsa", key: longKey };
  // eksctl's migration puts this tag, with a garbled value, on IRSA stacks.
  // A stack that has passed to another entry keeps its name, and has our own tags too.
  const madeForPods =
    longKey !== undefined || name.includes("-podidentityrole-") || !name.includes("-addon-");
  const key = tags[POD_IDENTITY_TAG];
  return key && madeForPods ? { purpose: "pod-identity", key: longKey ?? key } : undefined;
}

/** Whether a migration left an IRSA stack with the pod identity tag alone, whose value eksctl garbles. */
export function hasGarbledTags(stack: LiveStack): boolean {
  return POD_IDENTITY_TAG in stack.tags && identityOfStack(stack) === undefined;
}

/** On an add-on's stack whose trust we limited. eksctl's update rewrites the trust, and keeps the tags. */
export const LIMITED_MARK = "idrecon/limited-trust";

const CLUSTER_MARK = "idrecon/cluster";
export const PURPOSE_MARK = "idrecon/purpose";
const ADDON_MARK = "idrecon/addon";
const NAMESPACE_MARK = "idrecon/namespace";
const NAME_MARK = "idrecon/name";

const IDENTIFYING_TAGS = [
  CLUSTER_TAG,
  OLD_CLUSTER_TAG,
  IRSA_TAG,
  POD_IDENTITY_TAG,
  ADDON_TAG,
  ADDON_POD_IDENTITY_TAG,
];

/** A stack is found by these, so a file cannot set them. */
export function withoutIdentifyingTags(tags: StringMap): StringMap {
  return Object.fromEntries(
    Object.entries(tags).filter(([key]) => !IDENTIFYING_TAGS.includes(key.toLowerCase())),
  );
}

export function keyTags(key: string): StringMap {
  const { namespace, name } = splitWorkloadKey(key);
  return key ? { [NAMESPACE_MARK]: namespace, [NAME_MARK]: name } : {};
}

function keyInTags(tags: StringMap): string | undefined {
  return tags[NAME_MARK] && `${tags[NAMESPACE_MARK]}/${tags[NAME_MARK]}`;
}

export function directIdentityTags(
  cluster: Pick<LiveCluster, "name" | "region">,
  { purpose, key, addon }: RoleIdentity,
): StringMap {
  return {
    [CLUSTER_MARK]: `${cluster.region}/${cluster.name}`,
    [PURPOSE_MARK]: purpose,
    ...keyTags(key),
    ...(addon ? { [ADDON_MARK]: addon } : {}),
  };
}

/** Whom a role that we made with no stack is for, if it is this cluster's. */
export function identityOfDirectRole(tags: StringMap, cluster: LiveCluster): RoleIdentity | undefined {
  if (tags[CLUSTER_MARK] !== `${cluster.region}/${cluster.name}` || !tags[PURPOSE_MARK]) return undefined;
  return {
    purpose: tags[PURPOSE_MARK] as RolePurpose,
    key: keyInTags(tags) ?? "",
    addon: tags[ADDON_MARK] || undefined,
  };
}

/** The cluster that holds a role with no stack. */
export function directHolder(tags: StringMap): { region: string; cluster: string } | undefined {
  const [region, cluster] = tags[CLUSTER_MARK]?.split("/") ?? [];
  return region && cluster && tags[PURPOSE_MARK] ? { region, cluster } : undefined;
}

/** The tags that give a role with the tags `live` to another entry. An add-on's name is blanked, as that takes no second call. */
export function holderTags(
  { region, cluster }: { region: string; cluster: string },
  identity: RoleIdentity,
  live: StringMap,
): StringMap {
  return {
    ...(ADDON_MARK in live && { [ADDON_MARK]: "" }),
    ...directIdentityTags({ region, name: cluster }, identity),
  };
}

export function legalName(text: string): string {
  return text.replace(/[^A-Za-z0-9-]/g, "-");
}
