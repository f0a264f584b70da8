import { samePrincipal } from "../../model/arn.ts";
import type { AuthenticationMode, EntryType } from "../../model/config.ts";
import { defineFact, type Fact, type Snapshot } from "../../model/snapshot.ts";

export interface LiveCluster {
  name: string;
  arn: string;
  partition: string;
  account: string;
  region: string;
  status: string;
  /** Of Kubernetes, such as `1.33`. */
  version?: string;
  /** A local cluster on an Outpost takes tokens that are signed for this, and not for its name. */
  outpostClusterId?: string;
  mode: AuthenticationMode;
  /** The ARN that the cluster's OIDC provider has, or would have. Undefined if it has no issuer. */
  providerArn?: string;
  endpoint?: string;
  certificateAuthority?: string;
  autoMode: boolean;
  autoModeNodeRoleArn?: string;
  ipv6: boolean;
}

export interface FargateSelector {
  namespace: string;
  labels: Record<string, string>;
}

/** A managed node group, a Fargate profile, or Auto Mode's built-in node pools. */
export interface Compute {
  kind: "node group" | "Fargate profile" | "node pools";
  name: string;
  roleArn: string;
  /** The type of access entry that lets it join. */
  entryType: EntryType;
  selectors: FargateSelector[];
}

export const clusterFact: Fact<LiveCluster> = defineFact("cluster");
export const callerFact: Fact<string> = defineFact("caller");
export const nodeGroupsFact: Fact<Compute[]> = defineFact("node groups");
export const fargateProfilesFact: Fact<Compute[]> = defineFact("Fargate profiles");

export function liveCompute(snapshot: Snapshot): Compute[] {
  snapshot.expect(fargateProfilesFact);
  return [...snapshot.get(nodeGroupsFact), ...snapshot.get(fargateProfilesFact)];
}

export function computeUsing(roleArn: string, snapshot: Snapshot): Compute[] {
  return liveCompute(snapshot).filter((compute) => samePrincipal(compute.roleArn, roleArn));
}

export function describeCompute(compute: Compute[]): string {
  return compute.map(({ kind, name }) => `the ${kind} ${name}`).join(" and ");
}

const MODES: AuthenticationMode[] = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

/** The mode that a cluster ends in, as modes only go forward. */
export function laterMode(
  live: AuthenticationMode,
  stated: AuthenticationMode | undefined,
): AuthenticationMode {
  return stated && MODES.indexOf(stated) > MODES.indexOf(live) ? stated : live;
}
