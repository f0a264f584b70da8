import type { AwsConnector, Identity } from "../aws/connect.ts";
import { KubeClient, type KubeConnection } from "../kube/client.ts";
import type { KubeconfigConnection } from "../kube/kubeconfig.ts";
import { KUBERNETES } from "../kube/refusals.ts";
import type { ClusterConfig } from "../model/config.ts";
import { Failure } from "../model/failure.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { NetworkSettings } from "../net/agents.ts";
import { CallError } from "../net/call-error.ts";
import type { Lifetime } from "../net/lifetime.ts";
import { type AccountFacts, Observer } from "../observer/observer.ts";
import { issuerOf } from "../iam/requests.ts";
import type { Cloud } from "../kinds/cloud.ts";
import { clusterFact, type LiveCluster } from "../kinds/cluster/live.ts";
import { allReaders } from "../kinds/registry.ts";

/** What all the clusters of one run share. */
export interface ConnectionOptions {
  connector: AwsConnector;
  network: NetworkSettings;
  lifetime: Lifetime;
  /** The most calls in flight to one service. */
  concurrency: number;
  assumeRoleArn?: string;
  expectAccount?: string;
  cfnRoleArn?: string;
  kubeconfig?: KubeconfigConnection;
  trace?: (line: string) => void;
  /** The listings and facts that the clusters of an account share. Without it, a cluster reads its own. */
  cache?: Map<string, unknown>;
}

export type OpenCloud = Cloud & Identity & { issuer?: string };

/** Connects to one cluster. `expect` names facts that are sure to be wanted, to be read along with the cluster. */
export async function openCloud(
  config: ClusterConfig,
  connection: ConnectionOptions,
  expect?: (snapshot: Snapshot) => void,
): Promise<OpenCloud> {
  const { connector, network, lifetime, trace, cfnRoleArn } = connection;
  const { name, region } = config;
  const roleArn = config.assumeRoleArn ?? connection.assumeRoleArn;
  const aws = connector.connect(region, roleArn);
  for (const expected of [connection.expectAccount, config.expectAccount]) {
    if (expected !== undefined) requireAccount(expected, await aws.identity);
  }

  const observer = new Observer();
  const token = async (renew: boolean): Promise<string> =>
    aws.kubeToken((await observer.read(clusterFact)).outpostClusterId ?? name, renew);
  const connect = async (): Promise<KubeConnection> =>
    kubeConnection(await observer.read(clusterFact), token, connection.kubeconfig);
  const pacer = connector.pacer(`${KUBERNETES} ${roleArn} ${region} ${name}`);
  const kube = new KubeClient(connect, network, { lifetime, pacer, trace });
  const { cache = new Map<string, unknown>() } = connection;
  const cached = <Value>(key: string, make: () => Value): Value => {
    if (!cache.has(key)) cache.set(key, make());
    return cache.get(key) as Value;
  };
  const shared: Cloud["shared"] = (what, make) => cached(`${what} ${region} ${roleArn}`, make);
  const cloud: Cloud = { clusterName: name, region, aws, kube, observer, lifetime, cfnRoleArn, shared };
  observer.register(allReaders(cloud));

  const described = observer.settle((snapshot) => {
    expect?.(snapshot);
    return snapshot.get(clusterFact);
  });
  // When both fail, the credentials are the cause.
  described.catch(() => {});
  const identity = await aws.identity;
  observer.join(cached<AccountFacts>(`facts ${identity.account}`, () => new Map()));
  const cluster = await described;
  if (connection.kubeconfig) requireSameCluster(connection.kubeconfig, cluster);
  return { ...cloud, ...identity, issuer: cluster.providerArn && issuerOf(cluster.providerArn) };
}

export function requireAccount(expected: string, { account }: Identity): void {
  if (expected === account) return;
  throw new Failure(
    "wrong-account",
    `The credentials are for account ${account}, and ${expected} is expected. Check the profile or the role to assume.`,
  );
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
    const message = `The Kubernetes endpoint on ${hostname} is not HTTPS, so no token is sent to it. Give a kubeconfig whose server is an https:// URL.`;
    throw new CallError("unreachable", KUBERNETES, message);
  }
  if (kubeconfig && !kubeconfig.anonymous) return kubeconfig;
  return {
    server,
    proxy: kubeconfig?.proxy,
    async authenticate(renew, signal) {
      const { tls } = (await kubeconfig?.authenticate(false, signal)) ?? {};
      return { token: await token(renew), tls: { ...tls, ca: tls?.ca ?? authorityOf(cluster) } };
    },
  };
}

function authorityOf({ certificateAuthority }: LiveCluster): string | undefined {
  return certificateAuthority && Buffer.from(certificateAuthority, "base64").toString();
}

const EKS_ENDPOINT = /\.eks\.amazonaws\.(com|com\.cn|eu)$|\.api\.aws$/;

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
