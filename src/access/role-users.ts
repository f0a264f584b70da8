import { trustsProvider } from "../iam/trust.ts";
import { entryIndex } from "../kinds/access-entry/live.ts";
import {
  addonFact,
  isAccountOf,
  knownIrsaAccounts,
  type LiveAddon,
  liveAddons,
} from "../kinds/addon/live.ts";
import { associationFact, type LiveAssociation, liveAssociations } from "../kinds/association/live.ts";
import { awsAuthFact, rowsOf } from "../kinds/aws-auth/live.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import type { LiveRole } from "../kinds/iam/live.ts";
import {
  annotatedRole,
  type LiveServiceAccount,
  liveServiceAccounts,
} from "../kinds/service-account/live.ts";
import { type Address, addressOf, kindOf, type WorkloadKey } from "../model/address.ts";
import { principalKey, samePrincipal, withoutRolePath } from "../model/arn.ts";
import type { Effect, RoleRef } from "../model/effect.ts";
import { attemptOptional, mapTogether, type Snapshot, Unreadable } from "../model/snapshot.ts";
import type { World } from "./world.ts";

/** An object of the cluster that names a role. */
export interface RoleUse {
  user: Address;
  role: string;
  /** The object that holds the ARN, as `World.effectOn` finds it. An add-on's association is one. */
  via: "association" | "annotation" | "addon-role" | "entry" | "row";
  key: string;
  /** It is the association's target role. */
  target?: boolean;
}

export interface WorkloadObjects {
  associations: LiveAssociation[];
  addons: LiveAddon[];
  annotated: LiveServiceAccount[];
}

/** The uses that these objects make of the roles that `wanted` accepts. */
export function workloadUses(
  { associations = [], addons = [], annotated = [] }: Partial<WorkloadObjects>,
  wanted: (arn: string) => boolean = () => true,
): RoleUse[] {
  const uses: RoleUse[] = [];
  for (const account of annotated) {
    const role = annotatedRole(account)?.trim();
    if (role && wanted(role))
      uses.push({
        user: addressOf("service-account", account.key),
        role,
        via: "annotation",
        key: account.key,
      });
  }
  for (const { key, addon, roleArn, targetRoleArn } of associations) {
    for (const role of [roleArn, targetRoleArn]) {
      if (role && wanted(role))
        uses.push({
          user: associationAddress(key, addon),
          role,
          via: "association",
          key,
          target: role !== roleArn,
        });
    }
  }
  for (const { name, irsaRoleArn: role } of addons) {
    if (role && wanted(role))
      uses.push({ user: addressOf("addon", name), role, via: "addon-role", key: name });
  }
  return uses;
}

export function associationAddress(key: WorkloadKey, addon: string | undefined): Address {
  return addon ? addressOf("addon", addon) : addressOf("pod-identity", key);
}

export function entryUse(arn: string): RoleUse {
  return { user: addressOf("access-entry", arn), role: arn, via: "entry", key: arn };
}

/** Earlier releases deleted a role without reading aws-auth, so a cluster that is out of reach shows no row. */
function rowUses(role: LiveRole, snapshot: Snapshot): RoleUse[] {
  if (snapshot.get(clusterFact).mode === "API") return [];
  const rows = attemptOptional(() => rowsOf(snapshot.get(awsAuthFact), role.arn));
  if (rows instanceof Unreadable) return [];
  return rows.slice(-1).map(({ arn }) => ({
    user: addressOf("aws-auth", withoutRolePath(arn)),
    role: arn,
    via: "row",
    key: arn,
  }));
}

/** The addresses of the objects that name a role in this world. */
export function roleUsers(role: LiveRole, world: World): Address[] {
  const lasting = liveUses(role, world.snapshot).filter(({ via, key, user, target }) => {
    if (via === "annotation" && isReannotatedByAddon(key, world)) return false;
    const effect = world.effectOn(via, key);
    // An add-on's update does not state the target roles of its associations, which keep them.
    return !effect || (target && kindOf(user) === "addon" && effect.after !== undefined);
  });
  const stated = world.effects().flatMap((effect) => userAfter(effect, role, world.snapshot) ?? []);
  return [...new Set([...lasting.map(({ user }) => user), ...stated])];
}

/** EKS writes an add-on's new IRSA role on its ServiceAccounts. */
function isReannotatedByAddon(key: WorkloadKey, world: World): boolean {
  const { snapshot } = world;
  return world
    .effectsOf("addon-role")
    .filter(({ before, after }) => after !== undefined && after !== before)
    .some(({ addon }) => knownIrsaAccounts(addon, snapshot.get(addonFact, addon), snapshot).includes(key));
}

function liveUses(role: LiveRole, snapshot: Snapshot): RoleUse[] {
  const name = role.name.toLowerCase();
  // Parsing every ARN of the cluster for every role is slow, so the name is compared first.
  const isIt = (arn: string): boolean => arn.toLowerCase().endsWith(name) && samePrincipal(arn, role.arn);
  const usesOf = (objects: Partial<WorkloadObjects>): RoleUse[] => workloadUses(objects, isIt);

  const uses = mapTogether(
    [
      () => usesOf({ associations: liveAssociations(snapshot) }),
      () => (entryIndex(snapshot).get(principalKey(role.arn)) ?? []).map(entryUse),
      () => rowUses(role, snapshot),
    ],
    (read) => read(),
  ).flat();
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  if (!role.trust.some((statement) => trustsProvider(statement, provider))) return uses;
  const addons = liveAddons(snapshot).filter(({ irsaRoleArn }) => irsaRoleArn && isIt(irsaRoleArn));
  const annotated = addons.length > 0 ? accountsBeside(addons, snapshot) : liveServiceAccounts(snapshot);
  return [...uses, ...usesOf({ addons, annotated })];
}

/** EKS annotates an add-on's own ServiceAccounts, so those count as the add-on's use. */
function accountsBeside(addons: LiveAddon[], snapshot: Snapshot): LiveServiceAccount[] {
  const accounts = attemptOptional(() => liveServiceAccounts(snapshot));
  if (accounts instanceof Unreadable) return [];
  return accounts.filter(({ key }) => !addons.some((addon) => isAccountOf(addon, key, snapshot)));
}

/** The object that names the role once an effect has taken place, if it does. */
function userAfter(effect: Effect, role: LiveRole, snapshot: Snapshot): Address | undefined {
  const isIt = (ref: RoleRef | undefined): boolean => typeof ref === "string" && samePrincipal(ref, role.arn);
  switch (effect.type) {
    case "association":
      if (!isIt(effect.after?.role) && !isIt(effect.after?.targetRoleArn)) return undefined;
      return associationAddress(effect.key, snapshot.get(associationFact, effect.key)?.addon);
    case "annotation":
      return isIt(effect.after) ? addressOf("service-account", effect.key) : undefined;
    case "addon-role":
      return isIt(effect.after) ? addressOf("addon", effect.addon) : undefined;
    case "entry":
      return effect.after && isIt(effect.arn) ? addressOf("access-entry", effect.arn) : undefined;
    case "row":
      return effect.after && isIt(effect.arn)
        ? addressOf("aws-auth", withoutRolePath(effect.arn))
        : undefined;
    default:
      return undefined;
  }
}
