/* Risks in what pods hold in AWS. */
import { addonFact } from "../../kinds/addon/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { serviceAccountFact } from "../../kinds/service-account/live.ts";
import { podsWithKeysFact } from "../../kinds/workload/live.ts";
import { addressOf, kindOf, splitWorkloadKey } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
import { groupBy } from "../../model/group.ts";
import { sortedSet } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { bindingSteps } from "../ask/aws.ts";
import type { Binding } from "../workload/binding.ts";
import { rolesOf } from "../workload/live-bindings.ts";
import { lookUpRole, policiesOf } from "../workload/role.ts";
import type { World } from "../world.ts";
import { pathText, risk } from "./finding.ts";

export function defaultAccountFindings(binding: Binding): Finding[] {
  const { namespace, name } = splitWorkloadKey(binding.key);
  if (name !== "default") return [];
  const message = `Every pod of ${namespace} that names no ServiceAccount gets a role: ${pathText([binding.key, ...bindingSteps(binding)])}.`;
  const fix = "Give the workload that needs it a ServiceAccount of its own, and move the role there.";
  return [risk("default-service-account", binding.address, message, fix)];
}

/** One role can rightly serve many, if its policies go by the session's tags. */
function usesSessionTags(bindings: Binding[], arn: string, world: World): boolean {
  if (bindings.some((binding) => binding.via === "irsa" || binding.disableSessionTags)) return false;
  const role = lookUpRole(arn, world);
  const statements =
    role.state === "exists" ? policiesOf(role, world.snapshot).flatMap((policy) => policy.statements) : [];
  return statements.some((statement) => /aws:PrincipalTag\/kubernetes-/i.test(JSON.stringify(statement)));
}

/** Workloads are taken to be related if they are of one add-on, or else of one namespace. */
export function sharedRoleFindings(bindings: Binding[], world: World): Finding[] {
  const roleOf = (binding: Binding): string => rolesOf(binding).at(-1) ?? "";
  const familyOf = ({ address, key }: Binding): string =>
    kindOf(address) === "addon" ? address : splitWorkloadKey(key).namespace;
  return mapTogether(groupBy(bindings, (binding) => principalKey(roleOf(binding))).values(), (sharing) => {
    const arn = roleOf(sharing[0]);
    if (
      new Set(sharing.map(familyOf)).size < 2 ||
      attemptOr(() => usesSessionTags(sharing, arn, world), false)
    )
      return [];
    const users = sharing.map((binding) => `${binding.key} (by ${bindingSteps(binding)[0]})`);
    const message = `The role ${arn} serves unrelated workloads, and each holds what the others need: ${someOf(users, 10)}.`;
    return risk("role-shared-by-workloads", addressOf("trust", arn), message, "Give each a role of its own.");
  }).flat();
}

const CNI = { addon: "vpc-cni", key: "kube-system/aws-node" };

export function cniFindings(hasRole: (key: string) => boolean, snapshot: Snapshot): Finding[] {
  if (hasRole(CNI.key)) return [];
  const addon = snapshot.get(addonFact, CNI.addon);
  if (!addon && !snapshot.get(serviceAccountFact, CNI.key)) return [];
  const policy = snapshot.get(clusterFact).ipv6 ? "the CNI's IPv6 policy" : "AmazonEKS_CNI_Policy";
  return [
    risk(
      "cni-on-node-role",
      addon ? addressOf("addon", CNI.addon) : addressOf("service-account", CNI.key),
      `${CNI.key} has no role of its own, so it uses the node's role, and any pod that reaches that role can change network interfaces.`,
      `Give it a role with ${policy}, then detach that policy from the nodes' roles.`,
    ),
  ];
}

export function staticKeyFindings(snapshot: Snapshot): Finding[] {
  const byAccount = groupBy(snapshot.get(podsWithKeysFact), ({ account }) => account);
  return [...byAccount].map(([key, alike]) => {
    const workloads = someOf(sortedSet(alike.map(({ workload }) => workload)));
    const variables = someOf(sortedSet(alike.flatMap((pod) => pod.variables)));
    return risk(
      "static-keys",
      addressOf("service-account", key),
      `Pods of ${key} have static AWS keys, which the SDKs prefer to any role: ${pathText([workloads, `the environment's ${variables}`])}.`,
      "Give the ServiceAccount a role, remove the variables, and deactivate the key.",
    );
  });
}
