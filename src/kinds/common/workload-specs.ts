import { addressOf, workloadKey, type WorkloadKey } from "../../model/address.ts";
import { AGENT } from "../../model/config-parts.ts";
import type {
  AssociationConfig,
  ClusterConfig,
  RoleChoice,
  ServiceAccountConfig,
} from "../../model/config.ts";
import type { ReconcileOptions } from "../../model/goal.ts";
import { optionsAt, OWNER_MARK, ownerMark } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { accountName } from "../addon/diff.ts";
import { addonPlan, type AddonPlan } from "../addon/plan.ts";
import type { AssociationSpec } from "../association/diff.ts";
import { associationFact } from "../association/live.ts";
import { clusterFact } from "../cluster/live.ts";
import { findPredecessors } from "../role/hand-over.ts";
import { madeRoleTag } from "../role/names.ts";
import { relateSources, roleSource, specsAmong } from "../role/sources.ts";
import type { RoleSource, RoleSpec } from "../role/spec.ts";
import type { ServiceAccountSpec } from "../service-account/diff.ts";

/** What a file declares for its workloads, with each role resolved to its source. */
export interface WorkloadSpecs {
  /** The role of each entry under `iam.serviceAccounts`. */
  irsaRoles: Map<WorkloadKey, RoleSource>;
  accounts: Map<WorkloadKey, ServiceAccountSpec>;
  associations: Map<WorkloadKey, AssociationSpec>;
  /** Declared associations that an add-on of the file already owns, with that add-on's name. */
  ownedByAddons: Map<WorkloadKey, string>;
  addons: AddonPlan[];
  sources: RoleSource[];
  findings: Finding[];
}

export function rolesOfAddon({ spec }: AddonPlan): RoleSpec[] {
  return specsAmong(sourcesOfAddon(spec));
}

function sourcesOfAddon({ irsaRole, associations = [] }: AddonPlan["spec"]): RoleSource[] {
  return [...(irsaRole ? [irsaRole] : []), ...associations.map(({ role }) => role)];
}

export function workloadSpecs(
  config: ClusterConfig,
  options: ReconcileOptions,
  snapshot: Snapshot,
): WorkloadSpecs {
  const listed = (config.addons ?? []).filter((addon) => addon.name.toLowerCase() !== AGENT);
  const specs: WorkloadSpecs = {
    irsaRoles: new Map(),
    accounts: new Map(),
    associations: new Map(),
    ownedByAddons: new Map(),
    addons: mapTogether(listed, (addon) => addonPlan(addon, { config, options }, snapshot)),
    sources: [],
    findings: [],
  };
  specs.findings.push(...specs.addons.flatMap(({ findings = [] }) => findings));
  const associated = new Map(config.associations?.map((item) => [workloadOf(item), item.role]));
  for (const account of config.serviceAccounts ?? []) {
    addServiceAccount(specs, account, associated.get(workloadOf(account)), config, options);
  }
  for (const association of config.associations ?? []) addAssociation(specs, association, config, options);

  mapTogether(specs.addons, (plan) => keepStandalone(specs, plan, options, snapshot));

  const sources = [
    ...specs.irsaRoles.values(),
    ...[...specs.associations.values()].map(({ role }) => role),
    ...specs.addons.flatMap(({ spec }) => sourcesOfAddon(spec)),
  ];
  specs.sources = [...new Set(sources)];
  relateSources(specs.sources, snapshot.get(clusterFact));
  if (options.prune) findPredecessors(specsAmong(specs.sources), { config, options }, snapshot);
  return specs;
}

function workloadOf({ namespace, name }: { namespace: string; name: string }): WorkloadKey {
  return workloadKey(namespace, name);
}

function addServiceAccount(
  specs: WorkloadSpecs,
  account: ServiceAccountConfig,
  associatedRole: RoleChoice | undefined,
  config: ClusterConfig,
  options: ReconcileOptions,
): void {
  const key = workloadOf(account);
  const { labels, annotations, tags, subjectPattern, roleOnly } = account;
  const prunesAssociation = options.prune && config.associations !== undefined && !associatedRole;
  const role = roleSource(
    account.role,
    { config, options },
    {
      purpose: "irsa",
      providerPlanned: config.withOidc,
      key,
      users: [key],
      tags,
      subjectPattern,
      roleOnly,
      prunesAssociation,
      associatedRole,
    },
  );
  specs.irsaRoles.set(key, role);
  if (roleOnly) return;
  const claimant = specs.addons.find((plan) => claims(plan, key));
  const leavesAddon = specs.addons.find((plan) => releases(plan, key))?.spec.name;
  const irsa = { role, prunesAssociation, associatedRole, claimedByAddon: claimant?.spec.name, leavesAddon };
  specs.accounts.set(key, { key, labels, annotations, irsa });
}

