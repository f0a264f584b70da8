import { CANARY, wholeCanary } from "../doctor/canary-config.ts";
import { PODS_SERVICE } from "../iam/trust.ts";
import { entryWrites } from "../kinds/access-entry/permissions.ts";
import { addonUpdates, agentWrites } from "../kinds/addon/permissions.ts";
import { associationWrites } from "../kinds/association/permissions.ts";
import { modeWrites } from "../kinds/auth-mode/kind.ts";
import { WRITE_AWS_AUTH } from "../kinds/aws-auth/permissions.ts";
import { KINDS } from "../kinds/kinds.ts";
import {
  accessReads,
  commonReads,
  coreRule,
  EKS_SERVICE,
  type KindRights,
  passRoles,
  type PermissionsRun,
  type Rights,
  ROLE_HANDLER,
  SETTLE_STACK,
  UPDATE_STACK,
} from "../kinds/common/rights.ts";
import { allow, when } from "../kinds/common/statement.ts";
import { CLUSTER_TAG } from "../kinds/stack/live.ts";
import type { KindName } from "../model/address.ts";
import type { ClusterConfig } from "../model/config.ts";
import { failsOnUnmanaged } from "../model/fail-on.ts";
import type { CommandName } from "./commands.ts";

const WORKLOADS: KindName[] = ["oidc-provider", "role", "service-account", "pod-identity", "addon"];
const ACCESS: KindName[] = ["access-entry", "aws-auth", "auth-mode"];

/** All that one command needs: each kind's part, and what belongs to the command itself. */
export function needsOf(command: CommandName, run: PermissionsRun): Rights[] {
  const reading = (kinds: KindName[]): Rights[] => ofKinds({ ...run, kinds }, ["read"]);
  const nodeReads = when(repairsNodes(run.config), accessReads(run));
  switch (command) {
    case "plan":
      return [...ofKinds(run, ["read"]), ...nodeReads, ...driftReads(run)];
    case "apply":
      return [
        ...ofKinds(run, ["read", "apply"]),
        ...driftReads(run),
        ...nodeReads,
        ...when(repairsNodes(run.config), ...nodeRepairs(run)),
      ];
    case "delete":
      return [...ofKinds(run, ["read", "delete"]), ...nodeReads];
    case "migrate-pod-identity":
      return [...reading(WORKLOADS), ...podIdentityMigration(run)];
    case "migrate-access-entries":
      return [...reading(ACCESS), modeWrites(run), ...nodeRepairs(run)];
    case "export":
      return [...reading(Object.keys(KINDS) as KindName[]), identityProviderReads(run), LIST_CLUSTERS];
    case "audit":
      return [...reading([...WORKLOADS, ...ACCESS]), identityProviderReads(run)];
    case "explain":
    case "who-can":
      return reading([...WORKLOADS, ...ACCESS]);
    case "doctor":
      return [doctorReads(run)];
    case "canary":
      return canaryRuns(run);
  }
}

/** The caller is not known here, so any role or user may be simulated. */
function doctorReads({ arns }: PermissionsRun): Rights {
  const roles = arns.iam("role/*");
  return {
    caller: [
      ...allow("ReadCluster", ["eks:DescribeCluster"], [arns.cluster]),
      ...allow("ReadRoles", ["iam:GetRole"], [roles]),
      ...allow("SimulatePolicies", ["iam:SimulatePrincipalPolicy"], [roles, arns.iam("user/*")]),
    ],
  };
}

function canaryRuns(run: PermissionsRun): Rights[] {
  const config = wholeCanary({ config: run.config, hasEntries: true });
  return (["stack", "iam"] as const).flatMap((roles) =>
    ofKinds({ ...run, config, roles, owner: CANARY }, ["read", "apply", "delete"]),
  );
}

/** For `--all-clusters`. */
const LIST_CLUSTERS: Rights = { caller: allow("ReadAccount", ["eks:ListClusters"], ["*"]) };

function identityProviderReads({ arns }: PermissionsRun): Rights {
  const actions = ["eks:ListIdentityProviderConfigs", "eks:DescribeIdentityProviderConfig"];
  return { caller: allow("ReadCluster", actions, [arns.inCluster("identityproviderconfig")]) };
}

function ofKinds(run: PermissionsRun, parts: (keyof KindRights)[]): Rights[] {
  const kinds = Object.values(KINDS).map((kind) => kind.permissions(run));
  return [commonReads(run), ...parts.flatMap((part) => kinds.flatMap((rights) => rights[part]))];
}

/** A run that fails on what is unmanaged looks at both forms of each section. */
function driftReads(run: PermissionsRun): Rights[] {
  if (!failsOnUnmanaged(run.failOn)) return [];
  const {
    associations,
    accessEntries,
    serviceAccounts = associations && [],
    mappings = accessEntries && [],
  } = run.config;
  return ofKinds({ ...run, prune: false, config: { ...run.config, serviceAccounts, mappings } }, ["read"]);
}

/** Whether the roles of node groups and Fargate profiles may be given an entry or a row. */
function repairsNodes({ authenticationMode, managedNodeGroups, fargateProfiles }: ClusterConfig): boolean {
  return authenticationMode !== undefined || managedNodeGroups.length + fargateProfiles.length > 0;
}

function nodeRepairs(run: PermissionsRun): Rights[] {
  return [
    ...entryWrites(run),
    WRITE_AWS_AUTH,
    { caller: passRoles("PassNodeRoles", [run.arns.iam("role/*")], EKS_SERVICE) },
  ];
}

/** Which roles a migration touches is known only to the live cluster. */
function podIdentityMigration(run: PermissionsRun): Rights[] {
  const { arns } = run;
  const anyRole = [arns.iam("role/*")];
  const updateRole = ["iam:UpdateAssumeRolePolicy", ...ROLE_HANDLER.update];
  const own = {
    caller: [
      ...allow("UpdateRoleStacks", [...UPDATE_STACK, ...SETTLE_STACK], arns.roleStacks),
      ...allow("UpdateTrust", ["iam:UpdateAssumeRolePolicy"], anyRole),
      ...addonUpdates(run, [arns.inCluster("addon")]),
      ...passRoles("PassRolesToPods", anyRole, [EKS_SERVICE, PODS_SERVICE]),
    ],
    stacks: allow("UpdateStackRoles", updateRole, anyRole, { [`aws:ResourceTag/${CLUSTER_TAG}`]: arns.name }),
    rules: [coreRule(["list"], "nodes"), coreRule(["patch"], "serviceaccounts")],
  };
  return [own, associationWrites(run, true), agentWrites(run)];
}
