import type { AssociationBinding } from "../../access/workload/binding.ts";
import { pathOf } from "../../access/workload/path.ts";
import { liveWorld } from "../../access/world.ts";
import { assumeActions } from "../../iam/requests.ts";
import type { AssumeVerdict } from "../../iam/trust.ts";
import { targetRefusal } from "../../iam/wording.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { broken, type Check, note, ok } from "../link.ts";
import { checkRoleExists } from "./role.ts";
import { unjudged } from "./trust.ts";

/** The hop from an association's role to its target role, which both sides have to allow. */
export function checkTargetRole(
  binding: AssociationBinding & { roleArn: string },
  snapshot: Snapshot,
): Check[] {
  const { roleArn, targetRoleArn: targetArn, disableSessionTags } = binding;
  if (!targetArn) return [];
  const { role, trust, permission } = pathOf(binding, liveWorld(snapshot)).target ?? {};
  const checks = [checkRoleExists(targetArn, snapshot)];
  if (role?.state === "elsewhere") {
    const actions = assumeActions(!disableSessionTags).join(" and ");
    checks.push(note("other-account", `Its trust policy has to allow ${roleArn} ${actions}.`));
  }
  if (trust) checks.push(checkTargetTrust(roleArn, targetArn, trust));
  if (permission) checks.push(checkPermission(roleArn, targetArn, permission));
  return checks;
}

function checkTargetTrust(sourceArn: string, targetArn: string, verdict: AssumeVerdict): Check {
  const { decision, actions } = verdict;
  if (decision === "allow") return ok(`Its trust policy allows the first role ${actions.join(" and ")}.`);
  if (decision === "unknown") return unjudged(`${targetArn} admits the first role`, verdict);
  const { message, fix } = targetRefusal(sourceArn, targetArn, verdict);
  return broken("target-refuses-role", message, fix);
}

function checkPermission(sourceArn: string, targetArn: string, verdict: AssumeVerdict): Check {
  const { decision, actions, refused, policy } = verdict;
  if (decision === "allow") return ok(`The first role is allowed ${actions.join(" and ")} on it.`);
  if (decision === "unknown") {
    if (policy?.readError) throw policy.readError;
    return unjudged("the first role may assume it", verdict);
  }
  const who =
    policy?.type === "boundary"
      ? `The permissions boundary ${policy.name} does`
      : `The policies of ${sourceArn} do`;
  return broken(
    "cannot-assume-target",
    `${who} not allow ${refused.join(" and ")} on ${targetArn}.`,
    `Add this statement, and remove any Deny of it: ${JSON.stringify({ Effect: "Allow", Action: refused, Resource: targetArn })}`,
  );
}
