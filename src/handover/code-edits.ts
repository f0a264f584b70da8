import { groupBy } from "../model/group.ts";
import type { Finding } from "../model/plan.ts";
import { someOf } from "../model/words.ts";
import {
  type AddressPart,
  callText,
  isCounted,
  moduleCalls,
  resourceCall,
  withoutKeys,
} from "./addresses.ts";
import { ASSOCIATION, ENTRY, POLICY, type ResourceMatch } from "./match.ts";
import type { Resource } from "./state.ts";

/* What has to leave the Terraform code, and what else that edit could take with it. */

/** The inputs of terraform-aws-modules' eks, eks//modules/karpenter and eks-pod-identity, by resource. */
const MODULE_INPUTS: Record<string, string> = {
  [`${ENTRY}.this for_each`]: "terraform-aws-modules/eks, take each out of access_entries",
  [`${POLICY}.this for_each`]: "terraform-aws-modules/eks, they go with their entry's policy_associations",
  [`${ASSOCIATION}.this for_each`]: "terraform-aws-modules/eks-pod-identity, take each out of associations",
  [`${ENTRY}.this count`]: "terraform-aws-modules/eks, set the node group's create_access_entry = false",
  [`${ENTRY}.node count`]: "terraform-aws-modules' karpenter, set create_access_entry = false",
  [`${ASSOCIATION}.karpenter count`]:
    "terraform-aws-modules' karpenter, set create_pod_identity_association = false",
};

/** What stays in Terraform, indexed for the questions below. */
export interface RetainedResources {
  /** By each module instance that holds it, at any depth. */
  inModule: Map<string, Resource[]>;
  /** The keys that stay, by block. */
  keys: Map<string, Set<string | undefined>>;
  /** By its module and `for_each` key. */
  withKey: Map<string, Resource[]>;
  /** The blocks in `keys`, by their address with no module's key. */
  blocks: Map<string, string[]>;
}

function keyInModule({ module, key }: Resource): string {
  return JSON.stringify([module, key]);
}

export function indexRetained(resources: Resource[]): RetainedResources {
  const inModule = new Map<string, Resource[]>();
  const keys = new Map<string, Set<string | undefined>>();
  for (const resource of resources) {
    const modules = moduleCalls(resource);
    for (const module of modules.map(callText)) {
      if (!inModule.has(module)) inModule.set(module, []);
      inModule.get(module)?.push(resource);
    }
    for (const { block, key } of [...modules, resourceCall(resource)])
      keys.set(block, (keys.get(block) ?? new Set()).add(key));
  }
  const keyed = resources.filter(({ key }) => typeof key === "string");
  return {
    inModule,
    keys,
    withKey: groupBy(keyed, keyInModule),
    blocks: groupBy([...keys.keys()], withoutKeys),
  };
}

/** The outermost module that has nothing left, or else the resource itself. */
function callToRemove(resource: Resource, { inModule }: RetainedResources): AddressPart {
  return moduleCalls(resource).find((call) => !inModule.has(callText(call))) ?? resourceCall(resource);
}

function moduleAdvice(resource: Resource, call: AddressPart): string {
  const { module, type, name } = resource;
  if (!module || call.block !== resourceCall(resource).block) return "";
  const input = MODULE_INPUTS[`${type}.${name} ${isCounted(call) ? "count" : "for_each"}`];
  const known = input && call.key !== undefined ? ` If that is ${input}.` : "";
  return ` Keep the call of ${module}, which has other resources.${known}`;
}

/** A sentence or two for each block. */
export function codeEdits(leaving: Resource[], staying: RetainedResources): string[] {
  const removals = leaving.map((resource) => ({ resource, call: callToRemove(resource, staying) }));
  return [...groupBy(removals, ({ call }) => call.block)].map(([block, group]) => {
    const [{ resource, call }] = group;
    const advice = moduleAdvice(resource, call);
    if (call.key === undefined) return `Delete the block of ${block}.${advice}`;
    const keys = [...new Set(group.map((each) => each.call.key))];
    const argument = isCounted(call) ? "count" : "for_each";
    const whole = staying.keys.has(block) ? "" : ", which leaves it empty";
    const creator = keys.includes('"cluster_creator"')
      ? ' For "cluster_creator", set enable_cluster_creator_admin_permissions = false.'
      : "";
    return `Take ${keys.join(", ")} out of the ${argument} of ${block}${whole}.${advice}${creator}`;
  });
}

function wouldDestroy({ address }: ResourceMatch, message: string, fix: string): Finding {
  return { code: "terraform-may-destroy", severity: "warning", address, message, fix };
}

export function otherPolicyFinding(match: ResourceMatch): Finding {
  return wouldDestroy(
    match,
    `The file does not give the entry the policy of ${match.resource.address}, so that stays Terraform's. Terraform destroys it if it leaves the code with the entry, and an apply of the file may remove it.`,
    "Add the policy to the entry's accessPolicies and run this again, or first remove it with Terraform.",
  );
}

export function editFindings(match: ResourceMatch, staying: RetainedResources): Finding[] {
  const { resource } = match;
  const call = callToRemove(resource, staying);
  const later = [...(isCounted(call) ? (staying.keys.get(call.block) ?? []) : [])];
  if (later.some((key) => Number(key) > Number(call.key))) {
    const message = `${callText(call)} is not the last of its count, so taking it out renumbers the others, which Terraform would replace.`;
    const fix = `First move ${call.block} to for_each, apply that, and run this again.`;
    return [wouldDestroy(match, message, fix)];
  }
  const others = call.key === undefined && staying.blocks.get(withoutKeys(call.block));
  if (others) {
    const message = `The block of ${call.block} also makes ${someOf(others)}, which Terraform destroys if it is deleted.`;
    const fix =
      "Hand those over in the same run, or give the block a count that is 0 for this instance of the module.";
    return [wouldDestroy(match, message, fix)];
  }
  const alike = call.block === resourceCall(resource).block && staying.withKey.get(keyInModule(resource));
  if (!alike) return [];
  const message = `The key of ${resource.address} is also that of ${someOf(alike.map(({ address }) => address))}, which Terraform destroys if the key leaves a for_each that they share.`;
  return [wouldDestroy(match, message, "Keep the key for what stays.")];
}
