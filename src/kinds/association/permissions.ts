import { PODS_SERVICE } from "../../iam/trust.ts";
import { passedRoles } from "../role/permissions.ts";
import {
  coreRule,
  dealsWith,
  type KindRights,
  LIST_NODES,
  LIST_PODS,
  manages,
  nodeGroupReads,
  passRoles,
  type PermissionsRun,
  rightsOverMigrated,
  type Rights,
  workloadReads,
} from "../common/rights.ts";
import { allow, when } from "../common/statement.ts";

export function associationPermissions(run: PermissionsRun): KindRights {
  const { associations, serviceAccounts } = run.config;
  if (!dealsWith(run, "pod-identity", manages(run, associations)))
    return rightsOverMigrated(run, "irsa", associationRemoval(run).caller ?? []);
  const readsAccounts =
    serviceAccounts !== undefined || (associations ?? []).some((item) => item.createServiceAccount);
  const roles = passedRoles(
    (associations ?? []).map(({ role }) => role),
    run,
  );
  return {
    // An association overrides the IRSA role of its ServiceAccount, which is a loss to show.
    read: [
      workloadReads(run),
      { caller: nodeGroupReads(run), rules: [coreRule(["get", "list"], "serviceaccounts")] },
      LIST_PODS,
      ...when(readsAccounts, LIST_NODES),
    ],
    apply: [associationWrites(run, run.prune), { caller: passRoles("PassRolesToPods", roles, PODS_SERVICE) }],
    delete: [associationRemoval(run)],
  };
}

export function associationWrites({ arns }: PermissionsRun, deletes: boolean): Rights {
  const actions = [
    "eks:CreatePodIdentityAssociation",
    "eks:UpdatePodIdentityAssociation",
    "eks:TagResource",
    ...when(deletes, "eks:DeletePodIdentityAssociation"),
  ];
  return {
    caller: allow("WriteAssociations", actions, [arns.cluster, arns.inCluster("podidentityassociation")]),
  };
}

export function associationRemoval({ arns }: PermissionsRun): Rights {
  const resources = [arns.inCluster("podidentityassociation")];
  return { caller: allow("DeleteAssociations", ["eks:DeletePodIdentityAssociation"], resources) };
}
