import { splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { matchesGlob } from "../../model/glob.ts";
import { type StringMap, sortedSet } from "../../model/json.ts";
import { defineFact, type Fact, type Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { type Compute, fargateProfilesFact } from "../cluster/live.ts";

/** The credentials in one container's environment. */
export interface LiveContainer {
  name: string;
  hasIrsa: boolean;
  hasPodIdentity: boolean;
  hasStaticKeys: boolean;
  irsaRoleArn?: string;
  /** The pod asks EKS to give it nothing. */
  isSkipped: boolean;
}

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
  /** Init containers too. */
  containers: LiveContainer[];
  /** Whether any container was given these when the pod started. */
  hasIrsa: boolean;
  hasPodIdentity: boolean;
  ready: boolean;
  /** It is being deleted, and will be gone before the credentials that it holds run out. */
  leaving: boolean;
  /** Its own spec asks for Windows. */
  asksForWindows: boolean;
}

export interface LiveNode {
  name: string;
  kind: "managed" | "fargate" | "auto" | "hybrid" | "self-managed";
  windows: boolean;
  /** It has a taint that keeps new pods off. */
  tainted: boolean;
}

/** A pod whose environment holds AWS keys. Their values are never kept. */
export interface PodWithKeys {
  account: WorkloadKey;
  workload: string;
  variables: string[];
}

export const podsWithKeysFact: Fact<PodWithKeys[]> = defineFact("pods of every namespace");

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

export function podsText(pods: LivePod[]): string {
  return `the pod${pods.length === 1 ? "" : "s"} ${someOf(pods.map((pod) => pod.name).sort())}`;
}

/** The containers that pass a test, each as `<name> of <workload>`. */
export function containersOf(pods: LivePod[], test: (container: LiveContainer) => boolean): string[] {
  const staying = pods.filter((pod) => !pod.leaving);
  return sortedSet(
    staying.flatMap(({ containers, workload }) =>
      containers.filter(test).map(({ name }) => `${name} of ${workload}`),
    ),
  );
}

export function containersText(containers: string[]): string {
  return `the container${containers.length === 1 ? "" : "s"} ${someOf(containers)}`;
}

export function nodeOf({ nodeName }: LivePod, snapshot: Snapshot): LiveNode | undefined {
  return nodeName === undefined ? undefined : snapshot.get(nodesFact).find(({ name }) => name === nodeName);
}

export function windowsPods(pods: LivePod[], snapshot: Snapshot): LivePod[] {
  return pods.filter((pod) => pod.asksForWindows || nodeOf(pod, snapshot)?.windows);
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
