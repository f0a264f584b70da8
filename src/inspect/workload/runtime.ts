import { admitsIrsa } from "../../iam/trust.ts";
import { associationFact } from "../../kinds/association/live.ts";
import { clusterFact, type FargateSelector } from "../../kinds/cluster/live.ts";
import {
  fargateProfilesCovering,
  isRestartable,
  type LivePod,
  podsOf,
  podsText,
  windowsPods,
  workloadsOf,
} from "../../kinds/workload/live.ts";
import { splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { CLOCK_MARGIN_MS } from "../../model/clock.ts";
import { matchesGlob } from "../../model/glob.ts";
import { shellCommand } from "../../model/shell.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { countOf } from "../../model/words.ts";
import { broken, type Check, note, ok, warning } from "../link.ts";
import type { Binding } from "./binding.ts";
import { checkContainers, hasRoleOf } from "./containers.ts";
import { localRole } from "./role.ts";

const USE_IRSA =
  "Give it an IRSA role under iam.serviceAccounts and delete the association, which would override it.";

/** Pod identity works only on Linux nodes; IRSA works on all. */
export function checkFargate({ key, via }: Binding, snapshot: Snapshot): Check {
  if (via === "irsa") return ok("IRSA works on Fargate and on every kind of node.");
  const { namespace } = splitWorkloadKey(key);
  const selectors = fargateProfilesCovering(key, snapshot).flatMap(({ name, selectors: all }) =>
    all.filter((item) => matchesGlob(item.namespace, namespace)).map((item) => ({ ...item, profile: name })),
  );
  const pods = attemptOr(() => podsOf(key, snapshot), []);
  const taking = selectors.find(
    (selector) => Object.keys(selector.labels).length === 0 || pods.some((pod) => selects(selector, pod)),
  );
  if (taking) {
    const message = `The Fargate profile ${taking.profile} takes the pods of ${key}, and Fargate has no pod identity.`;
    return broken("on-fargate", message, USE_IRSA);
  }
  const [partial] = selectors;
  if (!partial) return ok(`No Fargate profile covers the namespace ${namespace}.`);
  const labels = Object.entries(partial.labels).map(([name, value]) => `${name}=${value}`);
  return note(
    "may-run-on-fargate",
    `The Fargate profile ${partial.profile} takes pods of ${namespace} that have ${labels.join(", ")}. Those would get no pod identity.`,
  );
}

function selects({ labels }: FargateSelector, pod: LivePod): boolean {
  const carried = Object.entries(pod.labels);
  return Object.entries(labels).every(([name, value]) =>
    carried.some(([key, text]) => matchesGlob(name, key) && matchesGlob(value, text)),
  );
}

/** A pod keeps the credentials that it was given when it started. `overridden` is the annotation that lost. */
export function checkPods(binding: Binding, overridden: Binding | undefined, snapshot: Snapshot): Check[] {
  const { key, via } = binding;
  const pods = podsOf(key, snapshot).filter((pod) => !pod.leaving);
  if (pods.length === 0) return [ok("No pod runs as it now.")];
  const stale = pods.filter((pod) => !pod.containers.some((container) => hasRoleOf(binding, container)));
  const byAnnotation = (pod: LivePod): boolean =>
    pod.hasIrsa &&
    via === "pod-identity" &&
    pod.containers.some(
      ({ hasIrsa, irsaRoleArn }) =>
        hasIrsa && samePrincipal(irsaRoleArn ?? overridden?.roleArn, binding.roleArn),
    ) &&
    stillTrustsIrsa(binding, overridden, snapshot);
  const [sameRole, wrong] = [stale.filter(byAnnotation), stale.filter((pod) => !byAnnotation(pod))];

  const checks = via === "pod-identity" ? checkWindows(pods, snapshot) : [];
  if (wrong.length > 0) {
    const what = via === "irsa" ? "annotation" : "association";
    const had = wrong.some((pod) => pod.hasIrsa || pod.hasPodIdentity)
      ? "other credentials"
      : "no credentials";
    const message = `Started before the ${what} took effect, and so with ${had}: ${podsText(wrong)}.`;
    checks.push(broken("stale-pods", message, restart(key, wrong)));
  }
  if (sameRole.length > 0) {
    const message = `Started before the association, and so still using IRSA for the same role: ${podsText(sameRole)}.`;
    checks.push(warning("pods-use-irsa", message, restart(key, sameRole)));
  }
  checks.push(...checkContainers(binding, pods));
  if (checks.some(({ status }) => status !== "note")) return checks;
  return [
    ok(`${countOf(pods.length, "pod")}, started with these credentials.`),
    ...checks,
    ...checkCached(binding, pods, snapshot),
  ];
}

/** A role that cannot be read gets the benefit of the doubt, as its own link says that it was not checked. */
function stillTrustsIrsa(
  { key, roleArn }: Binding,
  overridden: Binding | undefined,
  snapshot: Snapshot,
): boolean {
  const role = attemptOr(() => localRole(roleArn, snapshot), undefined);
  const audience = overridden?.via === "irsa" ? overridden.audience : undefined;
  return !role || admitsIrsa(role.trust, snapshot.get(clusterFact).providerArn ?? "", key, audience);
}

function checkWindows(pods: LivePod[], snapshot: Snapshot): Check[] {
  const onWindows = windowsPods(pods, snapshot);
  if (onWindows.length === 0) return [];
  return [broken("on-windows", `Windows has no pod identity, and runs ${podsText(onWindows)}.`, USE_IRSA)];
}

function checkCached(binding: Binding, pods: LivePod[], snapshot: Snapshot): Check[] {
  const association = binding.via === "pod-identity" && snapshot.get(associationFact, binding.key);
  if (!association) return [];
  const older = pods.filter((pod) => pod.createdAt + CLOCK_MARGIN_MS < association.modifiedAt);
  if (older.length === 0) return [];
  const message = `Older than the association's last change, and so on the earlier credentials until those expire: ${podsText(older)}.`;
  return [note("cached-credentials", message, restart(binding.key, older))];
}

function restart(key: WorkloadKey, pods: LivePod[]): string {
  const { namespace } = splitWorkloadKey(key);
  const rolls = (pod: LivePod): boolean => isRestartable(pod.workload);
  const rolling = workloadsOf(pods.filter(rolls));
  const others = pods.filter((pod) => !rolls(pod));
  return [
    ...(rolling.length > 0
      ? [`Run ${shellCommand("kubectl", "-n", namespace, "rollout", "restart", ...rolling)}.`]
      : []),
    ...(others.length > 0 ? [`Delete and recreate ${podsText(others)}.`] : []),
  ].join(" ");
}
