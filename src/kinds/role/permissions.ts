import { workloadRoles } from "../../model/config-parts.ts";
import type { ClusterConfig, RoleChoice } from "../../model/config.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { ClusterArns, underAnyPath } from "../common/arns.ts";
import {
  dealsWith,
  DELETE_STACK,
  type KindRights,
  LIST_PODS,
  NO_RIGHTS,
  onAwsAuth,
  type PermissionsRun,
  type Rights,
  ROLE_HANDLER,
  SETTLE_STACK,
  UPDATE_STACK,
  workloadReads,
} from "../common/rights.ts";
import { allow, type Condition, type Statement, when } from "../common/statement.ts";
import { CLUSTER_TAG } from "../stack/live.ts";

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

export function rolePermissions(run: PermissionsRun): KindRights {
  const { config, arns, prune } = run;
  const inFile =
    usesDefaultRoles(config) ||
    workloadRoles(config).some((choice) => "make" in choice) ||
    (prune && Boolean(config.serviceAccounts ?? config.associations ?? config.addons));
  if (!dealsWith(run, "role", inFile)) return NO_RIGHTS;
  const reads = [
    ...allow("ReadAccount", ["cloudformation:DescribeStackResources"], ["*"]),
    ...allow("ReadStacks", ["cloudformation:GetTemplate", "cloudformation:ListChangeSets"], arns.roleStacks),
    ...allow("ReadRoles", ["iam:ListInstanceProfilesForRole"], [arns.iam("role/*")]),
  ];
  const mayRename = arns.namedRoles(workloadRoles(config)).length > 0;
  return {
    read: [
      workloadReads(run),
      { caller: reads },
      LIST_PODS,
      ...when(prune || mayRename, neighbourReads(run)),
      ...when(prune, READ_ROWS),
      sharingReads(run),
    ],
    apply: [roleWrites(run, false), sharingWrites(run)],
    delete: [roleWrites(run, true), neighbourReads(run), READ_ROWS, sharingWrites(run)],
  };
}

function sharingReads({ config }: PermissionsRun): Rights {
  if (!config.sharesRolesWith) return {};
  const { roleStacks } = new ClusterArns({ ...config, name: config.sharesRolesWith });
  return {
    caller: [
      ...allow("ReadAccount", ["iam:GetAccountSummary"], ["*"]),
      ...allow("ReadStacks", ["cloudformation:DescribeStacks", "cloudformation:GetTemplate"], roleStacks),
    ],
  };
}

/** Joining, leaving and passing on a role are calls of the caller's own, and a role that is passed on has no stack. */
function sharingWrites({ config, arns }: PermissionsRun): Rights {
  if (!config.sharesRolesWith) return {};
  const roles = [...arns.namedRoles(workloadRoles(config)), ...arns.rolesOfStacks, arns.directRoles];
  return {
    caller: [
      ...allow("WriteRoleStacks", UPDATE_STACK, arns.roleStacks),
      ...allow("WriteSharedRoles", CHANGE_ROLE, roles),
    ],
  };
}

/* Before a role goes, its users are looked for in aws-auth and on the region's other clusters. */

const READ_ROWS: Rights = { rules: [onAwsAuth("get")] };

function neighbourReads({ arns }: PermissionsRun): Rights {
  const actions = [
    "eks:DescribeCluster",
    "eks:ListAccessEntries",
    "eks:ListPodIdentityAssociations",
    "eks:DescribePodIdentityAssociation",
  ];
  return {
    caller: [
      ...allow("ReadAccount", ["eks:ListClusters"], ["*"]),
      ...allow("ReadOtherClusters", actions, arns.anyClusterAndAssociation),
    ],
  };
}

export function usesDefaultRoles({ addons = [], autoApplyAssociations }: ClusterConfig): boolean {
  return addons.some((addon) => autoApplyAssociations || addon.useDefaultAssociations);
}

/** The roles whose names are derived. */
export function derivedRoles({ arns, roles }: PermissionsRun): string[] {
  return [...arns.rolesOfStacks, ...when(roles === "iam", arns.directRoles)];
}

export function passedRoles(choices: RoleChoice[], run: PermissionsRun): string[] {
  return [
    ...choices.flatMap((choice) => ("arn" in choice ? underAnyPath(choice.arn) : derivedRoles(run))),
    ...run.arns.namedRoles(choices).flatMap(underAnyPath),
  ];
}

/** Making, changing and removing roles. With `removeOnly`, just the last. */
function roleWrites(run: PermissionsRun, removeOnly: boolean): Rights {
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
    ...when(!removeOnly, ...UPDATE_STACK),
    ...when(!removeOnly && !direct, "cloudformation:CreateStack"),
  ];
  const ofStacks = [...change, ...ROLE_HANDLER[removeOnly ? "delete" : "update"]];
  const directTag = { "aws:ResourceTag/idrecon/cluster": `${arns.region}/${arns.name}` };
  return {
    caller: [
      ...allow("WriteRoleStacks", stackActions, arns.roleStacks),
      ...(direct ? onRoles("Direct", change, [arns.directRoles], directTag) : []),
    ],
    stacks: onRoles("Stack", ofStacks, arns.rolesOfStacks, { [`aws:ResourceTag/${CLUSTER_TAG}`]: arns.name }),
  };
}
