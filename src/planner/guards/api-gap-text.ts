import type { ApiGap, LockedOut } from "../../access/api-readiness.ts";
import { AUTO_NODE_POLICY } from "../../access/nodes.ts";
import { EDIT_AWS_AUTH } from "../../kinds/aws-auth/live.ts";
import { describeCompute } from "../../kinds/cluster/live.ts";

/** Why a role or a user cannot get in, as a clause that starts with "it". */
export function gapText(gap: ApiGap): string {
  switch (gap.type) {
    case "missing-role":
      return "it does not exist in IAM";
    case "no-entry":
    case "row-only":
      return "it has no entry";
    case "no-row":
      return "it has no aws-auth row";
    case "dead-entry":
      return "its entry is older than the principal";
    case "wrong-type":
      return `its entry is of the wrong type, ${gap.actual}`;
    case "no-policy":
      return `its entry lacks ${AUTO_NODE_POLICY}`;
    case "unfinished-entry":
      return "its entry still lacks its policy";
    case "empty-entry":
      return "its entry has neither a policy nor a group";
    case "misfiled-row":
      return "its row is in the wrong list, and it has no entry";
    case "whole-account":
      return "entries have no form for a whole account";
    case "unparsable":
      return `it cannot be parsed: ${gap.fault}`;
  }
}

/** What closes the gap. It is worded for any number of principals, as a refusal lists each fix once. */
export function gapFix(gap: ApiGap): string {
  switch (gap.type) {
    case "missing-role":
      return "Create a missing role again, or delete the node group or Fargate profile that names it.";
    case "no-entry":
    case "row-only":
    case "no-row":
    case "misfiled-row":
      return "Declare and apply an access entry for whoever needs the access, and remove the others' rows.";
    case "dead-entry":
    case "wrong-type":
      return "Declare an outdated or mistyped entry, and have an apply replace it.";
    case "no-policy":
    case "unfinished-entry":
    case "empty-entry":
      return "Declare an unfinished entry with its policies or groups, and apply.";
    case "whole-account":
      return "Give an account's roles and users their own entries, then remove it from mapAccounts.";
    case "unparsable":
      return `Repair aws-auth with ${EDIT_AWS_AUTH}.`;
  }
}

export function lockedOutName({ subject, gap, compute }: LockedOut): string {
  if (compute) return `the role ${subject} of ${describeCompute([compute])}`;
  if (gap.type === "whole-account") return `the account ${subject} in mapAccounts`;
  return gap.type === "unparsable" ? "a part of aws-auth" : subject;
}
