import { workloadRoles } from "../model/config-parts.ts";
import type { ClusterConfig } from "../model/config.ts";
import { OWNER_MARK } from "../model/ownership.ts";
import { CLUSTER_TAG } from "../kinds/stack/live.ts";
import type { ClusterArns } from "./arns.ts";
import type { RunOptions } from "./footprint.ts";
import { allow, type Condition, type Statement, when } from "./statement.ts";

export interface Run extends RunOptions {
  config: ClusterConfig;
  arns: ClusterArns;
}

/** The caller's statements, and those of what CloudFormation does in its stacks. */
export interface Writes {
  caller: Statement[];
  stacks: Statement[];
}

const REMOVE_ROLE = ["iam:DeleteRole", "iam:DeleteRolePolicy", "iam:DetachRolePolicy"];

/** A rollback puts back what an update removed and removes what it added, whatever the file holds now. */
const CHANGE_ROLE = [
  ...REMOVE_ROLE,
  "iam:AttachRolePolicy",
  "iam:DeleteRolePermissionsBoundary",
  "iam:PutRolePermissionsBoundary",
  "iam:PutRolePolicy",
  "iam:TagRole",
  "iam:UntagRole",
  "iam:UpdateAssumeRolePolicy",
];

export const READ_OWN_ROLE: string[] = [
  "iam:GetRole",
  "iam:GetRolePolicy",
  "iam:ListAttachedRolePolicies",
  "iam:ListRolePolicies",
];

/** A stack that is stuck is rolled back before anything else, and a failure is explained from its events. */
export const SETTLE_STACK: string[] = [
  "cloudformation:ContinueUpdateRollback",
  "cloudformation:DescribeEvents",
  "cloudformation:DescribeStackEvents",
  "cloudformation:RollbackStack",
];

export const DELETE_STACK: string[] = [
  "cloudformation:DeleteStack",
  "cloudformation:UpdateTerminationProtection",
];

/** The roles whose names are derived. */
export function derivedRoles({ arns, roles }: Run): string[] {
  return [...arns.rolesOfStacks, ...when(roles === "iam", arns.directRoles)];
}

/** Making, changing and removing roles. With `removeOnly`, just the last. */
export function roleWrites(run: Run, removeOnly: boolean): Writes {
  const { arns, config, owner } = run;
  const change = removeOnly ? REMOVE_ROLE : CHANGE_ROLE;
  const named = arns.namedRoles(workloadRoles(config));
  const direct = run.roles === "iam";
  // A role may have a name that the file no longer gives, so ours are also known by their tags.
  const onRoles = (form: string, actions: string[], derived: string[], cluster: Condition): Statement[] => [
    ...allow(
      `Write${form}Roles`,
      [...actions, ...when(!removeOnly, "iam:CreateRole")],
      [...derived, ...named],
    ),
    ...allow(`WriteMarked${form}Roles`, actions, [arns.iam("role/*")], {
      [`aws:ResourceTag/${OWNER_MARK}`]: owner,
      ...cluster,
    }),
  ];
  const stackActions = [
    ...SETTLE_STACK,
    ...DELETE_STACK,
    ...when(!removeOnly, "cloudformation:UpdateStack"),
    ...when(!removeOnly && !direct, "cloudformation:CreateStack"),
  ];
  const directTag = { "aws:ResourceTag/idrecon/cluster": `${arns.region}/${arns.name}` };
  return {
    caller: [
      ...allow("WriteRoleStacks", stackActions, arns.roleStacks),
      ...(direct ? onRoles("Direct", change, [arns.directRoles], directTag) : []),
    ],
    stacks: onRoles("Stack", change, arns.rolesOfStacks, { [`aws:ResourceTag/${CLUSTER_TAG}`]: arns.name }),
  };
}
