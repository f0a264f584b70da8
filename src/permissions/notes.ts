import type { PermissionsRun } from "../kinds/common/rights.ts";
import { when } from "../kinds/common/statement.ts";
import { emrNamespaces } from "../model/config-parts.ts";
import { MANAGED_POLICY_LIMIT } from "./managed-policies.ts";
import type { ByCommand } from "./types.ts";

/** What the policies cannot say for themselves. */
export function notesOn(byCommand: ByCommand, { arns, config }: PermissionsRun): string[] {
  const all = Object.entries(byCommand);
  const documents = all.flatMap(([, { iam, cloudFormationRole }]) => [iam, cloudFormationRole ?? iam]);
  const editsTrust = documents.some(({ Statement }) =>
    Statement.some(({ Action }) => Action.includes("iam:UpdateAssumeRolePolicy")),
  );
  const tooLong = all.filter(([, { iam }]) => JSON.stringify(iam).length > MANAGED_POLICY_LIMIT);
  const emr = byCommand.apply ? emrNamespaces(config) : [];
  return [
    ...when(
      arns.account === "*",
      "The account is written as *. Give --expect-account, or the annotation idrecon/account, to name it.",
    ),
    ...when(
      config.assumeRoleArn !== undefined,
      `These permissions are for ${config.assumeRoleArn}. Whoever runs idrecon needs only sts:AssumeRole on it.`,
    ),
    ...when(
      editsTrust,
      "Whoever may write a role's trust and policies can gain any permission. Guard these credentials as an administrator's.",
    ),
    ...when(
      all.some(([, { cloudFormationRole }]) => cloudFormationRole !== undefined),
      "A role that was changed outside its stack is repaired by IAM calls. To allow that, give the caller CloudFormation's policy too.",
    ),
    ...when(
      emr.length > 0,
      `Create the namespaces of the Roles before you apply the RBAC: ${emr.join(", ")}.`,
    ),
    ...tooLong.map(
      ([command]) =>
        `The policy for ${command} is longer than a managed policy's ${MANAGED_POLICY_LIMIT} characters. Attach it inline, which allows 10,240, or use the account's policies, which are split to fit.`,
    ),
  ];
}
