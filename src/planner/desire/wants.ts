import { type WorkloadKey, workloadKey } from "../../model/address.ts";
import { AGENT } from "../../model/config-parts.ts";
import type {
  AssociationConfig,
  ClusterConfig,
  RoleChoice,
  ServiceAccountConfig,
} from "../../model/config.ts";
import type { Intent } from "../../model/goal.ts";
import { ownerMark } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { accountName } from "../../resources/addon/diff.ts";
import type { AssociationWant } from "../../resources/association/diff.ts";
import { clusterFact } from "../../resources/cluster/live.ts";
import { madeRoleTag } from "../../resources/role/names.ts";
import type { RoleSource, RoleWant } from "../../resources/role/want.ts";
import type { ServiceAccountWant } from "../../resources/service-account/diff.ts";
import { type AddonPlan, addonPlan } from "./addon-wants.ts";
import { relateSources, roleSource, wantsAmong } from "./role-wants.ts";

/** What a file declares for its workloads, with each role resolved to its source. */
export interface Wants {
  /** The role of each entry under `iam.serviceAccounts`. */
  irsaRoles: Map<WorkloadKey, RoleSource>;
  accounts: Map<WorkloadKey, ServiceAccountWant>;
  associations: Map<WorkloadKey, AssociationWant>;
  /** Declared associations that an add-on of the file already owns, with that add-on's name. */
  yielded: Map<WorkloadKey, string>;
  addons: AddonPlan[];
  sources: RoleSource[];
  findings: Finding[];
}

export function rolesOfAddon({ want }: AddonPlan): RoleWant[] {
  return wantsAmong(sourcesOfAddon(want));
}

function sourcesOfAddon({ irsaRole, associations = [] }: AddonPlan["want"]): RoleSource[] {
  return [...(irsaRole ? [irsaRole] : []), ...associations.map(({ role }) => role)];
}

export function wantsOf(config: ClusterConfig, intent: Intent, snapshot: Snapshot): Wants {
  const listed = (config.addons ?? []).filter((addon) => addon.name.toLowerCase() !== AGENT);
  const wants: Wants = {
    irsaRoles: new Map(),
    accounts: new Map(),
    associations: new Map(),
    yielded: new Map(),
    addons: mapTogether(listed, (addon) => addonPlan(addon, config, snapshot)),
    sources: [],
    findings: [],
  };
  const associated = new Map(config.associations?.map((item) => [keyOf(item), item.role]));
  for (const account of config.serviceAccounts ?? []) {
    addServiceAccount(wants, account, associated.get(keyOf(account)), config, intent);
  }
  for (const association of config.associations ?? []) addAssociation(wants, association, config, intent);

  wants.sources = [
    ...wants.irsaRoles.values(),
    ...[...wants.associations.values()].map(({ role }) => role),
    ...wants.addons.flatMap(({ want }) => sourcesOfAddon(want)),
  ];
  relateSources(wants.sources, snapshot.get(clusterFact));
  for (const want of wantsAmong(wants.sources)) want.searches = intent.prune;
  return wants;
}

function keyOf({ namespace, name }: { namespace: string; name: string }): WorkloadKey {
  return workloadKey(namespace, name);
}

function addServiceAccount(
  wants: Wants,
  account: ServiceAccountConfig,
  associatedRole: RoleChoice | undefined,
  config: ClusterConfig,
  intent: Intent,
): void {
  const key = keyOf(account);
  const { labels, annotations, tags, subjectPattern, roleOnly } = account;
  const prunesAssociation = intent.prune && config.associations !== undefined && !associatedRole;
  const role = roleSource(account.role, config, {
    purpose: "irsa",
    key,
    users: [key],
    tags,
    subjectPattern,
    roleOnly,
    prunesAssociation,
    associatedRole,
  });
  wants.irsaRoles.set(key, role);
  if (roleOnly) return;
  const claimant = wants.addons.find((plan) => claims(plan, key));
  const irsa = { role, prunesAssociation, associatedRole, claimedByAddon: claimant?.want.name };
  wants.accounts.set(key, { key, labels, annotations, irsa });
}

/** Whether the file has an add-on give this ServiceAccount a role, in either way. */
function claims({ want, kept, verdict, irsaUsers = [] }: AddonPlan, key: WorkloadKey): boolean {
  if (verdict) return false;
  return irsaUsers.includes(key) || [...(want.associations ?? []), ...kept].some((item) => item.key === key);
}

function addAssociation(
  wants: Wants,
  association: AssociationConfig,
  config: ClusterConfig,
  intent: Intent,
): void {
  const key = keyOf(association);
  if (yieldsToAddon(wants, key)) return;
  const { tags, targetRoleArn, disableSessionTags, sessionPolicy } = association;
  const alsoIrsa = wants.irsaRoles.has(key);
  const role = roleSource(association.role, config, {
    purpose: "pod-identity",
    key,
    users: [key],
    tags,
    mayInherit: !alsoIrsa,
  });
  const marks = { ...("want" in role ? madeRoleTag(key) : {}), ...ownerMark(intent) };
  const settings = { targetRoleArn, disableSessionTags, sessionPolicy };
  const leavesAddon = wants.addons.find((plan) => releases(plan, key))?.want.name;
  wants.associations.set(key, { key, role, tags, marks, leavesAddon, ...settings });
  if (!association.createServiceAccount || wants.accounts.has(key)) return;
  const sheds = intent.prune && config.serviceAccounts !== undefined && !alsoIrsa;
  wants.accounts.set(key, { key, labels: {}, annotations: {}, supersededBy: sheds ? role : undefined });
}

function releases(plan: AddonPlan, key: WorkloadKey): boolean {
  const { want, live, verdict } = plan;
  const owns = live?.associations.some((item) => item.key === key) ?? false;
  const stays = [...(want.associations ?? []), ...plan.kept].some(
    (item) => accountName(item.key) === accountName(key),
  );
  return owns && !verdict && want.associations !== undefined && !stays;
}

/** An association that both claim stays with whichever has it, and goes to `iam` if neither does. */
function yieldsToAddon(wants: Wants, key: WorkloadKey): boolean {
  const rival = wants.addons.find(
    ({ want, irsaUsers }) => irsaUsers?.includes(key) || want.associations?.some((item) => item.key === key),
  );
  if (!rival) return false;
  const { want, live } = rival;
  const addonWins = !want.irsaRole && Boolean(live?.associations.some((item) => item.key === key));
  if (addonWins) wants.yielded.set(key, want.name);
  else want.associations = want.associations?.filter((item) => item.key !== key);
  wants.findings.push({
    code: "claimed-twice",
    severity: "warning",
    address: `pod-identity/${key}`,
    message: `Both iam.podIdentityAssociations and the add-on ${want.name} give it a role. ${addonWins ? "The add-on owns the association, so its role counts." : "The one under iam counts."}`,
    fix: "Declare it in one place.",
  });
  return addonWins;
}
