/** The kinds of which a cluster has one object, whose address is the kind's name. */
type SingleKind = "auth-mode" | "oidc-provider";

type KeyedKind =
  | "role"
  | "trust"
  | "namespace"
  | "service-account"
  | "pod-identity"
  | "access-entry"
  | "aws-auth"
  | "addon"
  | "rbac";

export type KindName = SingleKind | KeyedKind;

/**
 * Names one object of a cluster in plans, flags and findings. Only findings name a `stack`, which is one that
 * belongs to no role's address, or `aws-auth` as a whole.
 */
export type Address = SingleKind | `${KeyedKind | "stack"}/${string}` | "aws-auth";

/** A goal's address, with its stage where the address has several. */
export type GoalId = Address | `${Address}#${string}`;

/** `<namespace>/<name>` of a ServiceAccount. */
export type WorkloadKey = string;

export const AUTH_MODE: Address = "auth-mode";
/** The stage of `auth-mode` that comes before the access entries. */
export const AUTH_MODE_FOR_ENTRIES: GoalId = "auth-mode#entries";
export const OIDC_PROVIDER: Address = "oidc-provider";

export function addressOf(kind: KeyedKind | "stack", ...key: string[]): Address {
  return `${kind}/${key.join("/")}`;
}

export function kindOf(address: Address): KindName | "stack" {
  return address.split("/", 1)[0] as KindName | "stack";
}

/** What follows the kind. */
export function keyOf(address: Address): string {
  return address.slice(kindOf(address).length + 1);
}

export function workloadKey(namespace: string, name: string): WorkloadKey {
  return `${namespace}/${name}`;
}

/** False for a pattern, an ARN and any other subject. */
export function isWorkloadKey(subject: string): boolean {
  return /^[a-z0-9-]+\/[a-z0-9.-]+$/.test(subject);
}

export function splitWorkloadKey(key: WorkloadKey): { namespace: string; name: string } {
  const slash = key.indexOf("/");
  return { namespace: key.slice(0, Math.max(slash, 0)), name: key.slice(slash + 1) };
}

const WORKLOAD_ADDRESS = /^(?:role\/irsa|role\/pod-identity|service-account|pod-identity|rbac)\/(.+)$/;

/** The ServiceAccount that an address is about, if it is about one. */
export function workloadInAddress(address: Address): WorkloadKey | undefined {
  return WORKLOAD_ADDRESS.exec(address)?.[1];
}
