import { randomUUID } from "node:crypto";
import { inUse, invalidParameter } from "../core/errors.ts";
import type { Cluster, Entry, Grant, Tags } from "../core/state.ts";
import { parsePrincipal, principalKey } from "../core/values.ts";
import type { World } from "../core/world.ts";
import { sessionArn } from "../iam/sts.ts";
import { findPrincipal } from "../iam/roles.ts";
import { invalidRequest } from "./common.ts";

/* EKS's rules for access entries, which the API, stacks and scenes all go through. */

const BY_HOST = "system:node:{{EC2PrivateDNSName}}";
const BY_SESSION = "system:node:{{SessionName}}";

export const NODE_TYPES: ReadonlyMap<string, { username: string; extraGroups: string[] }> = new Map([
  ["EC2_LINUX", { username: BY_HOST, extraGroups: [] }],
  ["EC2_WINDOWS", { username: BY_HOST, extraGroups: ["eks:kube-proxy-windows"] }],
  ["FARGATE_LINUX", { username: BY_SESSION, extraGroups: ["system:bootstrappers", "system:node-proxier"] }],
  ["HYBRID_LINUX", { username: BY_SESSION, extraGroups: ["system:bootstrappers"] }],
  ["HYPERPOD_LINUX", { username: BY_SESSION, extraGroups: ["system:bootstrappers"] }],
  ["EC2", { username: BY_SESSION, extraGroups: [] }],
]);

const RESERVED_PREFIX = /^(system|eks|aws|amazon|iam):/;
const ONLY_STANDARD = 'This operation can only be performed on Access Entries with a type of "STANDARD".';

export interface NewEntry {
  principalArn: string;
  type?: string;
  username?: string;
  groups?: string[];
  policies?: Grant[];
  tags?: Tags;
}

export function findEntry(cluster: Cluster, principalArn: string): Entry | undefined {
  const entry = cluster.entries.get(principalKey(principalArn));
  return entry?.principalArn === principalArn ? entry : undefined;
}

export function checkEntriesEnabled(cluster: Cluster): void {
  if (cluster.mode !== "CONFIG_MAP") return;
  throw invalidRequest(
    "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
  );
}

export function checkNotServiceLinked(principalArn: string): void {
  if (!principalArn.includes(":role/aws-service-role/")) return;
  throw invalidParameter(
    "The caller is not allowed to modify access entries with a principalArn value of a Service Linked Role",
  );
}

function checkNames(username = "", groups: string[] = []): void {
  const [prefix] = RESERVED_PREFIX.exec(username) ?? [];
  if (prefix) throw invalidParameter(`The username must not begin with ${prefix}`);
  if (/^[^:]*\{\{SessionName(Raw)?\}\}/.test(username)) {
    throw invalidParameter("The username must have a colon before {{SessionName}}.");
  }
  for (const group of groups) {
    const [reserved] = RESERVED_PREFIX.exec(group) ?? [];
    if (reserved)
      throw invalidParameter(
        `The kubernetes group name ${group} is invalid, it cannot start with ${reserved}`,
      );
  }
}

function checkNodeEntry(world: World, { principalArn, type = "", username, groups }: NewEntry): void {
  const types = `[${[...NODE_TYPES.keys()].join(", ")}]`;
  const principal = parsePrincipal(principalArn);
  if (!NODE_TYPES.has(type)) throw invalidParameter(`The type must be STANDARD or one of ${types}`);
  if (username) throw invalidParameter(`setting username is not allowed when the type is "${type}"`);
  if (groups?.length)
    throw invalidParameter(`setting kubernetesGroups is not allowed when the type is "${type}"`);
  if (principal?.type !== "role") {
    throw invalidParameter(`AccessEntry principalArn must be IAM role when using types ${types}`);
  }
  if (principal.account !== world.state.account) {
    throw invalidParameter(
      `AccessEntry principalArn must be from the same account as the cluster when using types ${types}`,
    );
  }
}

function principalExists(world: World, arn: string): boolean {
  const principal = parsePrincipal(arn);
  if (!principal || !arn.startsWith(`arn:${world.state.partition}:`)) return false;
  // Other accounts are not modelled: their principals are taken to exist.
  return (
    principal.account !== world.state.account || world.iamLag.view(findPrincipal(world, arn))?.arn === arn
  );
}

function defaultUsername(principalArn: string): string {
  return sessionArn({ principalArn, session: "{{SessionName}}" });
}

/** Stores an entry with EKS's defaults, checking only that its principal has none. */
export function insertEntry(world: World, cluster: Cluster, wanted: NewEntry): Entry {
  const { principalArn, type = "STANDARD" } = wanted;
  const key = principalKey(principalArn);
  if (cluster.entries.has(key))
    throw inUse("The specified access entry resource is already in use on this cluster.");
  const node = NODE_TYPES.get(type);
  const extraGroups = world.settings.extraNodeGroups ? (node?.extraGroups ?? []) : [];
  const principal = parsePrincipal(principalArn);
  const path = [cluster.name, principal?.type, principal?.account, principal?.name, randomUUID()].join("/");
  const entry: Entry = {
    arn: world.regionalArn("eks", cluster.region, `access-entry/${path}`),
    principalArn,
    principalId: findPrincipal(world, principalArn)?.id,
    type,
    username: node?.username ?? (wanted.username || defaultUsername(principalArn)),
    groups: node ? ["system:nodes", ...extraGroups] : [...new Set(wanted.groups)],
    policies: wanted.policies ?? [],
    tags: { ...wanted.tags },
    createdAt: Date.now(),
    modifiedAt: Date.now(),
  };
  cluster.entries.set(key, entry);
  world.eksLag.created(entry);
  return entry;
}

/** For entries that EKS makes itself, which give way to one that is already there. */
export function ensureEntry(world: World, cluster: Cluster, wanted: NewEntry): void {
  if (!cluster.entries.has(principalKey(wanted.principalArn))) insertEntry(world, cluster, wanted);
}

export function createEntry(world: World, cluster: Cluster, wanted: NewEntry): Entry {
  checkEntriesEnabled(cluster);
  checkNotServiceLinked(wanted.principalArn);
  if ((wanted.type ?? "STANDARD") === "STANDARD") checkNames(wanted.username, wanted.groups);
  else checkNodeEntry(world, wanted);
  if (!principalExists(world, wanted.principalArn)) {
    throw invalidParameter("The specified principalArn is invalid: invalid principal.");
  }
  return insertEntry(world, cluster, wanted);
}

/** An omitted field goes back to its default. */
export function updateEntry(world: World, entry: Entry, username?: string, groups?: string[]): void {
  if (entry.type !== "STANDARD") throw invalidParameter(ONLY_STANDARD);
  checkNames(username, groups);
  world.eksLag.changing(entry);
  entry.username = username || defaultUsername(entry.principalArn);
  entry.groups = [...new Set(groups)];
  entry.modifiedAt = Date.now();
}

/** Associating a policy again replaces its scope. */
export function grantPolicy(world: World, entry: Entry, grant: Grant): void {
  if (entry.type !== "STANDARD" && entry.type !== "EC2") throw invalidParameter(ONLY_STANDARD);
  revokePolicy(world, entry, grant.policyArn);
  entry.policies.push(grant);
}

export function revokePolicy(world: World, entry: Entry, policyArn: string): void {
  world.eksLag.changing(entry);
  entry.policies = entry.policies.filter((grant) => grant.policyArn !== policyArn);
}
