import type { Decision, ReconcileOptions } from "../../model/goal.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact } from "../iam/live.ts";
import { deleteStackAdvice, isRolledBack, withStackDeletion } from "../stack/clear.ts";
import { directRolesAt, type RoleLocation } from "./locate.ts";
import { directRoleName, identityOfDirectRole } from "./names.ts";
import { roleAddress, type RoleSpec } from "./spec.ts";

/* Stacks and roles that were made for an entry whose workload uses another. */

export function withUnusedStack(decision: Decision, spec: RoleSpec, location: RoleLocation): Decision {
  const stack = "unusedStack" in location ? location.unusedStack : undefined;
  if (!stack) return decision;
  if (isRolledBack(stack)) return withStackDeletion(decision, stack);
  const finding: Finding = {
    code: "orphaned-stack",
    severity: "warning",
    address: roleAddress(spec),
    message: `The stack ${stack.name} was made for this entry too, as by an eksctl command that failed. The workload keeps the role that it uses, and the stack is left alone.`,
    fix: `If nothing else needs it, ${deleteStackAdvice(stack)}.`,
  };
  return { ...decision, findings: [...decision.findings, finding] };
}

export function unusedRoleFindings(
  spec: RoleSpec,
  arn: string,
  location: RoleLocation,
  options: ReconcileOptions,
  snapshot: Snapshot,
): Finding[] {
  const address = roleAddress(spec);
  const mayHaveDisplacedOne =
    options.roles === "iam" && location.type === "stack" && !(OWNER_MARK in location.stack.tags);
  const madeForEntry = (): LiveRole[] => {
    if (spec.findByTags) return directRolesAt(address, snapshot);
    if (!mayHaveDisplacedOne) return [];
    const cluster = snapshot.get(clusterFact);
    const role = snapshot.get(roleFact, directRoleName(cluster, spec));
    return role && identityOfDirectRole(role.tags, cluster) ? [role] : [];
  };
  return attemptOr(madeForEntry, [])
    .filter((role) => role.arn !== arn)
    .map((role) => ({
      code: "undeclared",
      severity: "warning",
      address,
      message: `The role ${role.name} was made for this entry too, which now has another. Its access remains.`,
      fix: "Delete it in IAM once nothing uses it.",
    }));
}
