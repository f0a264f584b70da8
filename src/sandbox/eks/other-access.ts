import { notFound } from "../core/errors.ts";
import type { Document } from "../core/state.ts";
import type { Operations } from "../core/world.ts";
import { eksPage, namedCluster } from "./common.ts";

function named(items: Document[] | undefined, key: string, name: string | undefined): Document {
  const found = items?.find((item) => item[key] === name);
  if (!found) throw notFound(`${name} was not found.`);
  return found;
}

export const OTHER_ACCESS_OPERATIONS: Operations = {
  ListCapabilities(request) {
    const summary = ({ capabilityName, type, status }: Document) => ({ capabilityName, type, status });
    return eksPage(request, "capabilities", () => namedCluster(request).capabilities ?? [], summary);
  },
  DescribeCapability: (request) => ({
    capability: named(
      namedCluster(request).capabilities,
      "capabilityName",
      request.params.text("capabilityName"),
    ),
  }),
  ListIdentityProviderConfigs(request) {
    const summary = (item: Document) => ({ type: "oidc", name: item.identityProviderConfigName });
    return eksPage(
      request,
      "identityProviderConfigs",
      () => namedCluster(request).identityProviders ?? [],
      summary,
    );
  },
  DescribeIdentityProviderConfig(request) {
    const name = request.params.child("identityProviderConfig")?.text("name");
    const oidc = named(namedCluster(request).identityProviders, "identityProviderConfigName", name);
    return { identityProviderConfig: { oidc } };
  },
};
