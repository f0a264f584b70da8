import {
  DescribeCapabilityCommand,
  DescribeIdentityProviderConfigCommand,
  ListCapabilitiesCommand,
  ListIdentityProviderConfigsCommand,
} from "@aws-sdk/client-eks";
import { isCallError } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";
import { type Reader, reader } from "../../observer/observer.ts";
import { type Cloud, describeEach } from "../cloud.ts";
import { type Capability, capabilitiesFact, type IdentityProvider, identityProvidersFact } from "./live.ts";

export function otherAccessReaders(cloud: Cloud): Reader[] {
  return [
    reader(identityProvidersFact, () => readIdentityProviders(cloud)),
    reader(capabilitiesFact, () => readCapabilities(cloud)),
  ];
}

async function readIdentityProviders({ aws, clusterName }: Cloud): Promise<IdentityProvider[]> {
  const listed = await allPages(async (nextToken) => {
    const page = await aws.eks.send(new ListIdentityProviderConfigsCommand({ clusterName, nextToken }));
    return [page.identityProviderConfigs, page.nextToken];
  }).catch(noneIfNotOffered);
  return describeEach(listed, async (identityProviderConfig) => {
    const command = new DescribeIdentityProviderConfigCommand({ clusterName, identityProviderConfig });
    const oidc = (await aws.eks.send(command)).identityProviderConfig?.oidc ?? {};
    const {
      status = "",
      issuerUrl = "",
      clientId,
      usernameClaim,
      usernamePrefix,
      groupsClaim,
      groupsPrefix,
    } = oidc;
    const name = identityProviderConfig.name ?? "";
    return { name, status, issuerUrl, clientId, usernameClaim, usernamePrefix, groupsClaim, groupsPrefix };
  });
}

async function readCapabilities({ aws, clusterName }: Cloud): Promise<Capability[]> {
  const listed = await allPages(async (nextToken) => {
    const page = await aws.eks.send(new ListCapabilitiesCommand({ clusterName, nextToken }));
    return [page.capabilities, page.nextToken];
  }).catch(noneIfNotOffered);
  return describeEach(listed, async ({ capabilityName }) => {
    const { capability } = await aws.eks.send(new DescribeCapabilityCommand({ clusterName, capabilityName }));
    const { type = "", status = "", roleArn = "" } = capability ?? {};
    return { name: capabilityName ?? "", type, status, roleArn };
  });
}

/** Not every region has every part of EKS. */
function noneIfNotOffered(error: unknown): never[] {
  if (isCallError(error, "invalid") && /(Unknown|Unsupported)Operation/.test(error.message)) return [];
  throw error;
}
