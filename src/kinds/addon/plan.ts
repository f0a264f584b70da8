import { earlierIpv6CniPolicies, ipv6CniPolicy } from "../../iam/ipv6-cni.ts";
import { addressOf, workloadKey, type WorkloadKey } from "../../model/address.ts";
import { principalKey, samePrincipal } from "../../model/arn.ts";
import { hasIdentity } from "../../model/config-items.ts";
import type { AddonConfig, RoleChoice, RoleConfig } from "../../model/config.ts";
import { type Decision, refused, unchanged, unreadable } from "../../model/goal.ts";
import { type JsonObject, sortedSet, stableJson } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { attempt, attemptOptional, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { currentArn } from "../role/resolve.ts";
import { roleSource, type SourceContext } from "../role/sources.ts";
import type { RoleSource } from "../role/spec.ts";
import { accountName, type AddonSpec } from "./diff.ts";
import {
  addonFact,
  addonNamespace,
  addonNeedsIamFact,
  knownIrsaAccounts,
  listedAccounts,
  type LiveAddon,
  notInstalled,
  type SupportedAccount,
  supportedAccounts,
} from "./live.ts";

type Association = { key: WorkloadKey; role: RoleSource };

export interface AddonPlan {
  spec: AddonSpec;
  live?: LiveAddon;
  /** Set if there is nothing to compare: the add-on is left as it is, or is blocked along with its roles. */
  verdict?: Decision;
  /** Associations that the file does not declare, and that stay. */
  kept: Association[];
  /** The ServiceAccounts that get the IRSA role that the file gives it, as far as they are known. */
  irsaUsers?: WorkloadKey[];
  findings?: Finding[];
}

export function addonPlan(addon: AddonConfig, context: SourceContext, snapshot: Snapshot): AddonPlan {
  const name = addon.name.toLowerCase();
  if (!hasIdentity(addon) && !context.config.autoApplyAssociations) {
    return { spec: { name }, kept: [], verdict: unchanged("has no identity settings") };
  }
  const plan = attempt(() => planFromLive(addon, context, snapshot));
  if (!(plan instanceof Unreadable)) return plan;
  return { spec: statedSpec(addon, context, []), kept: [], verdict: unreadable(plan.message) };
}

function planFromLive(addon: AddonConfig, context: SourceContext, snapshot: Snapshot): AddonPlan {
  const live = snapshot.get(addonFact, addon.name.toLowerCase());
  const irsaUsers = addon.irsaRole ? knownIrsaAccounts(addon.name.toLowerCase(), live, snapshot) : [];
  const spec = statedSpec(addon, context, irsaUsers, live);
  const plan: AddonPlan = { spec, live, kept: [], irsaUsers };
  if (!live) {
    const needed = spec.irsaRole ?? (spec.associations?.length || addon.useDefaultAssociations);
    const verdict = needed
      ? refused("update", "missing-addon", notInstalled(spec.name))
      : unchanged("is not installed");
    return { ...plan, verdict };
  }
  if (spec.associations?.length) {
    return { ...plan, verdict: unsupported(spec.associations, live, snapshot) };
  }
  if (spec.irsaRole) return { ...plan, ...unneededRole(spec.irsaRole, live, snapshot) };
  if (!(addon.useDefaultAssociations || context.config.autoApplyAssociations)) return plan;

  const supported = supportedAccounts(live, snapshot);
  if (supported.length === 0) return { ...plan, verdict: withoutSupport(addon, live, snapshot) };
  const wanted = supported.map((account) => {
    const key = workloadKey(addonNamespace(live.name, live), account.name);
    const { make, earlierPolicies } = defaultRole(live, account, snapshot);
    return { key, choice: { make }, earlierPolicies };
  });
  const defaults = associationsOf(addon, wanted, live, context);
  // autoApplyPodIdentityAssociations covers all add-ons, so it leaves a role that somebody chose for this one.
  const kept = addon.useDefaultAssociations ? [] : chosenElsewhere(live, defaults, snapshot);
  const keptNames = kept.map(({ key }) => accountName(key));
  const associations = defaults.filter(({ key }) => !keptNames.includes(accountName(key)));
  return { spec: { ...spec, associations }, live, kept };
}

function statedSpec(
  addon: AddonConfig,
  context: SourceContext,
  users: WorkloadKey[],
  live?: LiveAddon,
): AddonSpec {
  const providerPlanned = context.config.withOidc;
  const stated = addon.associations?.map((item) => ({
    key: workloadKey(item.namespace, item.name),
    choice: item.role,
  }));
  return {
    name: addon.name.toLowerCase(),
    providerPlanned,
    irsaRole:
      addon.irsaRole &&
      roleSource(addon.irsaRole, context, {
        purpose: "addon-irsa",
        key: "",
        addon: addon.name,
        users,
        tags: {},
        providerPlanned,
        dropsAssociations: stated !== undefined,
      }),
    associations: stated && associationsOf(addon, stated, live, context),
  };
}

function associationsOf(
  addon: AddonConfig,
  wanted: { key: WorkloadKey; choice: RoleChoice; earlierPolicies?: JsonObject[] }[],
  live: LiveAddon | undefined,
  context: SourceContext,
): Association[] {
  const heirs = accountsThatMayInherit(
    wanted.flatMap(({ key, choice }) => ("make" in choice ? { key, role: choice.make } : [])),
    live,
  );
  return wanted.map(({ key, choice, earlierPolicies }) => ({
    key,
    role: roleSource(choice, context, {
      purpose: "addon-pod-identity",
      key,
      addon: addon.name,
      users: [key],
      tags: {},
      mayInherit: heirs.includes(key),
      earlierPolicies,
    }),
  }));
}

/**
 * The ServiceAccounts whose new role may be the add-on's former IRSA role. A migration gives that one role to all
 * of them, but only the first can keep it, with those that ask for the same policies.
 */
function accountsThatMayInherit(
  entries: { key: WorkloadKey; role: RoleConfig }[],
  live: LiveAddon | undefined,
): WorkloadKey[] {
  if (!live) return [];
  const liveRoles = new Map(
    live.associations.map(({ key, roleArn }) => [accountName(key), principalKey(roleArn)]),
  );
  const firstPolicies = new Map<string | undefined, string>();
  return entries.flatMap(({ key, role }) => {
    const liveRole = liveRoles.get(accountName(key));
    if (liveRole === undefined && liveRoles.size > 0) return [];
    const policies = stableJson({ ...role, policyArns: sortedSet(role.policyArns) });
    if (!firstPolicies.has(liveRole)) firstPolicies.set(liveRole, policies);
    return firstPolicies.get(liveRole) === policies ? key : [];
  });
}

function defaultRole(
  live: LiveAddon,
  account: SupportedAccount,
  snapshot: Snapshot,
): { make: RoleConfig; earlierPolicies?: JsonObject[] } {
  const { ipv6, partition } = snapshot.get(clusterFact);
  if (!ipv6 || live.name !== "vpc-cni")
    return { make: { policyArns: account.recommendedPolicies, wellKnown: [] } };
  return {
    make: { policyArns: [], policy: ipv6CniPolicy(partition), wellKnown: [] },
    earlierPolicies: earlierIpv6CniPolicies(partition),
  };
}

function chosenElsewhere(live: LiveAddon, defaults: Association[], snapshot: Snapshot): Association[] {
  const hasDefaultRole = (key: WorkloadKey, roleArn: string): boolean =>
    defaults.some(
      ({ key: other, role }) =>
        accountName(other) === accountName(key) &&
        "spec" in role &&
        samePrincipal(currentArn(role.spec, snapshot), roleArn),
    );
  return live.associations
    .filter(({ key, roleArn }) => !hasDefaultRole(key, roleArn))
    .map(({ key, roleArn }) => ({ key, role: { arn: roleArn } }));
}

function noSupport({ name, version }: LiveAddon): string {
  return `Version ${version} of the add-on ${name} does not support pod identity.`;
}

function unsupported(associations: Association[], live: LiveAddon, snapshot: Snapshot): Decision | undefined {
  const names = supportedAccounts(live, snapshot).map((account) => account.name);
  const unknown = associations.map(({ key }) => accountName(key)).filter((name) => !names.includes(name));
  if (unknown.length === 0) return undefined;
  const message =
    names.length === 0
      ? `${noSupport(live)} Upgrade it, or give it an IRSA role.`
      : `The add-on ${live.name} has no ServiceAccount ${unknown.join(", ")} for pod identity. It has ${names.join(", ")}.`;
  return refused("update", "addon-unsupported", message);
}

function withoutSupport(addon: AddonConfig, live: LiveAddon, snapshot: Snapshot): Decision {
  if (!addon.useDefaultAssociations) return unchanged("has no use for pod identity");
  if (snapshot.get(addonNeedsIamFact, `${live.name} ${live.version}`)) {
    return refused("update", "addon-unsupported", `${noSupport(live)} Upgrade it, or give it an IRSA role.`);
  }
  return needsNoIam(live, "useDefaultPodIdentityAssociations has no effect");
}

/** As in eksctl, an add-on that needs no IAM permissions gets no role. One that it has already stays in step. */
function unneededRole(role: RoleSource, live: LiveAddon, snapshot: Snapshot): Partial<AddonPlan> {
  if (listedAccounts(live.name).length > 0) return {};
  const isNew =
    "spec" in role ? !currentArn(role.spec, snapshot) : !samePrincipal(role.arn, live.irsaRoleArn);
  if (!isNew) return {};
  const needsIam = attemptOptional(() => snapshot.get(addonNeedsIamFact, `${live.name} ${live.version}`));
  if (!(needsIam instanceof Unreadable))
    return needsIam ? {} : { verdict: needsNoIam(live, "it is not given the role that the file states") };
  const finding: Finding = {
    code: "not-checked",
    severity: "info",
    address: addressOf("addon", live.name),
    message: `Whether the add-on needs a role at all was not checked. ${needsIam.message}`,
    fix: "Allow eks:DescribeAddonVersions.",
  };
  return { findings: [finding] };
}

function needsNoIam(live: LiveAddon, consequence: string): Decision {
  return unchanged("needs no IAM permissions", [
    {
      code: "ignored-field",
      severity: "warning",
      address: addressOf("addon", live.name),
      message: `The add-on needs no IAM permissions, so ${consequence}.`,
      fix: "Remove the field.",
    },
  ]);
}
