import type { AddonOffer } from "../core/state.ts";
import type { World } from "../core/world.ts";

export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";

/** Every built-in add-on also has this version, which predates pod identity. */
export const LEGACY_ADDON_VERSION = "v1.0.0-eksbuild.1";

function offer(
  version: string,
  serviceAccounts: AddonOffer["serviceAccounts"] = {},
  namespace = "kube-system",
): AddonOffer {
  const versions = [
    { version: `${version}-eksbuild.1`, podIdentity: Object.keys(serviceAccounts).length > 0 },
    { version: LEGACY_ADDON_VERSION, podIdentity: false },
  ];
  return { namespace, serviceAccounts, versions };
}

const BUILT_IN = new Map<string, AddonOffer>([
  [POD_IDENTITY_AGENT, offer("v1.3.4")],
  ["coredns", offer("v1.11.4")],
  ["kube-proxy", offer("v1.33.0")],
  ["metrics-server", offer("v0.7.2")],
  ["snapshot-controller", offer("v8.2.0")],
  ["vpc-cni", offer("v1.19.2", { "aws-node": ["AmazonEKS_CNI_Policy"] })],
  [
    "aws-ebs-csi-driver",
    offer("v1.38.1", { "ebs-csi-controller-sa": ["service-role/AmazonEBSCSIDriverPolicy"] }),
  ],
  [
    "aws-efs-csi-driver",
    offer("v2.1.4", { "efs-csi-controller-sa": ["service-role/AmazonEFSCSIDriverPolicy"] }),
  ],
  ["aws-mountpoint-s3-csi-driver", offer("v1.11.0", { "s3-csi-driver-sa": ["AmazonS3FullAccess"] })],
  ["external-dns", offer("v0.15.1", { "external-dns": ["AmazonRoute53FullAccess"] }, "external-dns")],
  [
    "amazon-cloudwatch-observability",
    offer("v3.1.0", { "cloudwatch-agent": ["CloudWatchAgentServerPolicy"] }, "amazon-cloudwatch"),
  ],
]);

export function findOffer(world: World, name: string): AddonOffer | undefined {
  return world.state.addonOffers.get(name) ?? BUILT_IN.get(name);
}

export function isBuiltInAddon(name: string): boolean {
  return BUILT_IN.has(name);
}

export function offeredNames(world: World): string[] {
  return [...new Set([...BUILT_IN.keys(), ...world.state.addonOffers.keys()])];
}

export interface OfferSpec {
  namespace?: string;
  serviceAccounts?: string[];
  version?: string;
  /** Whether `version` supports pod identity. By default it does if the add-on has ServiceAccounts. */
  podIdentity?: boolean;
}

/** Adds an add-on, a version or ServiceAccounts to the catalogue. */
export function extendOffer(world: World, name: string, spec: OfferSpec): AddonOffer {
  const extended = structuredClone(findOffer(world, name) ?? offer("v1.1.0"));
  extended.namespace = spec.namespace ?? extended.namespace;
  for (const account of spec.serviceAccounts ?? []) {
    if (!Object.hasOwn(extended.serviceAccounts, account)) extended.serviceAccounts[account] = [];
  }
  const podIdentity = spec.podIdentity ?? Object.keys(extended.serviceAccounts).length > 0;
  const known = extended.versions.find(({ version }) => version === (spec.version ?? version));
  if (!known && spec.version) extended.versions.push({ version: spec.version, podIdentity });
  if (known && (spec.podIdentity !== undefined || spec.serviceAccounts?.length))
    known.podIdentity = podIdentity;
  world.state.addonOffers.set(name, extended);
  return extended;
}
