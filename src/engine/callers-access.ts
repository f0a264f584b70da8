import { awsAuthFact } from "../kinds/aws-auth/live.ts";
import type { Cloud } from "../kinds/cloud.ts";
import type { EntryState } from "../model/access.ts";
import { samePrincipal } from "../model/arn.ts";
import { isSwitchToApi, signInEffect } from "../model/effect.ts";
import { attempt, Unreadable } from "../model/snapshot.ts";
import { hasWork, type Outcome, type Step } from "../model/step.ts";
import type { OpenCloud } from "./open-cloud.ts";
import type { ClusterPlan } from "./plan-cluster.ts";

/* A run may change the very access with which it reaches Kubernetes. */

const TIMEOUT_MS = 20_000;
/** An entry that is limited to some namespaces may never read aws-auth, so nothing shows that it has arrived. */
const SCOPED_ENTRY_TIMEOUT_MS = 4000;

export function changesCallerAccess({ decision }: Step, callerArn: string): boolean {
  const effect = signInEffect(decision);
  if (!effect || !hasWork(decision)) return false;
  return isSwitchToApi(effect) || ("arn" in effect && samePrincipal(effect.arn, callerArn));
}

/** The entry that the run has just given the caller, if Kubernetes had refused it something that it needs. */
export function newCallerEntry(
  { callerArn, kube }: OpenCloud,
  { steps, findings }: ClusterPlan,
  outcomes: Map<string, Outcome>,
): EntryState | undefined {
  const lacking =
    steps.some(({ decision }) => decision.blocked) || findings.some(({ severity }) => severity === "error");
  if (!lacking || !kube.hasRefused) return undefined;
  const [granted] = steps.flatMap(({ id, decision }) => {
    const effect = signInEffect(decision);
    const isCallers = effect?.type === "entry" && samePrincipal(effect.arn, callerArn);
    return isCallers && outcomes.get(id)?.state === "reached" ? (effect.after ?? []) : [];
  });
  return granted;
}

/** A new entry takes a few seconds to reach the API server. */
export async function awaitKubernetes({ observer, lifetime }: Cloud, entry: EntryState): Promise<void> {
  const clusterWide = entry.groups.length > 0 || entry.policies.some(({ namespaces }) => !namespaces);
  const deadline = performance.now() + (clusterWide ? TIMEOUT_MS : SCOPED_ENTRY_TIMEOUT_MS);
  while (performance.now() < deadline && !lifetime.stopped) {
    observer.forget(awsAuthFact);
    const answer = await observer.settle((snapshot) => attempt(() => snapshot.get(awsAuthFact)));
    if (!(answer instanceof Unreadable) || !answer.denied) return;
    await lifetime.sleep(1000).catch(() => {});
  }
}
