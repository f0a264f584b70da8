import {
  type AddonVersionInfo,
  DescribeAddonCommand,
  DescribeAddonConfigurationCommand,
  DescribeAddonVersionsCommand,
  DescribePodIdentityAssociationCommand,
  ListAddonsCommand,
} from "@aws-sdk/client-eks";
import { workloadKey } from "../../model/address.ts";
import { nameInArn } from "../../model/arn.ts";
import { orAbsent } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import { type Cloud, EKS_PAGE } from "../cloud.ts";
import {
  type AddonAssociation,
  addonFact,
  addonNamesFact,
  addonNeedsIamFact,
  addonSupportFact,
  addonVersionsFact,
  type LiveAddon,
} from "./live.ts";

export function addonReaders(cloud: Cloud): Reader[] {
  const { clusterName } = cloud;
  const { eks } = cloud.aws;
  return [
    reader(addonFact, ({ key }) => readAddon(cloud, key)),
    reader(addonNamesFact, () =>
      allPages(async (nextToken) => {
        const page = await eks.send(new ListAddonsCommand({ clusterName, nextToken, maxResults: EKS_PAGE }));
        return [page.addons, page.nextToken];
      }),
    ),
    reader(addonNeedsIamFact, async ({ key }) => {
      const [addonName, version] = key.split(" ");
      const versions = await readVersions(cloud, addonName);
      return versions.find((item) => item.addonVersion === version)?.requiresIamPermissions ?? true;
    }),
    reader(addonVersionsFact, async ({ key }) => {
      const [addonName, kubernetesVersion] = key.split(" ");
      const versions = await readVersions(cloud, addonName, kubernetesVersion || undefined);
      return versions.flatMap(({ addonVersion }) => addonVersion ?? []);
    }),
    reader(addonSupportFact, async ({ key }) => {
      const [addonName, addonVersion] = key.split(" ");
      const reply = await eks.send(new DescribeAddonConfigurationCommand({ addonName, addonVersion }));
      return (reply.podIdentityConfiguration ?? []).map((item) => ({
        name: item.serviceAccount ?? "",
        recommendedPolicies: item.recommendedManagedPolicies ?? [],
      }));
    }),
  ];
}

function readVersions(
  { aws }: Cloud,
  addonName?: string,
  kubernetesVersion?: string,
): Promise<AddonVersionInfo[]> {
  return allPages(async (nextToken) => {
    const page = await aws.eks.send(
      new DescribeAddonVersionsCommand({ addonName, kubernetesVersion, nextToken }),
    );
    return [page.addons?.flatMap((addon) => addon.addonVersions ?? []), page.nextToken];
  });
}

async function readAddon(cloud: Cloud, addonName: string): Promise<LiveAddon | undefined> {
  const command = new DescribeAddonCommand({ clusterName: cloud.clusterName, addonName });
  const addon = (await orAbsent(cloud.aws.eks.send(command)))?.addon;
  if (!addon) return undefined;
  const associations = await Promise.all(
    (addon.podIdentityAssociations ?? []).map((arn) => readAssociation(cloud, arn)),
  );
  return {
    name: addonName,
    version: addon.addonVersion ?? "",
    status: addon.status ?? "",
    namespace: addon.namespaceConfig?.namespace,
    configurationValues: addon.configurationValues || undefined,
    irsaRoleArn: addon.serviceAccountRoleArn || undefined,
    associations: associations.flat(),
    tags: addon.tags ?? {},
  };
}

async function readAssociation({ aws, clusterName }: Cloud, arn: string): Promise<AddonAssociation[]> {
  const command = new DescribePodIdentityAssociationCommand({ clusterName, associationId: nameInArn(arn) });
  const association = (await orAbsent(aws.eks.send(command)))?.association;
  if (!association) return [];
  const { namespace = "", serviceAccount = "", roleArn = "" } = association;
  return [{ key: workloadKey(namespace, serviceAccount), roleArn }];
}
