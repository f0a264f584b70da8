import type { Aws } from "../../aws/connect.ts";
import { accountCheck, clockCheck, clusterCheck, failed, notChecked } from "../../doctor/checks.ts";
import { type Check, type Link, ok } from "../../inspect/link.ts";
import { clusterFact, type LiveCluster } from "../../kinds/cluster/live.ts";
import { Forbidden, Unauthenticated } from "../../kube/refusals.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { asFailure, Failure } from "../../model/failure.ts";
import { shellCommand } from "../../model/shell.ts";
import { type ConnectionOptions, type OpenCloud, openCloud } from "../open-cloud.ts";

/** How far a run gets towards a cluster. Each part is set only if those before it are. */
export interface Connectivity {
  /** The caller, the clock, the account and the cluster. */
  links: Link[];
  account?: string;
  /** Set if the account is the expected one. */
  caller?: { aws: Aws; account: string; callerArn: string };
  cloud?: OpenCloud;
  cluster?: LiveCluster;
}

const SIGN_IN = "See what `aws sts get-caller-identity` says with the same profile, role and proxy.";

export function needs(what: string): Check {
  return notChecked(`It needs ${what}.`);
}

export async function checkConnectivity(
  config: ClusterConfig,
  connection: ConnectionOptions,
): Promise<Connectivity> {
  const { connector } = connection;
  const aws = connector.connect(config.region, config.assumeRoleArn ?? connection.assumeRoleArn);
  const identity = await aws.identity.catch(asFailure);
  const clock = clockCheck(connector.clockAheadMs());
  const linksOf = (caller: Check, account: Check, cluster: Check): Link[] =>
    Object.entries({ caller, clock, account, cluster }).map(([name, check]) => ({ name, ...check }));
  if (identity instanceof Failure) {
    return { links: linksOf(failed(identity, SIGN_IN), needs("the caller"), needs("the caller")) };
  }

  const { account, callerArn } = identity;
  const inAccount = accountCheck(account, [connection.expectAccount, config.expectAccount]);
  const withCluster = (check: Check): Connectivity => ({
    account,
    links: linksOf(ok(callerArn), inAccount, check),
  });
  if (inAccount.status !== "ok") return withCluster(needs("the right account"));
  const caller = { aws, account, callerArn };
  try {
    const cloud = await openCloud(config, connection);
    const cluster = await cloud.observer.read(clusterFact);
    return { ...withCluster(clusterCheck(cluster)), caller, cloud, cluster };
  } catch (error) {
    const fix = `See what ${shellCommand("aws", "eks", "describe-cluster", "--name", config.name, "--region", config.region)} says.`;
    return { ...withCluster(failed(asFailure(error), fix)), caller };
  }
}

export async function checkKubernetesSignIn({ cloud }: Connectivity): Promise<Check> {
  if (!cloud) return needs("the cluster");
  try {
    await cloud.kube.get("/api/v1/namespaces/default");
  } catch (error) {
    if (error instanceof Unauthenticated) {
      const fix = "Have an administrator give the caller an access entry, or a row in aws-auth.";
      return failed(new Failure("no-access", "Its API answers, and does not let this caller in (401)."), fix);
    }
    if (!(error instanceof Forbidden)) {
      return failed(
        asFailure(error),
        "Check the endpoint's allowed CIDRs, security groups and proxy, or use a tunnel.",
      );
    }
  }
  return ok("Its API answers, and lets this caller in.");
}
