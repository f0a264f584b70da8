import { STANDARD } from "../model/access.ts";
import { addonRoles, AGENT } from "../model/config-parts.ts";
import type { RoleChoice } from "../model/config.ts";
import { CLUSTER_TAG } from "../kinds/stack/live.ts";
import { underAnyPath } from "./arns.ts";
import type { Footprint } from "./footprint.ts";
import {
  DELETE_STACK,
  derivedRoles,
  type Run,
  roleWrites,
  SETTLE_STACK,
  type Writes,
} from "./role-writes.ts";
import { allow, type Statement, when } from "./statement.ts";

const PODS = "pods.eks.amazonaws.com";
const EKS = "eks.amazonaws.com";

const UPDATE_ADDON = ["eks:UpdateAddon", "eks:DescribeUpdate"];

/** An add-on's associations are written with its caller's rights. */
const WRITE_ASSOCIATION = [
  "eks:CreatePodIdentityAssociation",
  "eks:UpdatePodIdentityAssociation",
  "eks:TagResource",
];
const DELETE_ASSOCIATION = "eks:DeletePodIdentityAssociation";

export function applyWrites(footprint: Footprint, run: Run): Writes {
  const { arns, config } = run;
  const associations = (config.associations ?? []).map(({ role }) => role);
  const nodeEntries = (config.accessEntries ?? []).filter(({ type = STANDARD }) => type !== STANDARD);
  const nodeRoles = nodeEntries.flatMap(({ principalArn }) => underAnyPath(principalArn));
  return joined(
    ...when(footprint.roles, roleWrites(run, false)),
    ...when(footprint.entries || footprint.nodes, entryWrites(run), entryRemoval(run)),
    byCaller(
      ...when(footprint.provider, ...providerWrites(run)),
      ...associationWrites(footprint, run, footprint.addons || (run.prune && footprint.associations)),
      ...passRoles("PassRolesToPods", passed(associations, run), PODS),
      ...when(footprint.addons, ...addonWrites(run)),
      ...when(footprint.agent, ...agentWrites(run)),
      ...when(footprint.mode, ...modeWrites(run)),
      ...allow("PassDeclaredNodeRoles", ["iam:PassRole"], nodeRoles),
      ...when(footprint.nodes, ...passRoles("PassNodeRoles", [arns.iam("role/*")], EKS)),
    ),
  );
}

export function deleteWrites(footprint: Footprint, run: Run): Writes {
  const associations = when(footprint.associations || footprint.addons, DELETE_ASSOCIATION);
  return joined(
    ...when(footprint.roles, roleWrites(run, true)),
    ...when(footprint.entries, entryRemoval(run)),
    byCaller(
      ...allow("DeleteAssociations", associations, [run.arns.inCluster("podidentityassociation")]),
      ...when(footprint.addons, ...addonWrites(run)),
    ),
  );
}

/** Which roles a migration touches is known only to the live cluster. */
export function podIdentityMigrationWrites(footprint: Footprint, run: Run): Writes {
  const { arns } = run;
  const anyRole = [arns.iam("role/*")];
  const updateRole = ["iam:UpdateAssumeRolePolicy", "iam:TagRole", "iam:UntagRole"];
  return {
    caller: [
      ...allow("UpdateRoleStacks", ["cloudformation:UpdateStack", ...SETTLE_STACK], arns.roleStacks),
      ...allow("UpdateTrust", ["iam:UpdateAssumeRolePolicy"], anyRole),
      ...associationWrites(footprint, run, false),
      ...allow("UpdateAddons", UPDATE_ADDON, addonResources(run, [arns.inCluster("addon")])),
      ...agentWrites(run),
      ...passRoles("PassRolesToPods", anyRole, [EKS, PODS]),
    ],
    stacks: allow("UpdateStackRoles", updateRole, anyRole, {
      [`aws:ResourceTag/${CLUSTER_TAG}`]: arns.name,
    }),
  };
}

