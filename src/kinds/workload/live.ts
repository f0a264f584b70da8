import { splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { matchesGlob } from "../../model/glob.ts";
import { type StringMap, sortedSet } from "../../model/json.ts";
import { defineFact, type Fact, type Snapshot } from "../../model/snapshot.ts";
import { type Compute, fargateProfilesFact } from "../cluster/live.ts";

/** A pod that has not finished. */
export interface LivePod {
  name: string;
  serviceAccount: string;
  /** What `kubectl rollout restart` takes, such as `deployment/web`, or `pod/<name>` if nothing owns it. */
  workload: string;
  labels: StringMap;
  nodeName?: string;
  /** Milliseconds since 1970. */
  createdAt: number;
  /** The credentials that EKS put in its environment when it started. */
  hasIrsa: boolean;
  hasPodIdentity: boolean;
  irsaRoleArn?: string;
  /** It is being deleted, and will be gone before the credentials that it holds run out. */
  leaving: boolean;
  /** Its own spec asks for Windows. */
  asksForWindows: boolean;
}

export interface LiveNode {
  name: string;
  kind: "managed" | "fargate" | "auto" | "hybrid" | "self-managed";
  windows: boolean;
}

/** Keyed by namespace. */
export const podsFact: Fact<LivePod[]> = defineFact("pods");
export const nodesFact: Fact<LiveNode[]> = defineFact("nodes");

export function podsOf(key: WorkloadKey, snapshot: Snapshot): LivePod[] {
  const { namespace, name } = splitWorkloadKey(key);
  return snapshot.get(podsFact, namespace).filter((pod) => pod.serviceAccount === name);
}

export function workloadsOf(pods: LivePod[]): string[] {
  return sortedSet(pods.map((pod) => pod.workload));
}

export function windowsPods(pods: LivePod[], snapshot: Snapshot): LivePod[] {
  const onWindowsNode = ({ nodeName }: LivePod): boolean =>
    nodeName !== undefined && snapshot.get(nodesFact).some((node) => node.name === nodeName && node.windows);
  return pods.filter((pod) => pod.asksForWindows || onWindowsNode(pod));
}

/** A selector with labels counts too, as any pod of the ServiceAccount may be given them. */
export function fargateProfilesCovering(key: WorkloadKey, snapshot: Snapshot): Compute[] {
  const { namespace } = splitWorkloadKey(key);
  return snapshot
    .get(fargateProfilesFact)
    .filter((profile) => profile.selectors.some((selector) => matchesGlob(selector.namespace, namespace)));
}

/** Only a pod that was started with pod identity, and without IRSA, is known not to need IRSA. */
export function mayNeedIrsa(pod: LivePod): boolean {
  return !pod.leaving && (pod.hasIrsa || !pod.hasPodIdentity);
}

export function isRestartable(workload: string): boolean {
  return /^(deployment|daemonset|statefulset)\//.test(workload);
}
