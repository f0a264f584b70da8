import { PODS_SERVICE } from "../../iam/trust.ts";
import { addonRoles, AGENT, listedAgent } from "../../model/config-parts.ts";
import { associationRemoval, associationWrites } from "../association/permissions.ts";
import { derivedRoles, passedRoles, usesDefaultRoles } from "../role/permissions.ts";
import {
  coreRule,
  dealsWith,
  EKS_SERVICE,
  type KindRights,
  LIST_NODES,
  LIST_PODS,
  NO_RIGHTS,
  passRoles,
  type PermissionsRun,
  type Rights,
  workloadReads,
} from "../common/rights.ts";
import { allow, type Statement, when } from "../common/statement.ts";

export function addonPermissions(run: PermissionsRun): KindRights {
  const { config } = run;
  const inFile =
    usesDefaultRoles(config) || (config.addons ?? []).some((addon) => addon.irsaRole ?? addon.associations);
  const agent = listedAgent(config) !== undefined;
  if (!dealsWith(run, "addon", inFile || agent)) return NO_RIGHTS;
  const install = when(agent, agentWrites(run));
  if (!dealsWith(run, "addon", inFile)) {
    const versioned = listedAgent(config)?.version !== undefined;
    const versions = { caller: allow("ReadAccount", ["eks:DescribeAddonVersions"], ["*"]) };
    return { read: [workloadReads(run), ...when(versioned, versions)], apply: install, delete: [] };
  }

  const reads = {
    caller: allow("ReadAccount", ["eks:DescribeAddonConfiguration", "eks:DescribeAddonVersions"], ["*"]),
    rules: [coreRule(["get", "list"], "serviceaccounts")],
  };
  // An add-on's associations are written with its caller's rights.
  return {
    read: [workloadReads(run), reads, LIST_PODS, LIST_NODES],
    apply: [associationWrites(run, true), addonWrites(run), ...install],
    delete: [associationRemoval(run), addonWrites(run)],
  };
}

export function addonUpdates({ arns }: PermissionsRun, addons: string[]): Statement[] {
  return allow(
    "UpdateAddons",
    ["eks:UpdateAddon", "eks:DescribeUpdate"],
    [arns.cluster, ...addons, arns.inCluster("podidentityassociation")],
  );
}

function addonWrites(run: PermissionsRun): Rights {
  const { arns, config } = run;
  const addons = (config.addons ?? []).map(({ name }) => arns.inCluster("addon", name.toLowerCase()));
  const defaults = config.addons?.some((addon) => addon.useDefaultAssociations) ?? false;
  // An update names all of an add-on's roles, and this switch keeps those that somebody else chose.
  const roles = config.autoApplyAssociations
    ? [arns.iam("role/*")]
    : [...passedRoles(addonRoles(config), run), ...when(defaults, ...derivedRoles(run))];
  return {
    caller: [
      ...addonUpdates(run, addons),
      ...passRoles("PassRolesToAddons", roles, [EKS_SERVICE, PODS_SERVICE]),
    ],
  };
}

export function agentWrites({ arns }: PermissionsRun): Rights {
  const resources = [arns.cluster, arns.inCluster("addon", AGENT)];
  return { caller: allow("InstallAgent", ["eks:CreateAddon", "eks:TagResource"], resources) };
}
