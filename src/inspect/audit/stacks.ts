import { entryIndex } from "../../kinds/access-entry/live.ts";
import { outdatedTagFindings } from "../../kinds/role/eksctl-hazards.ts";
import { identityOfRoleStack } from "../../kinds/role/holder.ts";
import { identityOfStack } from "../../kinds/role/names.ts";
import type { RoleUser } from "../../kinds/role/own-role.ts";
import { recordedUsers } from "../../kinds/role/share-record.ts";
import { roleAddress } from "../../kinds/role/spec.ts";
import { deleteStackAdvice } from "../../kinds/stack/clear.ts";
import { type LiveStack, templateFact, templateKey } from "../../kinds/stack/live.ts";
import { isBusy, isDead, nextStep } from "../../kinds/stack/status.ts";
import { addressOf } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
import { isJsonObject } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gaps } from "../gaps.ts";
import { boundRoleArns, type LiveObjects } from "../live-objects.ts";
import { localRole } from "../workload/role.ts";

const ROLE_STACK = /-(addon|podidentityrole)-/;
const ENTRY_STACK = /-accessentry-\w+$/;

/** Stacks for the cluster itself and its node groups are no part of identity. */
export function auditStacks(
  live: LiveObjects,
  interrupted: RoleUser[],
  gaps: Gaps,
  snapshot: Snapshot,
): Finding[] {
  const needed = [...boundRoleArns(live), ...interrupted.map(({ roleArn }) => roleArn)];
  const used = live.knowsAllUsers ? new Set(needed.map(principalKey)) : undefined;
  const faults = gaps.each(
    "stacks",
    () =>
      live.stacks.filter(
        (stack) => identityOfStack(stack) ?? (ROLE_STACK.test(stack.name) || ENTRY_STACK.test(stack.name)),
      ),
    (stack): Finding | undefined => {
      const fault =
        statusFault(stack) ?? (isBusy(stack.status) ? undefined : contentFault(stack, used, snapshot));
      const identity = identityOfRoleStack(stack, snapshot);
      const address = identity ? roleAddress(identity) : addressOf("stack", stack.name);
      return fault && { ...fault, severity: "warning", address };
    },
  );
  return [...faults, ...(gaps.read("stacks", () => outdatedTagFindings(undefined, snapshot)) ?? [])];
}

type Fault = Pick<Finding, "code" | "message" | "fix">;

function statusFault(stack: LiveStack): Fault | undefined {
  const { name, status } = stack;
  if (isDead(status)) {
    return {
      code: "dead-stack",
      message: `The stack ${name} has failed, and is in ${status}. eksctl takes it for finished work and skips its entry.`,
      fix: `Declare the entry and apply, which clears the stack and makes what is missing; or ${deleteStackAdvice(stack)}.`,
    };
  }
  if (isBusy(status) || nextStep(status) === "compare") return undefined;
  return {
    code: "stack-stuck",
    message: `The stack ${name} is in ${status}, and takes no update.`,
    fix:
      nextStep(status) === "stop"
        ? "Repair it in CloudFormation."
        : "Declare the entry and apply, which finishes the rollback.",
  };
}

function contentFault(
  stack: LiveStack,
  used: Set<string> | undefined,
  snapshot: Snapshot,
): Fault | undefined {
  const { name, roleArn } = stack;
  const orphaned = (cause: string): Fault => ({
    code: "orphaned-stack",
    message: `The stack ${name} is orphaned: ${cause}.`,
    fix: `If nothing else needs it, ${deleteStackAdvice(stack)}.`,
  });
  if (!roleArn) {
    const principal = ENTRY_STACK.test(name) ? principalInTemplate(stack, snapshot) : undefined;
    const isGone = principal !== undefined && !entryIndex(snapshot).has(principalKey(principal));
    return isGone ? orphaned(`its access entry for ${principal} was deleted`) : undefined;
  }
  const role = localRole(roleArn, snapshot);
  if (!role) {
    return {
      code: "dead-stack",
      message: `The stack ${name} has lost its role: ${roleArn} was deleted outside CloudFormation.`,
      fix: `Declare the entry and apply, which makes the role again; or ${deleteStackAdvice(stack)}.`,
    };
  }
  if (!used || used.has(principalKey(roleArn)) || recordedUsers(role.tags).length > 0) return undefined;
  return orphaned(`no ServiceAccount, association or add-on names its role ${roleArn}`);
}

function principalInTemplate(stack: LiveStack, snapshot: Snapshot): string | undefined {
  const path = ["Resources", "AccessEntry", "Properties", "PrincipalArn"];
  const template: unknown = snapshot.get(templateFact, templateKey(stack));
  const value = path.reduce((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), template);
  return typeof value === "string" ? value : undefined;
}
