import { randomUUID } from "node:crypto";
import { inUse, invalidParameter } from "../core/errors.ts";
import type { Addon, AddonChange, AddonOffer, Association, Cluster, Tags } from "../core/state.ts";
import type { World } from "../core/world.ts";
import { findObject, mergeObject, putObject, ROLE_ANNOTATION } from "../kube/store.ts";
import { findAssociation, insertAssociation, removeAssociation } from "./associations.ts";
import { findOffer } from "./catalogue.ts";

export function getOffer(world: World, name: string): AddonOffer {
  const offer = findOffer(world, name);
  if (!offer) throw invalidParameter(`Addon ${name} specified is not supported`);
  return offer;
}

export function getVersion(offer: AddonOffer, wanted: string | undefined): AddonOffer["versions"][number] {
  const found = offer.versions.find(({ version }) => version === (wanted ?? version));
  if (!found) throw invalidParameter(`Addon version specified is not supported: ${wanted}`);
  return found;
}

export function ownedAssociations(cluster: Cluster, addon: Addon): Association[] {
  return addon.associationIds.flatMap((id) => cluster.associations.get(id) ?? []);
}

/** An add-on cannot adopt an association that it does not own. */
function checkNoClash(cluster: Cluster, addon: Addon, namespace: string, change: AddonChange): void {
  for (const { serviceAccount } of change.associations ?? []) {
    const taken = findAssociation(cluster, namespace, serviceAccount);
    if (taken && taken.ownerArn !== addon.arn) throw inUse(`Association already exists: ${taken.id}`);
  }
}

function replaceAssociations(
  world: World,
  cluster: Cluster,
  addon: Addon,
  wanted: AddonChange["associations"] = [],
): void {
  const { namespace } = getOffer(world, addon.name);
  for (const owned of ownedAssociations(cluster, addon)) {
    if (!wanted.some(({ serviceAccount }) => serviceAccount === owned.serviceAccount))
      removeAssociation(cluster, owned);
  }
  addon.associationIds = wanted.map(({ serviceAccount, roleArn }) => {
    const association =
      findAssociation(cluster, namespace, serviceAccount) ??
      insertAssociation(world, cluster, { namespace, serviceAccount, roleArn, ownerArn: addon.arn });
    association.roleArn = roleArn;
    return association.id;
  });
}

/** Keeps the annotation in step with the add-on's role, and leaves alone one that the add-on never set. */
function syncServiceAccounts(cluster: Cluster, addon: Addon, offer: AddonOffer, hadRole: boolean): void {
  const { namespace } = offer;
  const labels = { "app.kubernetes.io/managed-by": "EKS", "app.kubernetes.io/name": addon.name };
  for (const name of Object.keys(offer.serviceAccounts)) {
    const account =
      findObject(cluster, "serviceaccounts", namespace, name) ??
      putObject(cluster, "serviceaccounts", { metadata: { namespace, name, labels } });
    if (!addon.roleArn && !hadRole) continue;
    const patch = { metadata: { annotations: { [ROLE_ANNOTATION]: addon.roleArn ?? null } } };
    putObject(cluster, "serviceaccounts", mergeObject(account, patch));
  }
}

/** An omitted role is dropped; any other omitted field is kept. */
export function changeAddon(world: World, cluster: Cluster, addon: Addon, change: AddonChange): void {
  const offer = getOffer(world, addon.name);
  checkNoClash(cluster, addon, offer.namespace, change);
  const hadRole = addon.roleArn !== undefined;
  addon.version = change.version ?? addon.version;
  addon.configurationValues = change.configurationValues ?? addon.configurationValues;
  addon.roleArn = change.roleArn;
  if (change.associations) replaceAssociations(world, cluster, addon, change.associations);
  syncServiceAccounts(cluster, addon, offer, hadRole);
}

export function installAddon(
  world: World,
  cluster: Cluster,
  name: string,
  change: AddonChange,
  tags: Tags = {},
): Addon {
  if (cluster.addons.has(name)) throw inUse("Addon already exists.");
  const addon: Addon = {
    name,
    arn: world.regionalArn("eks", cluster.region, `addon/${cluster.name}/${name}/${randomUUID()}`),
    version: getVersion(getOffer(world, name), change.version).version,
    status: "ACTIVE",
    associationIds: [],
    tags,
    createdAt: Date.now(),
  };
  changeAddon(world, cluster, addon, change);
  cluster.addons.set(name, addon);
  return addon;
}
