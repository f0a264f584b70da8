import { ApiError, inUse, invalidParameter, notFound } from "../core/errors.ts";
import type { Addon, AddonChange, Cluster, Document, Job } from "../core/state.ts";
import type { ApiRequest, Operations, World } from "../core/world.ts";
import { changeAddon, getOffer, getVersion, installAddon, ownedAssociations } from "./addons.ts";
import { checkPodRole, checkSameAccount } from "./associations.ts";
import { findOffer, isBuiltInAddon, offeredNames } from "./catalogue.ts";
import { recordUpdate, updateAnswer } from "./clusters.ts";
import { checkedTags, clusterKey, eksPage, namedCluster, once, seconds } from "./common.ts";

function answer(world: World, cluster: Cluster, addon: Addon): Document {
  const associations = ownedAssociations(cluster, addon).map(({ arn }) => arn);
  return {
    addon: {
      addonName: addon.name,
      clusterName: cluster.name,
      addonArn: addon.arn,
      addonVersion: addon.version,
      status: addon.status,
      health: { issues: [] },
      serviceAccountRoleArn: addon.roleArn,
      configurationValues: addon.configurationValues,
      podIdentityAssociations: associations.length > 0 ? associations : undefined,
      namespaceConfig: { namespace: addon.namespace ?? getOffer(world, addon.name).namespace },
      tags: addon.tags,
      createdAt: seconds(addon.createdAt),
    },
  };
}

function named({ params }: ApiRequest, cluster: Cluster): Addon {
  const name = params.text("addonName");
  const addon = cluster.addons.get(name);
  if (!addon) throw notFound(`No addon: ${name} found in cluster: ${cluster.name}`);
  return addon;
}

function checkedChange({ world, params, needs }: ApiRequest, currentVersion?: string): AddonChange {
  const name = params.text("addonName");
  const offer = getOffer(world, name);
  const asked = params.optionalText("addonVersion");
  const { version, podIdentity, outgrown } = getVersion(offer, asked ?? currentVersion);
  if (asked && outgrown) throw invalidParameter(`Addon version specified is not supported: ${asked}`);
  const roleArn = params.optionalText("serviceAccountRoleArn");
  const associations = params
    .children("podIdentityAssociations")
    ?.map((item) => ({ serviceAccount: item.text("serviceAccount"), roleArn: item.text("roleArn") }));

  if (roleArn === "") throw invalidParameter("The parameter serviceAccountRoleArn must not be empty.");
  if (roleArn) checkSameAccount(world, roleArn);
  if (roleArn || associations?.length) needs("iam:PassRole");
  for (const association of associations ?? []) {
    if (!podIdentity)
      throw invalidParameter(`Pod Identity feature is not supported for addon version: ${version}`);
    if (!Object.hasOwn(offer.serviceAccounts, association.serviceAccount)) {
      throw invalidParameter(
        `Service account ${association.serviceAccount} in pod identity configuration is not supported for addon ${name}`,
      );
    }
    checkPodRole(world, association.roleArn);
  }
  return { version, roleArn, associations, configurationValues: params.optionalText("configurationValues") };
}

function create(request: ApiRequest): Document {
  const { world, params } = request;
  const cluster = namedCluster(request);
  const name = params.text("addonName");
  if (params.map("tags")) request.needs("eks:TagResource");
  const addon = installAddon(world, cluster, name, checkedChange(request), checkedTags(params.map("tags")));
  addon.namespace = params.child("namespaceConfig")?.optionalText("namespace");
  addon.status = "CREATING";
  world.schedule({
    type: "addon",
    cluster: clusterKey(cluster),
    name,
    dueAt: Date.now() + world.settings.updateMs,
  });
  return answer(world, cluster, addon);
}

function update(request: ApiRequest): Document {
  const { world } = request;
  const cluster = namedCluster(request);
  const addon = named(request, cluster);
  if (["CREATING", "UPDATING", "DELETING"].includes(addon.status)) {
    throw inUse(`Addon ${addon.name} cannot be updated as it is currently in ${addon.status} state`);
  }
  const change = checkedChange(request, addon.version);
  if (change.associations?.length && world.settings.addonAssociationsDropRole) change.roleArn = undefined;
  const started = recordUpdate(cluster, { type: "AddonUpdate", addonName: addon.name });
  addon.status = "UPDATING";
  const dueAt = Date.now() + world.settings.updateMs;
  world.schedule({
    type: "addon",
    cluster: clusterKey(cluster),
    name: addon.name,
    updateId: started.id,
    change,
    dueAt,
  });
  return updateAnswer(started);
}

export function finishAddonJob(world: World, cluster: Cluster, job: Job & { type: "addon" }): void {
  const addon = cluster.addons.get(job.name);
  const started = cluster.updates.get(job.updateId ?? "");
  if (!addon) return;
  addon.status = "ACTIVE";
  if (!started || !job.change) return;
  try {
    changeAddon(world, cluster, addon, job.change);
    started.status = "Successful";
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    addon.status = "UPDATE_FAILED";
    started.status = "Failed";
    started.error = error.message;
  }
}

function versionsView({ world, params }: ApiRequest, name: string): Document {
  const offer = getOffer(world, name);
  const asked = params.optionalText("kubernetesVersion");
  const clusterVersions = asked ? [asked] : [...world.state.clusters.values()].map(({ version }) => version);
  return {
    addonName: name,
    owner: "aws",
    publisher: "eks",
    defaultNamespace: offer.namespace,
    addonVersions: offer.versions
      .filter(({ outgrown }) => !(asked && outgrown))
      .map(({ version }, index) => ({
        addonVersion: version,
        architecture: ["amd64", "arm64"],
        compatibilities: [...new Set(clusterVersions)].map((clusterVersion) => ({
          clusterVersion,
          platformVersions: ["*"],
          defaultVersion: index === 0,
        })),
        requiresConfiguration: false,
        requiresIamPermissions: !isBuiltInAddon(name) || Object.keys(offer.serviceAccounts).length > 0,
      })),
  };
}

export const ADDON_OPERATIONS: Operations = {
  ListAddons: (request) => eksPage(request, "addons", () => namedCluster(request).addons.keys()),
  DescribeAddon(request) {
    const cluster = namedCluster(request);
    return answer(request.world, cluster, named(request, cluster));
  },
  CreateAddon: (request) => once(request, "CreateAddon", () => create(request)),
  UpdateAddon: (request) => once(request, "UpdateAddon", () => update(request)),
  DescribeAddonVersions(request) {
    const asked = request.params.optionalText("addonName");
    const list = () => offeredNames(request.world).filter((name) => name === (asked ?? name));
    return eksPage(request, "addons", list, (name) => versionsView(request, name));
  },
  DescribeAddonConfiguration({ world, params }) {
    const addonName = params.text("addonName");
    const offer = findOffer(world, addonName);
    if (!offer) throw notFound(`No addon found for name: ${addonName}`);
    const { version, podIdentity } = getVersion(offer, params.text("addonVersion"));
    const accounts = podIdentity ? Object.entries(offer.serviceAccounts) : [];
    return {
      addonName,
      addonVersion: version,
      configurationSchema: '{"type":"object"}',
      podIdentityConfiguration: accounts.map(([serviceAccount, policies]) => ({
        serviceAccount,
        recommendedManagedPolicies: policies.map(
          (name) => `arn:${world.state.partition}:iam::aws:policy/${name}`,
        ),
      })),
    };
  },
};
