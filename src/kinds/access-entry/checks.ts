import type { EntryState } from "../../model/access.ts";
import { permissionSetOf, setPatternOf } from "../../model/permission-set.ts";
import type { Blocked } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { ssoRolesFact } from "../iam/live.ts";
import { accessPolicyArnsFact } from "./live.ts";

/** The roles that a role's permission set has now. */
export function permissionSetRoles(arn: string, snapshot: Snapshot): string[] {
  const permissionSet = permissionSetOf(arn);
  if (!permissionSet) return [];
  return attemptOr(() => snapshot.get(ssoRolesFact), []).filter(
    (role) => permissionSetOf(role) === permissionSet,
  );
}

export function missingPrincipal(arn: string, snapshot: Snapshot): Blocked {
  const successors = permissionSetRoles(arn, snapshot);
  const advice =
    successors.length > 0
      ? `That permission set's role is now ${successors.join(", ")}; name it in the file, or the set as ${setPatternOf(arn)}.`
      : "Create it, or correct its ARN in the file.";
  return { code: "missing-principal", message: `There is no ${arn} in IAM. ${advice}` };
}

/** An entry that is made without its policy would shadow a working aws-auth row, so this is checked first. */
export function unknownPolicy(
  live: EntryState | undefined,
  target: EntryState,
  snapshot: Snapshot,
): Blocked | undefined {
  const added = target.policies
    .map(({ policyArn }) => policyArn)
    .filter((arn) => !live?.policies.some(({ policyArn }) => policyArn === arn));
  const offered = added.length > 0 ? attemptOr(() => snapshot.get(accessPolicyArnsFact), added) : [];
  const unknown = added.filter((arn) => !offered.includes(arn));
  if (unknown.length === 0) return undefined;
  return {
    code: "missing-policy",
    message: `EKS has no access policy ${unknown.join(", ")}. \`aws eks list-access-policies\` shows those that it has.`,
  };
}

export const NO_ENTRY_API: Blocked = {
  code: "config-map-mode",
  message:
    "The cluster's authentication mode is CONFIG_MAP, which has no access entries. Set accessConfig.authenticationMode: API_AND_CONFIG_MAP.",
};