/** Whether the file has an add-on give this ServiceAccount a role, in either way. */
export function claims({ spec, kept, verdict, irsaUsers = [] }: AddonPlan, key: WorkloadKey): boolean {
  if (verdict) return false;
  return irsaUsers.includes(key) || [...(spec.associations ?? []), ...kept].some((item) => item.key === key);
}

function addAssociation(
  specs: WorkloadSpecs,
  association: AssociationConfig,
  config: ClusterConfig,
  options: ReconcileOptions,
): void {
  const key = workloadOf(association);
  if (resolveAddonConflict(specs, key)) return;
  const { tags, targetRoleArn, disableSessionTags, sessionPolicy } = association;
  const alsoIrsa = specs.irsaRoles.has(key);
  const role = roleSource(
    association.role,
    { config, options },
    {
      purpose: "pod-identity",
      key,
      users: [key],
      tags,
      mayInherit: !alsoIrsa,
    },
  );
  const marks = {
    ...("spec" in role ? madeRoleTag(key) : {}),
    ...ownerMark(optionsAt({ config, options }, association.at)),
  };
  const settings = { targetRoleArn, disableSessionTags, sessionPolicy };
  const leavesAddon = specs.addons.find((plan) => releases(plan, key))?.spec.name;
  specs.associations.set(key, { key, role, tags, marks, leavesAddon, ...settings });
  if (!association.createServiceAccount || specs.accounts.has(key)) return;
  const prunesAnnotation = options.prune && config.serviceAccounts !== undefined && !alsoIrsa;
  specs.accounts.set(key, {
    key,
    labels: {},
    annotations: {},
    supersededBy: prunesAnnotation ? role : undefined,
  });
}

/**
 * An add-on cannot take over an association, and deleting it first would be an outage. So one of ours that the file
 * has moved to an add-on stays on its own, and is given the add-on's role.
 */
function keepStandalone(
  specs: WorkloadSpecs,
  plan: AddonPlan,
  options: ReconcileOptions,
  snapshot: Snapshot,
): void {
  const { spec, live, verdict } = plan;
  const unowned = (spec.associations ?? []).filter(
    ({ key }) => !live?.associations.some((item) => item.key === key),
  );
  mapTogether(verdict ? [] : unowned, ({ key, role }) => {
    const association = attemptOr(() => snapshot.get(associationFact, key), undefined);
    if (association?.tags[OWNER_MARK] !== options.owner || association.addon) return;
    specs.associations.set(key, { key, role, tags: {}, marks: ownerMark(options) });
    spec.standalone = [...(spec.standalone ?? []), key];
  });
}

/** Whether the add-on owns this ServiceAccount's association and gives it up in this run. */
function releases(plan: AddonPlan, key: WorkloadKey): boolean {
  const { spec, live, verdict } = plan;
  const owns = live?.associations.some((item) => item.key === key) ?? false;
  const stays = [...(spec.associations ?? []), ...plan.kept].some(
    (item) => accountName(item.key) === accountName(key),
  );
  return owns && !verdict && spec.associations !== undefined && !stays;
}

/** If `iam` and an add-on both declare an association, its live owner wins, else `iam`. True if the add-on wins. */
function resolveAddonConflict(specs: WorkloadSpecs, key: WorkloadKey): boolean {
  const claimant = specs.addons.find(
    ({ spec, irsaUsers }) => irsaUsers?.includes(key) || spec.associations?.some((item) => item.key === key),
  );
  if (!claimant) return false;
  const { spec, live } = claimant;
  const addonWins = !spec.irsaRole && Boolean(live?.associations.some((item) => item.key === key));
  if (addonWins) specs.ownedByAddons.set(key, spec.name);
  else spec.associations = spec.associations?.filter((item) => item.key !== key);
  specs.findings.push({
    code: "claimed-twice",
    severity: "warning",
    address: addressOf("pod-identity", key),
    message: `Both iam.podIdentityAssociations and the add-on ${spec.name} give it a role. ${addonWins ? "The add-on owns the association, so its role counts." : "The one under iam counts."}`,
    fix: "Declare it in one place.",
  });
  return addonWins;
}
