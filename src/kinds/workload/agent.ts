import { AGENT } from "../../model/config-parts.ts";
import type { AddonConfig } from "../../model/config.ts";
import { attemptOptional, attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { addonFact } from "../addon/live.ts";
import { clusterFact, nodeGroupsFact } from "../cluster/live.ts";
import { type LiveNode, type LivePod, nodeOf, nodesFact, podsFact } from "./live.ts";

export type AgentSettings = Pick<AddonConfig, "version" | "configurationValues" | "agent">;

/** `daemonsets.hybrid.create: true`, in JSON or in YAML. */
const HYBRID_IS_ON = /hybrid\W+create\W+true/;

/** The agent's pods, whether the add-on or somebody's own chart runs them. */
export function agentPods(snapshot: Snapshot): LivePod[] | Unreadable {
  const isAgent = ({ workload, labels }: LivePod): boolean =>
    /^daemonset\/.*pod-identity-agent/.test(workload) || labels["app.kubernetes.io/name"] === AGENT;
  return attemptOptional(() => snapshot.get(podsFact, "kube-system").filter(isAgent));
}

/** The DaemonSet of an agent that was installed by hand, where the add-on is not installed. */
export function ownAgent(snapshot: Snapshot): string | undefined {
  const pods = agentPods(snapshot);
  return pods instanceof Unreadable ? undefined : pods[0]?.workload;
}

export function hasNodeGroups(snapshot: Snapshot): boolean {
  return attemptOr(() => snapshot.get(nodeGroupsFact).length > 0, false);
}

/** Auto Mode has the agent built in, for its own nodes only. */
export function hasNodesThatNeedAgent(snapshot: Snapshot): boolean {
  if (!snapshot.get(clusterFact).autoMode) return true;
  snapshot.expect(nodeGroupsFact);
  return attemptOr(() => snapshot.get(nodesFact).some(needsAgent), false) || hasNodeGroups(snapshot);
}

/** Fargate and Windows have no pod identity at all, which is reported as such. */
function needsAgent({ kind, windows }: LiveNode): boolean {
  return kind !== "auto" && kind !== "fargate" && !windows;
}

/** The settings with which a migration installs the add-on, if it does. */
export function agentToInstall(
  listed: AgentSettings | undefined,
  snapshot: Snapshot,
): AgentSettings | undefined {
  if (snapshot.get(addonFact, AGENT)) return undefined;
  return listed ?? (!ownAgent(snapshot) && hasNodesThatNeedAgent(snapshot) ? {} : undefined);
}

/** Why no agent serves a pod's node, as words that follow the node's name. `coming` is about to be installed. */
export function agentGap(pod: LivePod, snapshot: Snapshot, coming?: AgentSettings): string | undefined {
  if (pod.leaving || pod.nodeName === undefined) return undefined;
  const node = nodeOf(pod, snapshot);
  if (node && !needsAgent(node)) return undefined;
  const read = agentPods(snapshot);
  const agents = read instanceof Unreadable ? [] : read;
  const local = agents.filter(({ nodeName }) => nodeName === pod.nodeName);
  if (local.some(({ ready }) => ready)) return undefined;
  if (local[0]) return `whose agent pod ${local[0].name} is not ready`;

  const settings = coming ?? snapshot.get(addonFact, AGENT);
  if (node?.kind === "hybrid" && !HYBRID_IS_ON.test(settings?.configurationValues ?? ""))
    return "a hybrid node, for which the agent's hybrid DaemonSet is not switched on";
  if (coming || read instanceof Unreadable) return undefined;
  if (settings && node?.tainted) return "whose taints may be what keeps the agent's pod off it";
  if (agents.length > 0) return "which has no pod of the agent";
  const besideAutoMode = node && !settings && snapshot.get(clusterFact).autoMode;
  return besideAutoMode ? "which Auto Mode does not run, and so has no agent" : undefined;
}
