import { splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { LiveRole } from "../../kinds/iam/live.ts";
import { podsFact } from "../../kinds/workload/live.ts";
import { type Check, type CheckStep, type Link, note, runChecks } from "../link.ts";
import { checkAgent } from "./agent.ts";
import { type Binding, bindingsOf, checkBinding, checkServiceAccount } from "./binding.ts";
import { checkBoundary, checkPolicies, checkRoleAge, checkRoleExists, localRole } from "./role.ts";
import { checkFargate, checkPods } from "./runtime.ts";
import { checkTargetRole } from "./target-role.ts";
import { checkProvider, checkTrust, trustElsewhere } from "./trust.ts";
import { checkTrustWidth } from "./trust-width.ts";

/** Every link between a ServiceAccount and what its pods may do in AWS. */
export function workloadChain(key: WorkloadKey, snapshot: Snapshot): Link[] {
  snapshot.expect(podsFact, splitWorkloadKey(key).namespace);
  const [winner, overridden] = bindingsOf(key, snapshot);
  return runChecks([
    ["ServiceAccount", () => checkServiceAccount(key, snapshot)],
    ["Binding", () => checkBinding(key, snapshot)],
    ...(winner ? bindingSteps(winner, overridden, snapshot) : []),
  ]);
}

function bindingSteps(binding: Binding, overridden: Binding | undefined, snapshot: Snapshot): CheckStep[] {
  const { roleArn } = binding;
  const ofRole =
    (check: (role: LiveRole) => Check | Check[], arn = roleArn) =>
    (): Check | Check[] => {
      const role = localRole(arn, snapshot);
      return role ? check(role) : [];
    };
  const role = (): Check[] => {
    const exists = checkRoleExists(roleArn, snapshot);
    return exists.code === "other-account" ? [exists, ...trustElsewhere(binding, snapshot)] : [exists];
  };
  const association = binding.via === "pod-identity" ? binding : undefined;
  const { targetRoleArn = "", sessionPolicy } = association ?? {};
  return [
    ["Agent", () => (association ? checkAgent(binding.key, snapshot) : [])],
    ["Fargate", () => checkFargate(binding, snapshot)],
    ["Role", () => [role(), ofRole((live) => checkRoleAge(binding, live, snapshot))()].flat()],
    ["Trust", ofRole((live) => [...checkTrust(binding, live, snapshot), ...checkTrustWidth(live, snapshot)])],
    [
      "OIDC provider",
      () => (binding.via === "irsa" ? checkProvider(roleArn, binding.audience, snapshot) : []),
    ],
    ["Policies", ofRole((live) => checkPolicies(live, snapshot))],
    ["Boundary", ofRole(checkBoundary)],
    ["Target role", () => (association ? checkTargetRole(association, snapshot) : [])],
    ["Target policies", ofRole((live) => checkPolicies(live, snapshot), targetRoleArn)],
    ["Target boundary", ofRole(checkBoundary, targetRoleArn)],
    ["Session policy", () => checkSessionPolicy(sessionPolicy)],
    ["Pods", () => checkPods(binding, overridden, snapshot)],
  ];
}

function checkSessionPolicy(policy: string | undefined): Check[] {
  if (!policy) return [];
  const message = `Pods can do only what the association's session policy also allows: ${policy.replace(/\s*\n\s*/g, " ")}`;
  return [note("session-policy", message)];
}
