import { describeAgentCommand } from "../../kinds/addon/agent.ts";
import { addonFact } from "../../kinds/addon/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { agentGap, agentPods, hasNodesThatNeedAgent, ownAgent } from "../../kinds/workload/agent.ts";
import { type LivePod, podsOf, podsText } from "../../kinds/workload/live.ts";
import type { WorkloadKey } from "../../model/address.ts";
import { AGENT } from "../../model/config-parts.ts";
import { groupBy } from "../../model/group.ts";
import { attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { broken, type Check, note, ok, warning } from "../link.ts";

const INSTALL = `List ${AGENT} under addons, and apply.`;

/** The agent serves the pods of its own node, so each pod's node is judged where the cluster has one. */
export function checkAgent(key: WorkloadKey, snapshot: Snapshot): Check[] {
  // If the pods cannot be read, their own link says so.
  const pods = attemptOr(() => podsOf(key, snapshot), []).filter((pod) => pod.nodeName && !pod.leaving);
  const inCluster = checkCluster(pods, snapshot);
  if (inCluster.status === "broken" || pods.length === 0) return [inCluster];

  const unserved = groupBy(pods, (pod) => {
    const gap = agentGap(pod, snapshot);
    return gap && `${pod.nodeName}, ${gap}`;
  });
  const fix = snapshot.get(addonFact, AGENT)
    ? "Have the agent run there: see the add-on's tolerations and configuration. Or move the pods."
    : INSTALL;
  const faults = [...unserved].flatMap(([node, some]) =>
    node ? broken("no-agent-on-node", `No agent serves ${podsText(some)} on ${node}.`, fix) : [],
  );
  if (faults.length > 0) return faults;
  const agents = agentPods(snapshot);
  if (!(agents instanceof Unreadable)) return [inCluster];
  return [inCluster, note("agent-not-seen", `The agent's pods were not looked for. ${agents.message}`)];
}

function checkCluster(pods: LivePod[], snapshot: Snapshot): Check {
  const { autoMode } = snapshot.get(clusterFact);
  const addon = snapshot.get(addonFact, AGENT);
  if (addon?.status === "ACTIVE") return ok(`The add-on ${AGENT} is ACTIVE.`);
  if (addon && hasNodesThatNeedAgent(snapshot)) {
    const message = `The add-on ${AGENT} is ${addon.status}.`;
    const fix = `See why with ${describeAgentCommand(snapshot)}.`;
    const isDown = !autoMode && (addon.status === "CREATE_FAILED" || addon.status === "DELETING");
    return isDown ? broken("missing-agent", message, fix) : warning("unhealthy-agent", message, fix);
  }
  const daemonSet = addon ? undefined : ownAgent(snapshot);
  if (daemonSet) return ok(`The agent runs as kube-system's ${daemonSet}, and not as an add-on.`);
  if (!autoMode) {
    const message = `The add-on ${AGENT} is not installed, so associations give pods no credentials.`;
    return broken("missing-agent", message, INSTALL);
  }
  if (pods.length > 0 || !hasNodesThatNeedAgent(snapshot))
    return ok("Auto Mode has the pod identity agent built in.");
  const message = `Only Auto Mode's nodes have the agent, as ${AGENT} is not installed. A pod on another node would get no credentials.`;
  return warning("missing-agent", message, INSTALL);
}
