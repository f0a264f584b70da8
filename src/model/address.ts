/** Names one object of a cluster in plans, flags and findings. */
export type Address = string;

/** `<namespace>/<name>` of a ServiceAccount. */
export type WorkloadKey = string;

export const AUTH_MODE: Address = "auth-mode";

/** The id of the stage of `auth-mode` that comes before the access entries. */
export const AUTH_MODE_FOR_ENTRIES = "auth-mode#entries";

export const OIDC_PROVIDER: Address = "oidc-provider";

export function workloadKey(namespace: string, name: string): WorkloadKey {
  return `${namespace}/${name}`;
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
