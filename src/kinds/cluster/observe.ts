import {
  DescribeClusterCommand,
  DescribeFargateProfileCommand,
  DescribeNodegroupCommand,
  ListFargateProfilesCommand,
  ListNodegroupsCommand,
} from "@aws-sdk/client-eks";
import { parseArn } from "../../model/arn.ts";
import { Failure } from "../../model/failure.ts";
import { isCallError, orAbsent } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import { type Cloud, describeEach, EKS_PAGE } from "../cloud.ts";
import {
  type Compute,
  callerFact,
  clusterFact,
  fargateProfilesFact,
  type LiveCluster,
  nodeGroupsFact,
} from "./live.ts";

/** Where EKS has no Fargate it denies the call, but not in the words that IAM uses for a missing right. */
const NO_FARGATE = /AccessDeniedException: (?!.*(not authorized to perform|explicit deny))/;

export function clusterReaders(cloud: Cloud): Reader[] {
  return [
    reader(callerFact, async () => (await cloud.aws.identity).callerArn),
    reader(clusterFact, () => readCluster(cloud)),
    reader(nodeGroupsFact, () => readNodeGroups(cloud)),
    reader(fargateProfilesFact, () => readFargateProfiles(cloud)),
  ];
}

async function readCluster(cloud: Cloud): Promise<LiveCluster> {
  const cluster = await describeCluster(cloud);
  if (cluster) return cluster;
  const { account } = await cloud.aws.identity;
  throw new Failure(
    "cluster-not-found",
    `There is no cluster "${cloud.clusterName}" in ${cloud.region} of account ${account}. Check the name, the region and your credentials.`,
  );
}

export async function describeCluster({
  aws,
  clusterName: name,
  region,
}: Cloud): Promise<LiveCluster | undefined> {
  const cluster = (await orAbsent(aws.eks.send(new DescribeClusterCommand({ name }))))?.cluster;
  if (!cluster) return undefined;
  const caller = await aws.identity;
  const { partition = "aws", account = caller.account } = parseArn(cluster.arn ?? "") ?? {};
  const issuer = cluster.identity?.oidc?.issuer?.replace(/^https:\/\//, "").replace(/^([^/]+):443/, "$1");
  return {
    name,
    arn: cluster.arn ?? "",
    partition,
    account,
    region,
    status: cluster.status ?? "",
    version: cluster.version,
    outpostClusterId: cluster.outpostConfig && cluster.id,
    mode: cluster.accessConfig?.authenticationMode ?? "CONFIG_MAP",
    providerArn: issuer && `arn:${partition}:iam::${account}:oidc-provider/${issuer}`,
    endpoint: cluster.endpoint,
    certificateAuthority: cluster.certificateAuthority?.data,
    autoMode: cluster.computeConfig?.enabled ?? false,
    autoModeNodeRoleArn: cluster.computeConfig?.nodeRoleArn,
    ipv6: cluster.kubernetesNetworkConfig?.ipFamily === "ipv6",
  };
}

async function readNodeGroups({ aws, clusterName }: Cloud): Promise<Compute[]> {
  const names = await allPages(async (nextToken) => {
    const page = await aws.eks.send(
      new ListNodegroupsCommand({ clusterName, nextToken, maxResults: EKS_PAGE }),
    );
    return [page.nodegroups, page.nextToken];
  });
  return describeEach(names, async (name) => {
    const { nodegroup } = await aws.eks.send(
      new DescribeNodegroupCommand({ clusterName, nodegroupName: name }),
    );
    const entryType = nodegroup?.amiType?.startsWith("WINDOWS") ? "EC2_WINDOWS" : "EC2_LINUX";
    return { kind: "node group", name, roleArn: nodegroup?.nodeRole ?? "", entryType, selectors: [] };
  });
}

async function readFargateProfiles({ aws, clusterName }: Cloud): Promise<Compute[]> {
  const names = await allPages(async (nextToken) => {
    const page = await aws.eks.send(
      new ListFargateProfilesCommand({ clusterName, nextToken, maxResults: EKS_PAGE }),
    );
    return [page.fargateProfileNames, page.nextToken];
  }).catch((error: unknown) => {
    if (isCallError(error, "denied") && NO_FARGATE.test(error.message)) return [];
    throw error;
  });
  return describeEach(names, async (name) => {
    const command = new DescribeFargateProfileCommand({ clusterName, fargateProfileName: name });
    const { fargateProfile: profile } = await aws.eks.send(command);
    return {
      kind: "Fargate profile",
      name,
      roleArn: profile?.podExecutionRoleArn ?? "",
      entryType: "FARGATE_LINUX",
      selectors: (profile?.selectors ?? []).map(({ namespace = "", labels = {} }) => ({ namespace, labels })),
    };
  });
}
