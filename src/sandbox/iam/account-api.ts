import { ApiError, noSuchEntity, validationError } from "../core/errors.ts";
import type { Document, Identity, OidcProvider } from "../core/state.ts";
import { digest, lastSegment, tagList } from "../core/values.ts";
import type { ApiRequest, Operations } from "../core/world.ts";
import { awsPolicyDocument } from "./aws-policies.ts";
import { checkPermissionsPolicy } from "./documents.ts";
import { iamPage, underPath } from "./listing.ts";
import { findPrincipal, newIdentity, policyExists } from "./roles.ts";

/* IAM apart from roles: users, managed policies and OIDC providers. */

function userView(user: Identity): Document {
  return {
    Path: user.path,
    UserName: user.name,
    UserId: user.id,
    Arn: user.arn,
    CreateDate: new Date(user.createdAt),
  };
}

function policyView(arn: string, policy: Identity | undefined): Document {
  return {
    PolicyName: lastSegment(arn),
    PolicyId: policy?.id ?? `ANPA${digest(arn).slice(0, 17).toUpperCase()}`,
    Arn: arn,
    Path: arn.slice(arn.indexOf("/"), arn.lastIndexOf("/") + 1),
    DefaultVersionId: "v1",
    IsAttachable: true,
    CreateDate: new Date(policy?.createdAt ?? 0),
  };
}

function namedProvider({ world, params }: ApiRequest): OidcProvider {
  const arn = params.text("OpenIDConnectProviderArn");
  const provider = world.state.oidcProviders.get(arn);
  if (!provider) throw noSuchEntity(`OpenIDConnect Provider not found for arn ${arn}`);
  return provider;
}

export const ACCOUNT_OPERATIONS: Operations = {
  GetAccountSummary: ({ world }) => ({
    SummaryMap: { entry: { key: "AssumeRolePolicySizeQuota", value: world.settings.trustPolicySize } },
  }),
  GetUser({ world, params }) {
    const name = params.text("UserName");
    const user = world.state.users.get(name.toLowerCase());
    if (!user) throw noSuchEntity(`The user with name ${name} cannot be found.`);
    return { User: userView(user) };
  },
  ListUsers: (request) =>
    iamPage(request, "Users", () => underPath(request, request.world.state.users), userView),
  GetPolicy({ world, params }) {
    const arn = params.text("PolicyArn");
    if (!/^arn:[a-z-]+:iam::(aws|\d{12}):policy\/./.test(arn)) {
      throw new ApiError(400, "InvalidInput", `ARN ${arn} is not valid.`);
    }
    if (!policyExists(world, arn)) throw noSuchEntity(`Policy ${arn} was not found.`);
    return { Policy: policyView(arn, world.state.policies.get(arn)) };
  },
  GetPolicyVersion({ world, params }) {
    const arn = params.text("PolicyArn");
    if (!policyExists(world, arn)) throw noSuchEntity(`Policy ${arn} was not found.`);
    const document = world.state.policies.get(arn)?.document ?? awsPolicyDocument(arn);
    // An invented document would pass for harmless, where a refusal leaves the policy unknown.
    if (!document) throw new ApiError(403, "AccessDenied", `The sandbox has no document for ${arn}.`);
    return {
      PolicyVersion: { Document: encodeURIComponent(document), VersionId: "v1", IsDefaultVersion: true },
    };
  },
  CreatePolicy({ world, params }) {
    const identity = newIdentity(world, "policy", params.text("PolicyName"), params.optionalText("Path"));
    if (world.state.policies.has(identity.arn)) {
      const message = `A policy called ${identity.name} already exists. Duplicate names are not allowed.`;
      throw new ApiError(409, "EntityAlreadyExists", message);
    }
    const document = params.text("PolicyDocument");
    checkPermissionsPolicy(document);
    world.state.policies.set(identity.arn, { ...identity, document });
    return { Policy: policyView(identity.arn, identity) };
  },
  /** No policy is evaluated: as in every call, all is allowed that no fault denies. */
  SimulatePrincipalPolicy(request) {
    const { world, params } = request;
    const source = params.text("PolicySourceArn");
    if (!source.includes(":iam::")) throw new ApiError(400, "InvalidInput", `Invalid Entity Arn: ${source}`);
    if (findPrincipal(world, source)?.arn !== source)
      throw noSuchEntity(`The entity ${source} cannot be found.`);
    const resources = params.texts("ResourceArns") ?? ["*"];
    return iamPage(
      request,
      "EvaluationResults",
      () => params.texts("ActionNames") ?? [],
      (action) => {
        const decision = world.denies(action) ? "implicitDeny" : "allowed";
        return {
          EvalActionName: action,
          EvalDecision: decision,
          ResourceSpecificResults: resources.map((arn) => ({
            EvalResourceName: arn,
            EvalResourceDecision: decision,
          })),
        };
      },
    );
  },
  ListOpenIDConnectProviders: ({ world }) => ({
    OpenIDConnectProviderList: [...world.state.oidcProviders.keys()].map((Arn) => ({ Arn })),
  }),
  GetOpenIDConnectProvider(request) {
    const provider = namedProvider(request);
    return {
      Url: provider.url,
      ClientIDList: provider.clientIds,
      ThumbprintList: provider.thumbprints,
      CreateDate: new Date(provider.createdAt),
      Tags: tagList(provider.tags),
    };
  },
  CreateOpenIDConnectProvider({ world, params, needs }) {
    const address = params.text("Url");
    if (!address.startsWith("https://")) throw validationError("The URL must begin with https://");
    const tags = params.pairs("Tags");
    if (tags) needs("iam:TagOpenIDConnectProvider");
    const url = address.slice("https://".length).replace(":443/", "/");
    const arn = world.iamArn(`oidc-provider/${url}`);
    if (world.state.oidcProviders.has(arn)) {
      throw new ApiError(409, "EntityAlreadyExists", `Provider with url ${address} already exists.`);
    }
    world.state.oidcProviders.set(arn, {
      arn,
      url,
      clientIds: params.texts("ClientIDList") ?? [],
      thumbprints: params.texts("ThumbprintList") ?? [digest(url).slice(0, 40)],
      tags: tags ?? {},
      createdAt: Date.now(),
    });
    return { OpenIDConnectProviderArn: arn, Tags: tags && tagList(tags) };
  },
  TagOpenIDConnectProvider(request) {
    const provider = namedProvider(request);
    provider.tags = { ...provider.tags, ...request.params.pairs("Tags") };
    return {};
  },
  AddClientIDToOpenIDConnectProvider(request) {
    const provider = namedProvider(request);
    provider.clientIds = [...new Set([...provider.clientIds, request.params.text("ClientID")])];
    return {};
  },
};
