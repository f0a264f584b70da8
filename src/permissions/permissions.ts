import { ClusterArns, underAnyPath } from "../kinds/common/arns.ts";
import type { PermissionOptions, PermissionsRun, Rights } from "../kinds/common/rights.ts";
import { allow, mergedPolicy, when } from "../kinds/common/statement.ts";
import type { ClusterConfig } from "../model/config.ts";
import { stableJson } from "../model/json.ts";
import type { CommandName } from "./commands.ts";
import { needsOf } from "./needs.ts";
import { notesOn } from "./notes.ts";
import { rbacObjects } from "./rbac.ts";
import type { ByCommand, ClusterPermissions, Permissions } from "./types.ts";

const READ_OWN_ROLE: string[] = [
  "iam:GetRole",
  "iam:GetRolePolicy",
  "iam:ListAttachedRolePolicies",
  "iam:ListRolePolicies",
];

/** A stack acts with its caller's rights, unless it is given a role. */
function policiesOf(needs: Rights[], run: PermissionsRun): Omit<Permissions, "kubernetes"> {
  const caller = needs.flatMap((rights) => rights.caller ?? []);
  const stacks = needs.flatMap((rights) => rights.stacks ?? []);
  if (!run.cfnRoleArn || stacks.length === 0) return { iam: mergedPolicy([...caller, ...stacks]) };
  const pass = allow("PassCloudFormationRole", ["iam:PassRole"], underAnyPath(run.cfnRoleArn), {
    "iam:PassedToService": "cloudformation.amazonaws.com",
  });
  const writesTo = (service: string): boolean => stacks.some(({ Action }) => Action[0]?.startsWith(service));
  const entryReads = when(writesTo("eks:"), "eks:DescribeAccessEntry", "eks:ListAssociatedAccessPolicies");
  return {
    iam: mergedPolicy([...caller, ...pass]),
    cloudFormationRole: mergedPolicy([
      ...allow("ReadRoles", when(writesTo("iam:"), ...READ_OWN_ROLE), [run.arns.iam("role/*")]),
      ...allow("ReadEntries", entryReads, [run.arns.inCluster("access-entry")]),
      ...stacks,
    ]),
  };
}

export function permissionsOf(
  config: ClusterConfig,
  command: CommandName,
  options: PermissionOptions,
): Permissions {
  const run = {
    ...options,
    config,
    arns: new ClusterArns(config),
    prune: options.prune && (command === "plan" || command === "apply"),
  };
  const needs = needsOf(command, run);
  const rules = new Map(needs.flatMap(({ rules = [] }) => rules.map((rule) => [stableJson(rule), rule])));
  const group = ["idrecon", ...when(run.owner !== "default", run.owner), command].join("-");
  const kubernetes = rbacObjects(group, [...rules.values()]);
  return { ...policiesOf(needs, run), ...(kubernetes.length > 0 && { kubernetesGroup: group }), kubernetes };
}

export function clusterPermissions(
  config: ClusterConfig,
  commands: CommandName[],
  options: PermissionOptions,
): ClusterPermissions {
  const run = { ...options, config, arns: new ClusterArns(config) };
  const byCommand: ByCommand = Object.fromEntries(
    commands.map((command) => [command, permissionsOf(config, command, options)]),
  );
  return { name: config.name, region: config.region, ...byCommand, notes: notesOn(byCommand, run) };
}
