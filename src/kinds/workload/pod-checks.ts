import { type AgentSettings, agentGap, agentToInstall } from "./agent.ts";
import { containersOf, containersText, type LivePod, podsOf, windowsPods } from "./live.ts";
import { addressOf, type WorkloadKey } from "../../model/address.ts";
import type { Finding } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";

/** Why a running pod of the ServiceAccount would not work after its next restart with an association. */
export function podObstacle(
  key: WorkloadKey,
  listedAgent: AgentSettings | undefined,
  snapshot: Snapshot,
): string | undefined {
  const pods = podsOf(key, snapshot);
  const [onWindows] = windowsPods(pods, snapshot);
  if (onWindows) return `its pod ${onWindows.name} runs on Windows, which has no pod identity`;
  const mixed = pods.find(usesSeveralRoles);
  if (mixed) {
    return `the containers of its pod ${mixed.name} assume different roles with IRSA's token, which a pod with an association does not get`;
  }
  for (const pod of pods.filter(({ nodeName }) => nodeName)) {
    const gap = agentGap(pod, snapshot, agentToInstall(listedAgent, snapshot));
    if (gap) return `its pod ${pod.name} runs on ${pod.nodeName}, ${gap}`;
  }
  return undefined;
}

function usesSeveralRoles({ containers, leaving }: LivePod): boolean {
  const roles = containers.flatMap(({ hasIrsa, irsaRoleArn }) => (hasIrsa && irsaRoleArn) || []);
  return !leaving && new Set(roles).size > 1;
}

export function staticKeyFindings(key: WorkloadKey, snapshot: Snapshot): Finding[] {
  const keyed = containersOf(podsOf(key, snapshot), ({ hasStaticKeys }) => hasStaticKeys);
  if (keyed.length === 0) return [];
  return [
    {
      code: "static-keys",
      severity: "warning",
      address: addressOf("pod-identity", key),
      message: `AWS_ACCESS_KEY_ID is set in ${containersText(keyed)}. The SDKs try it first, so the association will not be used there.`,
      fix: "Take the keys out of the pod's spec.",
    },
  ];
}

/** A CronJob between runs, or an operator that exchanges the token, shows no pod that could be judged. */
export function unprovenFindings(key: WorkloadKey, snapshot: Snapshot): Finding[] {
  const users = containersOf(
    podsOf(key, snapshot),
    ({ hasPodIdentity, hasIrsa, hasStaticKeys }) => hasPodIdentity && !hasIrsa && !hasStaticKeys,
  );
  if (users.length > 0) return [];
  return [
    {
      code: "pod-identity-unproven",
      severity: "warning",
      address: addressOf("pod-identity", key),
      message: `No running pod of ${key} uses pod identity, so nothing shows that it can do without IRSA. A CronJob's next run may fail, and an operator that exchanges its token needs IRSA.`,
      fix: "Try it from a pod first, or leave it out with --exclude. After a migration, --rollback restores IRSA.",
    },
  ];
}