export function entriesMigrationWrites(run: Run): Writes {
  return joined(
    entryWrites(run),
    entryRemoval(run),
    byCaller(...modeWrites(run), ...passRoles("PassNodeRoles", [run.arns.iam("role/*")], EKS)),
  );
}

function joined(...parts: Writes[]): Writes {
  return { caller: parts.flatMap(({ caller }) => caller), stacks: parts.flatMap(({ stacks }) => stacks) };
}

function byCaller(...caller: Statement[]): Writes {
  return { caller, stacks: [] };
}

function passRoles(sid: string, roles: string[], service: string | string[]): Statement[] {
  return allow(sid, ["iam:PassRole"], roles, { "iam:PassedToService": service });
}

function passed(choices: RoleChoice[], run: Run): string[] {
  return [
    ...choices.flatMap((choice) => ("arn" in choice ? [choice.arn] : derivedRoles(run))),
    ...run.arns.namedRoles(choices).flatMap(underAnyPath),
  ];
}

function providerWrites({ arns }: Run): Statement[] {
  const actions = [
    "iam:CreateOpenIDConnectProvider",
    "iam:AddClientIDToOpenIDConnectProvider",
    "iam:TagOpenIDConnectProvider",
  ];
  return allow("WriteOidcProvider", actions, [arns.oidcProviders]);
}

function associationWrites(footprint: Footprint, { arns }: Run, deletes: boolean): Statement[] {
  if (!footprint.associations && !footprint.addons) return [];
  const actions = [...WRITE_ASSOCIATION, ...when(deletes, DELETE_ASSOCIATION)];
  return allow("WriteAssociations", actions, [arns.cluster, arns.inCluster("podidentityassociation")]);
}

function addonResources({ arns }: Run, addons: string[]): string[] {
  return [...addons, arns.inCluster("podidentityassociation")];
}

function addonWrites(run: Run): Statement[] {
  const { arns, config } = run;
  const addons = (config.addons ?? []).map(({ name }) => arns.inCluster("addon", name.toLowerCase()));
  const defaults = config.addons?.some((addon) => addon.useDefaultAssociations) ?? false;
  // An update names all of an add-on's roles, and this switch keeps those that somebody else chose.
  const roles = config.autoApplyAssociations
    ? [arns.iam("role/*")]
    : [...passed(addonRoles(config), run), ...when(defaults, ...derivedRoles(run))];
  return [
    ...allow("UpdateAddons", UPDATE_ADDON, addonResources(run, addons)),
    ...passRoles("PassRolesToAddons", roles, [EKS, PODS]),
  ];
}

function agentWrites({ arns }: Run): Statement[] {
  const resources = [arns.cluster, arns.inCluster("addon", AGENT)];
  return allow("InstallAgent", ["eks:CreateAddon", "eks:TagResource"], resources);
}

function modeWrites({ arns }: Run): Statement[] {
  return allow("SetAuthenticationMode", ["eks:UpdateClusterConfig", "eks:DescribeUpdate"], [arns.cluster]);
}

function entryWrites({ arns }: Run): Writes {
  const actions = [
    "eks:CreateAccessEntry",
    "eks:UpdateAccessEntry",
    "eks:AssociateAccessPolicy",
    "eks:DisassociateAccessPolicy",
    "eks:TagResource",
    "eks:UntagResource",
  ];
  return byCaller(...allow("WriteEntries", actions, [arns.cluster, arns.inCluster("access-entry")]));
}

/** Also part of replacing one. An entry that eksctl made goes through its stack. */
function entryRemoval({ arns }: Run): Writes {
  const entries = [arns.inCluster("access-entry")];
  return {
    caller: [
      ...allow("DeleteEntries", ["eks:DeleteAccessEntry"], entries),
      ...allow("DeleteEntryStacks", [...DELETE_STACK, ...SETTLE_STACK], [arns.entryStacks]),
    ],
    stacks: allow("DeleteEntries", ["eks:DeleteAccessEntry"], entries),
  };
}
