import { STANDARD } from "../../model/access.ts";
import { underAnyPath } from "../common/arns.ts";
import {
  accessReads,
  dealsWith,
  DELETE_STACK,
  type KindRights,
  manages,
  type PermissionsRun,
  rightsOverMigrated,
  type Rights,
  SETTLE_STACK,
} from "../common/rights.ts";
import { allow, type Statement } from "../common/statement.ts";

const UPDATE_ENTRY = ["eks:UpdateAccessEntry", "eks:AssociateAccessPolicy", "eks:DisassociateAccessPolicy"];

export function entryPermissions(run: PermissionsRun): KindRights {
  const { accessEntries } = run.config;
  if (!dealsWith(run, "access-entry", manages(run, accessEntries)))
    return rightsOverMigrated(run, "aws-auth", entryDeletion(run), entryUpdate(run));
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
  const actions = ["eks:CreateAccessEntry", ...UPDATE_ENTRY, "eks:TagResource", "eks:UntagResource"];
  return [
    { caller: allow("WriteEntries", actions, [arns.cluster, arns.inCluster("access-entry")]) },
    entryRemoval(run),
  ];
}

/** Also part of replacing one. An entry that eksctl made goes through its stack. */
function entryRemoval(run: PermissionsRun): Rights {
  const ofStacks = allow("DeleteEntryStacks", [...DELETE_STACK, ...SETTLE_STACK], [run.arns.entryStacks]);
  return { caller: [...entryDeletion(run), ...ofStacks], stacks: entryDeletion(run) };
}

function entryUpdate({ arns }: PermissionsRun): Statement[] {
  return allow("UpdateEntries", UPDATE_ENTRY, [arns.inCluster("access-entry")]);
}

function entryDeletion({ arns }: PermissionsRun): Statement[] {
  return allow("DeleteEntries", ["eks:DeleteAccessEntry"], [arns.inCluster("access-entry")]);
}
