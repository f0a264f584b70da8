import { STANDARD } from "../../model/access.ts";
import { underAnyPath } from "../shared/arns.ts";
import {
  accessReads,
  dealsWith,
  DELETE_STACK,
  type KindRights,
  manages,
  NO_RIGHTS,
  type PermissionsRun,
  type Rights,
  SETTLE_STACK,
} from "../shared/rights.ts";
import { allow } from "../shared/statement.ts";

export function entryPermissions(run: PermissionsRun): KindRights {
  const { accessEntries } = run.config;
  if (!dealsWith(run, "access-entry", manages(run, accessEntries))) return NO_RIGHTS;
  const nodeEntries = (accessEntries ?? []).filter(({ type = STANDARD }) => type !== STANDARD);
  const nodeRoles = nodeEntries.flatMap(({ principalArn }) => underAnyPath(principalArn));
  return {
    read: [accessReads(run)],
    apply: [...entryWrites(run), { caller: allow("PassDeclaredNodeRoles", ["iam:PassRole"], nodeRoles) }],
    delete: [entryRemoval(run)],
  };
}

export function entryWrites(run: PermissionsRun): Rights[] {
  const { arns } = run;
  const actions = [
    "eks:CreateAccessEntry",
    "eks:UpdateAccessEntry",
    "eks:AssociateAccessPolicy",
    "eks:DisassociateAccessPolicy",
    "eks:TagResource",
    "eks:UntagResource",
  ];
  return [
    { caller: allow("WriteEntries", actions, [arns.cluster, arns.inCluster("access-entry")]) },
    entryRemoval(run),
  ];
}

/** Also part of replacing one. An entry that eksctl made goes through its stack. */
function entryRemoval({ arns }: PermissionsRun): Rights {
  const entries = [arns.inCluster("access-entry")];
  return {
    caller: [
      ...allow("DeleteEntries", ["eks:DeleteAccessEntry"], entries),
      ...allow("DeleteEntryStacks", [...DELETE_STACK, ...SETTLE_STACK], [arns.entryStacks]),
    ],
    stacks: allow("DeleteEntries", ["eks:DeleteAccessEntry"], entries),
  };
}
