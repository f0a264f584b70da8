import type { AssociationBinding } from "../../access/workload/binding.ts";
import { judgeTargetTrust } from "../../access/workload/path.ts";
import { lookUpRole } from "../../access/workload/role.ts";
import { liveWorld } from "../../access/world.ts";
import { doubtText, targetRefusal } from "../../iam/wording.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOptional, type Snapshot, Unreadable } from "../../model/snapshot.ts";

/**
 * Whether an association's target role will admit it. A refusal warns and does not block: IAM lets a trust policy
 * name a role only once it exists, and this run may be the one that makes it.
 */
export function targetFindings(binding: AssociationBinding, snapshot: Snapshot): Finding[] {
  const { address, targetRoleArn: targetArn } = binding;
  if (!targetArn) return [];
  const world = liveWorld(snapshot);
  const roles = attemptOptional(() => ({
    target: lookUpRole(targetArn, world),
    first: lookUpRole(binding.role, world),
  }));
  if (roles instanceof Unreadable) {
    const message = `The trust of the target role ${targetArn} was not checked. ${roles.message}`;
    return [{ code: "not-checked", severity: "info", address, message, fix: "Allow iam:GetRole on it." }];
  }
  const { first, target } = roles;
  const warn = (code: Finding["code"], message: string, fix: string): Finding[] => [
    { code, severity: "warning", address, message, fix },
  ];
  if (target.state === "missing") {
    const message = `The target role ${targetArn} does not exist, so the pods will get no credentials.`;
    return warn("missing-role", message, "Create it, or correct targetRoleARN.");
  }
  if (target.state === "wrong-path") {
    const message = `${targetArn} is not the target role's ARN: the path differs, and STS takes only the exact one.`;
    return warn("wrong-role-path", message, `Name it as ${target.arn}.`);
  }
  if (target.state !== "exists") {
    const message = `The target role ${targetArn} is in another account, so its trust was not checked.`;
    return [{ code: "other-account", severity: "info", address, message }];
  }

  const arn = typeof binding.role === "string" ? binding.role : undefined;
  const verdict = judgeTargetTrust(binding, first.state === "exists" ? first : { arn }, target, snapshot);
  if (verdict.decision === "allow") return [];
  if (verdict.decision === "unknown") {
    const message = `Whether ${targetArn} admits the association's role depends on ${doubtText(verdict)}.`;
    return [{ code: "unjudged-condition", severity: "info", address, message }];
  }
  const { message, fix } = targetRefusal(arn, targetArn, verdict);
  return warn("target-refuses-role", message, fix);
}
