import type { AwsConnector } from "../aws/connect.ts";
import { KUBERNETES, KubeClient, type KubeConnection } from "../kube/client.ts";
import type { KubeconfigConnection } from "../kube/kubeconfig.ts";
import type { ClusterConfig } from "../model/config.ts";
import { Failure } from "../model/failure.ts";
import type { NetworkSettings } from "../net/agents.ts";
import { CallError } from "../net/call-error.ts";
import type { Lifetime } from "../net/lifetime.ts";
import { Observer } from "../observer/observer.ts";
import type { Cloud } from "../resources/cloud.ts";
import { clusterFact, type LiveCluster } from "../resources/cluster/live.ts";
import { allReaders } from "../resources/registry.ts";

/** What all the clusters of one run share. */
export interface Reach {
  connector: AwsConnector;
  network: NetworkSettings;
  lifetime: Lifetime;
  assumeRoleArn?: string;
  expectAccount?: string;
  cfnRoleArn?: string;
  kubeconfig?: KubeconfigConnection;
  trace?: (line: string) => void;
}

/** Connects to one cluster, with nothing observed yet but the cluster itself. */
export async function openCloud(config: ClusterConfig, reach: Reach): Promise<Cloud> {
  const { connector, network, lifetime, trace, cfnRoleArn } = reach;
  const { name, region } = config;
  const aws = await connector.connect(region, config.assumeRoleArn ?? reach.assumeRoleArn);
  for (const expected of [reach.expectAccount, config.expectAccount]) {
    if (expected === undefined || expected === aws.account) continue;
    throw new Failure(
      "wrong-account",
      `The credentials are for account ${aws.account}, and ${expected} is expected. Check the profile or the role to assume.`,
    );
  }

  const observer = new Observer();
  const token = (renew: boolean): Promise<string> => aws.kubeToken(name, renew);
  const connect = async (): Promise<KubeConnection> =>
    kubeConnection(await observer.read(clusterFact), token, reach.kubeconfig);
  const pacer = connector.pacer(`${KUBERNETES} ${aws.account} ${region} ${name}`);
  const kube = new KubeClient(connect, network, { lifetime, pacer, trace });
  const cloud: Cloud = { clusterName: name, region, aws, kube, observer, lifetime, cfnRoleArn };
  observer.register(allReaders(cloud));

  const cluster = await observer.read(clusterFact);
  if (reach.kubeconfig) requireSameCluster(reach.kubeconfig, cluster);
  return cloud;
}

const LOOPBACK = /^(127(\.\d+){3}|localhost|\[::1\])$/;

function kubeConnection(
  cluster: LiveCluster,
  token: (renew: boolean) => Promise<string>,
  kubeconfig: KubeconfigConnection | undefined,
): KubeConnection {
  const server = kubeconfig?.server ?? cluster.endpoint;
  if (!server) {
    const message = `The cluster has no Kubernetes endpoint while it is ${cluster.status}. Run again when it is ACTIVE.`;
    throw new CallError("unreachable", KUBERNETES, message);
  }
  const { protocol, hostname } = new URL(server);
  if (protocol !== "https:" && !LOOPBACK.test(hostname)) {
    const message = `The Kubernetes endpoint on ${hostname} is not HTTPS, so no token is sent to it.`;
    throw new CallError("unreachable", KUBERNETES, message);
  }
  if (kubeconfig && !kubeconfig.anonymous) return kubeconfig;
  return {
    server,
    proxy: kubeconfig?.proxy,
    async authenticate(renew) {
      const { tls } = (await kubeconfig?.authenticate(false)) ?? {};
      return { token: await token(renew), tls: { ...tls, ca: tls?.ca ?? authorityOf(cluster) } };
    },
  };
}

function authorityOf({ certificateAuthority }: LiveCluster): string | undefined {
  return certificateAuthority && Buffer.from(certificateAuthority, "base64").toString();
}

const EKS_ENDPOINT = /\.eks\.amazonaws\.com(\.cn)?$|\.api\.aws$/;

/** A tunnel hides which cluster is behind it, but another cluster's own endpoint is plain to see. */
function requireSameCluster(kubeconfig: KubeconfigConnection, cluster: LiveCluster): void {
  const { hostname } = new URL(kubeconfig.server);
  if (!EKS_ENDPOINT.test(hostname) || !cluster.endpoint || new URL(cluster.endpoint).hostname === hostname)
    return;
  throw new Failure(
    "bad-kubeconfig",
    `The context "${kubeconfig.contextName}" leads to ${hostname}, which is another cluster's endpoint. Pick this cluster's with --context.`,
  );
}
