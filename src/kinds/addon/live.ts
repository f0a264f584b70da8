import type { WorkloadKey } from "../../model/address.ts";
import type { InstallOptions } from "../../model/config.ts";
import { type StringMap, sortedSet } from "../../model/json.ts";
import { attemptOr, defineFact, type Fact, mapTogether, type Snapshot } from "../../model/snapshot.ts";

export interface AddonAssociation {
  key: WorkloadKey;
  roleArn: string;
}

export interface LiveAddon {
  name: string;
  version: string;
  status: string;
  namespace?: string;
  configurationValues?: string;
  irsaRoleArn?: string;
  associations: AddonAssociation[];
  tags: StringMap;
}

/** A ServiceAccount to which one version of an add-on can give pod identity. */
export interface SupportedAccount {
  name: string;
  recommendedPolicies: string[];
}

/** Keyed by the name in lower case. */
export const addonFact: Fact<LiveAddon | undefined> = defineFact("add-on");
export const addonNamesFact: Fact<string[]> = defineFact("add-on names");

/** Keyed by `<name> <version>`. */
export const addonSupportFact: Fact<SupportedAccount[]> = defineFact("add-on's pod identity support");

/** Whether a version needs IAM permissions at all. Keyed by `<name> <version>`. */
export const addonNeedsIamFact: Fact<boolean> = defineFact("add-on's need of IAM");

/** The versions that EKS offers. Keyed by `<name> <Kubernetes version>`. */
export const addonVersionsFact: Fact<string[]> = defineFact("add-on's versions");

export function liveAddons(snapshot: Snapshot): LiveAddon[] {
  return mapTogether(snapshot.get(addonNamesFact), (name) => snapshot.get(addonFact, name)).filter(
    (addon) => addon !== undefined,
  );
}

/** Empty if the installed version has no support for pod identity. */
export function supportedAccounts({ name, version }: LiveAddon, snapshot: Snapshot): SupportedAccount[] {
  return snapshot.get(addonSupportFact, `${name} ${version}`);
}

export function isAddonBusy({ status }: LiveAddon): boolean {
  return status === "CREATING" || status === "UPDATING" || status === "DELETING";
}

/** EKS does not say which ServiceAccounts an add-on's IRSA role is for. */
const KNOWN_ACCOUNTS = new Map([
  ["vpc-cni", { namespace: "kube-system", names: ["aws-node"] }],
  ["aws-ebs-csi-driver", { namespace: "kube-system", names: ["ebs-csi-controller-sa"] }],
  ["aws-efs-csi-driver", { namespace: "kube-system", names: ["efs-csi-controller-sa", "efs-csi-node-sa"] }],
  ["amazon-cloudwatch-observability", { namespace: "amazon-cloudwatch", names: ["cloudwatch-agent"] }],
]);

export function addonNamespace(name: string, live: LiveAddon | undefined): string {
  return live?.namespace ?? KNOWN_ACCOUNTS.get(name)?.namespace ?? "kube-system";
}

export function listedAccounts(name: string): string[] {
  return KNOWN_ACCOUNTS.get(name)?.names ?? [];
}

/** The ServiceAccounts that get the add-on's IRSA role, where they are known. */
export function knownIrsaAccounts(
  name: string,
  live: LiveAddon | undefined,
  snapshot: Snapshot,
): WorkloadKey[] {
  const listed = KNOWN_ACCOUNTS.get(name)?.names;
  // Those that pod identity supports are the ones that need a role, but a guessed namespace would lock them out.
  const names = listed ?? (live?.namespace ? supportedAccounts(live, snapshot).map((item) => item.name) : []);
  const keys = names.map((account) => `${addonNamespace(name, live)}/${account}`);
  return sortedSet([...keys, ...(live?.associations ?? []).map(({ key }) => key)]);
}

/** Whether a ServiceAccount may be one that the add-on installed. */
export function mayBelongTo(live: LiveAddon, key: WorkloadKey): boolean {
  const namespace = live.namespace ?? KNOWN_ACCOUNTS.get(live.name)?.namespace;
  return namespace === undefined || key.startsWith(`${namespace}/`);
}

/** Whether a ServiceAccount that carries the add-on's IRSA role got it from the add-on. */
export function isAccountOf(live: LiveAddon, key: WorkloadKey, snapshot: Snapshot): boolean {
  const known: string[] = attemptOr(() => knownIrsaAccounts(live.name, live, snapshot), []);
  return known.length > 0 ? known.includes(key) : mayBelongTo(live, key);
}

export type AddonWrite = { addon: string } & (
  | ({ op: "CreateAddon"; version?: string; configurationValues?: string } & Omit<InstallOptions, "fault">)
  /** An undefined role is dropped; undefined associations are kept, as are the version and configuration. */
  | {
      op: "UpdateAddon";
      irsaRoleArn?: string;
      associations?: AddonAssociation[];
    }
  | { op: "AwaitAddon"; waits: true }
);

export function notInstalled(name: string): string {
  return `The add-on ${name} is not installed, and idrecon manages only its identity. Install it, then run again.`;
}
