import { splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import type { Effect } from "../../model/effect.ts";
import { matchesGlob } from "../../model/glob.ts";
import { block, type Decision, type Goal } from "../../model/goal.ts";
import type { Blocked, Finding } from "../../model/plan.ts";
import { attemptOptional, mapTogether, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { annotatedRole, serviceAccountFact } from "../service-account/live.ts";
import type { AgentSettings } from "./agent.ts";
import { fargateProfilesCovering, nodeOf, podsOf } from "./live.ts";
import { podObstacle } from "./pod-checks.ts";

/** A new association wins over IRSA at the next restart, so a workload on IRSA gets one only where it can work. */
export function unlessItStrands(goal: Goal, agent: AgentSettings | undefined): Goal {
  return {
    ...goal,
    decide(snapshot, planning) {
      const decision = goal.decide(snapshot, planning);
      if (!planning || decision.blocked) return decision;
      const refusals = attemptOptional(() =>
        mapTogether(newAssociations(decision), (item) => refusal(item, agent, snapshot) ?? []).flat(),
      );
      if (refusals instanceof Unreadable)
        return { ...decision, findings: [...decision.findings, notChecked(refusals)] };
      return block(decision, refusals[0]);
    },
  };
}

interface NewAssociation {
  key: WorkloadKey;
  addon?: string;
}

function newAssociations({ effects = [] }: Decision): NewAssociation[] {
  const lacksIrsa = (effect: Effect): boolean => effect.type === "addon-role" && !effect.before;
  if (effects.some(lacksIrsa)) return [];
  return effects.flatMap((effect) =>
    effect.type === "association" && effect.after && !effect.before
      ? [{ key: effect.key, addon: effect.after.addon }]
      : [],
  );
}

function refusal(
  { key, addon }: NewAssociation,
  agent: AgentSettings | undefined,
  snapshot: Snapshot,
): Blocked | undefined {
  if (!annotatedRole(snapshot.get(serviceAccountFact, key))) return undefined;
  const pods = podsOf(key, snapshot);
  const onFargate = pods.find((pod) => nodeOf(pod, snapshot)?.kind === "fargate");
  // Fargate runs no DaemonSet, so only its pods show where an add-on runs.
  const profile = pods.length > 0 || addon ? undefined : profileOfNamespace(key, snapshot);
  const obstacle =
    (onFargate && `its pod ${onFargate.name} runs on Fargate, which has no pod identity`) ??
    (profile && `the Fargate profile ${profile} runs its namespace, and Fargate has no pod identity`) ??
    podObstacle(key, agent, snapshot);
  if (!obstacle) return undefined;
  const message = `${key} uses IRSA, and would have no credentials after a restart with an association: ${obstacle}. Keep it on IRSA until that has changed.`;
  return { code: "needs-irsa", message };
}

/** The Fargate profile that takes the namespace's pods, whatever their labels. */
function profileOfNamespace(key: WorkloadKey, snapshot: Snapshot): string | undefined {
  const own = splitWorkloadKey(key).namespace;
  return fargateProfilesCovering(key, snapshot).find(({ selectors }) =>
    selectors.some(
      ({ namespace, labels }) => Object.keys(labels).length === 0 && matchesGlob(namespace, own),
    ),
  )?.name;
}

function notChecked({ message }: Unreadable): Finding {
  return {
    code: "not-checked",
    severity: "info",
    message: `Whether pod identity works where the pods that leave IRSA run was not checked. ${message}`,
    fix: "Give the caller the rights that `idrecon permissions -f FILE` prints.",
  };
}
