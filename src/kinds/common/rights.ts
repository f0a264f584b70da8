import type { KindName } from "../../model/address.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { type EarlierForm, MIGRATED_MARK, OWNER_MARK } from "../../model/ownership.ts";
import { ClusterArns } from "./arns.ts";
import { allow, type Statement, when } from "./statement.ts";

/** The flags of the run for which permissions are asked. */
export interface PermissionOptions {
  prune: boolean;
  failOn?: string[];
  owner: string;
  roles: "stack" | "iam";
  cfnRoleArn?: string;
}

export interface PermissionsRun extends PermissionOptions {
  config: ClusterConfig;
  arns: ClusterArns;
  /** For a command that works from the live cluster: the kinds that it deals with, whatever the file has. */
  kinds?: KindName[];
}

/** A policy rule, for one namespace or for the whole cluster. */
export interface RbacRule {
  namespace?: string;
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

export interface Rights {
  caller?: Statement[];
  /** What CloudFormation does in the stacks. */
  stacks?: Statement[];
  rules?: RbacRule[];
}

/** Every command needs `read`. Statements that share a `Sid` are merged, so kinds may overlap. */
export type KindRights = Record<"read" | "apply" | "delete", Rights[]>;

export const NO_RIGHTS: KindRights = { read: [], apply: [], delete: [] };

export function dealsWith({ kinds }: PermissionsRun, kind: KindName, inFile: boolean): boolean {
  return kinds ? kinds.includes(kind) : inFile;
}

/** An empty section counts when pruning, as it asks for all of its kind to go. */
export function manages({ prune }: PermissionsRun, section: unknown[] | undefined): boolean {
  return section !== undefined && (prune || section.length > 0);
}

/** A file that declares the earlier form of an object also updates and removes what a migration made of it. */
export function rightsOverMigrated(
  run: PermissionsRun,
  from: EarlierForm,
  removal: Statement[],
  update: Statement[] = [],
): KindRights {
  const earlier = from === "irsa" ? run.config.serviceAccounts : run.config.mappings;
  if (run.kinds || !manages(run, earlier)) return NO_RIGHTS;
  const marks = { [`aws:ResourceTag/${OWNER_MARK}`]: run.owner, [`aws:ResourceTag/${MIGRATED_MARK}`]: from };
  const limited = (statements: Statement[]): Rights => ({
    caller: statements.flatMap(({ Sid, Action, Resource }) =>
      allow(`${Sid}ThatWereMigrated`, Action, Resource, marks),
    ),
  });
  return {
    read: [],
    apply: [limited(update), ...when(run.prune, limited(removal))],
    delete: [limited(removal)],
  };
}

export function coreRule(verbs: string[], resource: string, resourceNames?: string[]): RbacRule {
  return { apiGroups: [""], resources: [resource], ...(resourceNames && { resourceNames }), verbs };
}

/** To say which running pods a change reaches. */
export const LIST_PODS: Rights = { rules: [coreRule(["list"], "pods")] };

/** To tell whether pod identity works where a workload that leaves IRSA runs. */
export const LIST_NODES: Rights = { rules: [coreRule(["list"], "nodes")] };

export function passRoles(sid: string, roles: string[], service: string | string[]): Statement[] {
  return allow(sid, ["iam:PassRole"], roles, { "iam:PassedToService": service });
}

export const EKS_SERVICE = "eks.amazonaws.com";

/** A stack that is stuck is rolled back before anything else, and a failure is explained from its events. */
export const SETTLE_STACK: string[] = [
  "cloudformation:ContinueUpdateRollback",
  "cloudformation:DescribeEvents",
  "cloudformation:DescribeStackEvents",
  "cloudformation:RollbackStack",
];

/** A stack's tags may be authorised apart from the call that sets them. */
export const UPDATE_STACK: string[] = [
  "cloudformation:TagResource",
  "cloudformation:UntagResource",
  "cloudformation:UpdateStack",
];

/** CloudFormation's handlers for a role ask for these, whatever has changed. */
export const ROLE_HANDLER: Record<"update" | "delete", string[]> = {
  update: ["iam:TagRole", "iam:UntagRole", "iam:UpdateRole", "iam:UpdateRoleDescription"],
  delete: ["iam:TagRole", "iam:UntagRole"],
};

export const DELETE_STACK: string[] = [
  "cloudformation:DeleteStack",
  "cloudformation:UpdateTerminationProtection",
];

/*
 * Reads are scoped by kind and not by name. A run follows live references to roles that the file does not
 * name, and a pull request's plan must be able to read what the pull request adds.
 */

/** Every run looks for associations, entries and stacks that carry its mark and have left the file. */
export function commonReads({ arns }: PermissionsRun): Rights {
  const actions = [
    "eks:DescribeCluster",
    "eks:ListPodIdentityAssociations",
    "eks:DescribePodIdentityAssociation",
    "eks:ListAccessEntries",
    "eks:DescribeAccessEntry",
  ];
  const resources = [arns.cluster, arns.inCluster("podidentityassociation"), arns.inCluster("access-entry")];
  return {
    caller: [
      ...allow("ReadCluster", actions, resources),
      ...allow("ReadAccount", ["cloudformation:DescribeStacks", "cloudformation:ListStacks"], ["*"]),
    ],
  };
}

function identityReads({ arns }: PermissionsRun): Statement[] {
  return [
    ...allow(
      "ReadCluster",
      ["eks:ListFargateProfiles", "eks:DescribeFargateProfile"],
      [arns.inCluster("fargateprofile")],
    ),
    ...allow("ReadAccount", ["iam:GetAccountAuthorizationDetails", "iam:ListRoles"], ["*"]),
    ...allow("ReadRoles", ["iam:GetRole"], [arns.iam("role/*")]),
  ];
}

export function providerReads({ arns }: PermissionsRun): Statement[] {
  return allow("ReadOidcProvider", ["iam:GetOpenIDConnectProvider"], [arns.oidcProviders]);
}

/** For any kind that gives a workload a role. */
export function workloadReads(run: PermissionsRun): Rights {
  return { caller: [...identityReads(run), ...addonReads(run), ...providerReads(run), ...policyReads(run)] };
}

export function addonReads({ arns }: PermissionsRun): Statement[] {
  return allow("ReadCluster", ["eks:ListAddons", "eks:DescribeAddon"], [arns.inCluster("addon")]);
}

/** What a role gives is judged by its policies' documents, also for a role that the file only names. */
function policyReads({ arns }: PermissionsRun): Statement[] {
  const onRoles = ["iam:GetRolePolicy", "iam:ListAttachedRolePolicies", "iam:ListRolePolicies"];
  return [
    ...allow("ReadRoles", onRoles, [arns.iam("role/*")]),
    ...allow("ReadPolicies", ["iam:GetPolicy", "iam:GetPolicyVersion"], arns.policies),
  ];
}

/** To tell what groups and usernames may do. */
const READ_RBAC: RbacRule = {
  apiGroups: ["rbac.authorization.k8s.io"],
  resources: ["clusterrolebindings", "clusterroles", "rolebindings", "roles"],
  verbs: ["list"],
};

/** To tell who needs an entry, and whether there are nodes beside Auto Mode's. */
export function nodeGroupReads({ arns }: PermissionsRun): Statement[] {
  return allow("ReadCluster", ["eks:ListNodegroups", "eks:DescribeNodegroup"], [arns.inCluster("nodegroup")]);
}

/** For any kind that lets a principal into the cluster. */
export function accessReads(run: PermissionsRun): Rights {
  return {
    caller: [
      ...identityReads(run),
      ...allow("ReadCluster", ["eks:ListAssociatedAccessPolicies"], [run.arns.inCluster("access-entry")]),
      ...nodeGroupReads(run),
      ...allow(
        "ReadCluster",
        ["eks:ListCapabilities", "eks:DescribeCapability"],
        [run.arns.inCluster("capability")],
      ),
      ...allow("ReadAccount", ["iam:ListUsers", "eks:ListAccessPolicies"], ["*"]),
      ...allow("ReadUsers", ["iam:GetUser"], [run.arns.iam("user/*")]),
    ],
    rules: [coreRule(["list"], "nodes"), onAwsAuth("get"), READ_RBAC],
  };
}

export function onAwsAuth(...verbs: string[]): RbacRule {
  return { namespace: "kube-system", ...coreRule(verbs, "configmaps", ["aws-auth"]) };
}
