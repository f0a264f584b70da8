import type { Tags } from "../core/state.ts";
import { decodeSegment } from "./exchange.ts";

const CLUSTER = "/clusters/{clusterName}";
const ASSOCIATIONS = `${CLUSTER}/pod-identity-associations`;
const ENTRY = `${CLUSTER}/access-entries/{principalArn}`;

const PATHS: Record<string, Record<string, string>> = {
  "/clusters": { GET: "ListClusters" },
  "/clusters/{name}": { GET: "DescribeCluster" },
  "/clusters/{name}/update-config": { POST: "UpdateClusterConfig" },
  "/clusters/{name}/updates": { GET: "ListUpdates" },
  "/clusters/{name}/updates/{updateId}": { GET: "DescribeUpdate" },
  [`${CLUSTER}/node-groups`]: { GET: "ListNodegroups" },
  [`${CLUSTER}/node-groups/{nodegroupName}`]: { GET: "DescribeNodegroup" },
  [`${CLUSTER}/fargate-profiles`]: { GET: "ListFargateProfiles" },
  [`${CLUSTER}/fargate-profiles/{fargateProfileName}`]: { GET: "DescribeFargateProfile" },
  [`${CLUSTER}/capabilities`]: { GET: "ListCapabilities" },
  [`${CLUSTER}/capabilities/{capabilityName}`]: { GET: "DescribeCapability" },
  [`${CLUSTER}/identity-provider-configs`]: { GET: "ListIdentityProviderConfigs" },
  [`${CLUSTER}/identity-provider-configs/describe`]: { POST: "DescribeIdentityProviderConfig" },
  [ASSOCIATIONS]: { GET: "ListPodIdentityAssociations", POST: "CreatePodIdentityAssociation" },
  [`${ASSOCIATIONS}/{associationId}`]: {
    GET: "DescribePodIdentityAssociation",
    POST: "UpdatePodIdentityAssociation",
    DELETE: "DeletePodIdentityAssociation",
  },
  [`${CLUSTER}/access-entries`]: { GET: "ListAccessEntries", POST: "CreateAccessEntry" },
  [ENTRY]: { GET: "DescribeAccessEntry", POST: "UpdateAccessEntry", DELETE: "DeleteAccessEntry" },
  [`${ENTRY}/access-policies`]: { GET: "ListAssociatedAccessPolicies", POST: "AssociateAccessPolicy" },
  [`${ENTRY}/access-policies/{policyArn}`]: { DELETE: "DisassociateAccessPolicy" },
  "/access-policies": { GET: "ListAccessPolicies" },
  [`${CLUSTER}/addons`]: { GET: "ListAddons", POST: "CreateAddon" },
  [`${CLUSTER}/addons/{addonName}`]: { GET: "DescribeAddon" },
  [`${CLUSTER}/addons/{addonName}/update`]: { POST: "UpdateAddon" },
  "/addons/configuration-schemas": { GET: "DescribeAddonConfiguration" },
  "/addons/supported-versions": { GET: "DescribeAddonVersions" },
  "/tags/{resourceArn}": { GET: "ListTagsForResource", POST: "TagResource", DELETE: "UntagResource" },
};

const ROUTES = Object.entries(PATHS).map(([path, methods]) => ({
  pattern: new RegExp(`^${path.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
  methods,
}));

export function routeEks(method: string, path: string): { operation: string; labels: Tags } | undefined {
  for (const { pattern, methods } of ROUTES) {
    const operation = methods[method];
    const match = operation && pattern.exec(path);
    if (!match) continue;
    const labels = Object.entries(match.groups ?? {}).map(([name, value]) => [name, decodeSegment(value)]);
    return { operation, labels: Object.fromEntries(labels) };
  }
  return undefined;
}
