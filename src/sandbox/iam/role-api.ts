import { ApiError, noSuchEntity } from "../core/errors.ts";
import type { Document, Role } from "../core/state.ts";
import { lastSegment, tagList } from "../core/values.ts";
import type { ApiRequest, Operations, World } from "../core/world.ts";
import { encodeDocument } from "./documents.ts";
import { iamPage, underPath } from "./listing.ts";
import * as roles from "./roles.ts";

function coreView(role: Role): Document {
  return {
    Path: role.path,
    RoleName: role.name,
    RoleId: role.id,
    Arn: role.arn,
    CreateDate: new Date(role.createdAt),
    AssumeRolePolicyDocument: encodeDocument(role.trust),
  };
}

function listedView(role: Role): Document {
  return { ...coreView(role), Description: role.description, MaxSessionDuration: role.maxSessionDuration };
}

function boundaryView(role: Role): Document | undefined {
  if (!role.boundary) return undefined;
  return { PermissionsBoundaryType: "Policy", PermissionsBoundaryArn: role.boundary };
}

function lastUsedView({ lastUsedAt }: Role): Document {
  return lastUsedAt === undefined ? {} : { LastUsedDate: new Date(lastUsedAt) };
}

function fullView(role: Role): Document {
  const tags = tagList(role.tags);
  return {
    ...listedView(role),
    PermissionsBoundary: boundaryView(role),
    RoleLastUsed: lastUsedView(role),
    Tags: tags.length ? tags : undefined,
  };
}

function attachmentView(arn: string): Document {
  return { PolicyName: lastSegment(arn), PolicyArn: arn };
}

function profileView(world: World, role: Role, name: string): Document {
  return {
    Path: "/",
    InstanceProfileName: name,
    InstanceProfileId: role.id.replace("AROA", "AIPA"),
    Arn: world.iamArn(`instance-profile/${name}`),
    CreateDate: new Date(role.createdAt),
    Roles: [coreView(role)],
  };
}

function detailView(world: World, role: Role): Document {
  return {
    ...coreView(role),
    InstanceProfileList: role.instanceProfiles.map((name) => profileView(world, role, name)),
    RolePolicyList: [...role.inline].map(([name, text]) => ({
      PolicyName: name,
      PolicyDocument: encodeDocument(text),
    })),
    AttachedManagedPolicies: role.attached.map(attachmentView),
    PermissionsBoundary: boundaryView(role),
    RoleLastUsed: lastUsedView(role),
    Tags: tagList(role.tags),
  };
}

function named({ world, params }: ApiRequest): Role {
  return roles.readRole(world, params.text("RoleName"));
}

function visibleRoles(world: World): Map<string, Role> {
  const pairs = [...world.state.roles].flatMap(([key, role]) => {
    const shown = world.iamReadLag.view(role);
    return shown ? [[key, shown] as const] : [];
  });
  return new Map(pairs);
}

function inlinePolicy(role: Role, name: string): string {
  const document = role.inline.get(name);
  if (document === undefined) throw noSuchEntity(`The role policy with name ${name} cannot be found.`);
  return document;
}

/** An operation that changes the named role and has no result. */
function edit(change: (role: Role, request: ApiRequest) => void): (request: ApiRequest) => Document {
  return (request) => {
    const role = roles.editRole(request.world, request.params.text("RoleName"));
    if (role.path.startsWith("/aws-service-role/")) {
      const message = `Cannot perform the operation on the protected role '${role.name}' - this role is only modifiable by AWS`;
      throw new ApiError(400, "UnmodifiableEntity", message);
    }
    change(role, request);
    return {};
  };
}

export const ROLE_OPERATIONS: Operations = {
  GetRole: (request) => ({ Role: fullView(named(request)) }),
  ListRoles: (request) =>
    iamPage(request, "Roles", () => underPath(request, visibleRoles(request.world)), listedView),
  GetAccountAuthorizationDetails(request) {
    const { world, params } = request;
    if (params.texts("Filter")?.join() !== "Role") {
      throw new ApiError(
        400,
        "InvalidInput",
        "The sandbox answers GetAccountAuthorizationDetails only for Filter Role.",
      );
    }
    const list = () => visibleRoles(world).values();
    const page = iamPage(request, "RoleDetailList", list, (role) => detailView(world, role));
    return { UserDetailList: [], GroupDetailList: [], Policies: [], ...page };
  },
  ListAttachedRolePolicies: (request) =>
    iamPage(request, "AttachedPolicies", () => named(request).attached, attachmentView),
  ListRolePolicies: (request) => iamPage(request, "PolicyNames", () => named(request).inline.keys()),
  ListRoleTags: (request) => iamPage(request, "Tags", () => tagList(named(request).tags)),
  ListInstanceProfilesForRole(request) {
    const role = named(request);
    const list = () => role.instanceProfiles.map((name) => profileView(request.world, role, name));
    return iamPage(request, "InstanceProfiles", list);
  },
  GetRolePolicy(request) {
    const role = named(request);
    const name = request.params.text("PolicyName");
    return {
      RoleName: role.name,
      PolicyName: name,
      PolicyDocument: encodeDocument(inlinePolicy(role, name)),
    };
  },
  CreateRole({ world, params, needs }) {
    const tags = params.pairs("Tags");
    if (tags) needs("iam:TagRole");
    const role = roles.createRole(world, {
      name: params.text("RoleName"),
      trust: params.text("AssumeRolePolicyDocument"),
      path: params.optionalText("Path"),
      boundary: params.optionalText("PermissionsBoundary"),
      description: params.optionalText("Description"),
      maxSessionDuration: params.integer("MaxSessionDuration", 3600, 43_200),
      tags,
    });
    return { Role: fullView(role) };
  },
  DeleteRole: edit((role, { world }) => roles.deleteRole(world, role)),
  UpdateAssumeRolePolicy: edit((role, { world, params }) =>
    roles.setTrust(world, role, params.text("PolicyDocument")),
  ),
  AttachRolePolicy: edit((role, { world, params }) =>
    roles.attachPolicy(world, role, params.text("PolicyArn")),
  ),
  DetachRolePolicy: edit((role, { params }) => roles.detachPolicy(role, params.text("PolicyArn"))),
  PutRolePolicy: edit((role, { params }) =>
    roles.putInlinePolicy(role, params.text("PolicyName"), params.text("PolicyDocument")),
  ),
  DeleteRolePolicy: edit((role, { params }) => {
    const name = params.text("PolicyName");
    inlinePolicy(role, name);
    role.inline.delete(name);
  }),
  PutRolePermissionsBoundary: edit((role, { world, params }) =>
    roles.setBoundary(world, role, params.text("PermissionsBoundary")),
  ),
  DeleteRolePermissionsBoundary: edit((role, { world }) => {
    if (!role.boundary) throw noSuchEntity(`The role ${role.name} has no permissions boundary.`);
    roles.setBoundary(world, role, undefined);
  }),
  TagRole: edit((role, { params }) => roles.tagRole(role, params.pairs("Tags") ?? {})),
  UntagRole: edit((role, { params }) => roles.untagRole(role, params.texts("TagKeys") ?? [])),
};
