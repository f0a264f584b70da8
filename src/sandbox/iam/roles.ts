import { ApiError, noSuchEntity, validationError } from "../core/errors.ts";
import type { Identity, Role, Tags } from "../core/state.ts";
import { parsePrincipal, randomText, tagFault } from "../core/values.ts";
import type { World } from "../core/world.ts";
import { checkPermissionsPolicy, checkTrustPolicy, sizeOf } from "./documents.ts";

/* IAM's rules for roles, which the API, stacks and scenes all go through. */

const ID_PREFIXES = { role: "AROA", user: "AIDA", policy: "ANPA" };

export function newIdentity(
  world: World,
  type: keyof typeof ID_PREFIXES,
  name: string,
  path = "/",
): Identity {
  const longest = type === "policy" ? 128 : 64;
  if (!/^[\w+=,.@-]+$/.test(name) || name.length > longest) {
    throw validationError(
      `The specified value for ${type}Name is invalid. It must have 1 to ${longest} alphanumeric characters or +=,.@_-`,
    );
  }
  if (!/^\/([!-~]+\/)?$/.test(path)) throw validationError("The specified value for path is invalid.");
  const arn = world.iamArn(`${type}${path}${name}`);
  return { name, path, arn, id: ID_PREFIXES[type] + randomText(17), createdAt: Date.now() };
}

export function findRole(world: World, name: string): Role | undefined {
  return world.state.roles.get(name.toLowerCase());
}

function required(role: Role | undefined, name: string): Role {
  if (!role) throw noSuchEntity(`The role with name ${name} cannot be found.`);
  return role;
}

export function getRole(world: World, name: string): Role {
  return required(findRole(world, name), name);
}

/** The role as IAM's reads show it. */
export function readRole(world: World, name: string): Role {
  return required(world.iamReadLag.view(findRole(world, name)), name);
}

/** Call before changing the role. Reads go on showing it as it is now. */
export function editRole(world: World, name: string): Role {
  const role = getRole(world, name);
  world.iamReadLag.changing(role);
  return role;
}

/** The role or user of this account that has the ARN's name, whatever its path. */
export function findPrincipal(world: World, arn: string): Identity | undefined {
  const principal = parsePrincipal(arn);
  if (principal?.account !== world.state.account) return undefined;
  const identities = principal.type === "role" ? world.state.roles : world.state.users;
  return identities.get(principal.name.toLowerCase());
}

export function policyExists(world: World, arn: string): boolean {
  const { partition, policies, missingPolicies } = world.state;
  if (arn.startsWith(`arn:${partition}:iam::aws:policy/`)) return !missingPolicies.includes(arn);
  return policies.has(arn);
}

function checkAttachable(world: World, arn: string): void {
  if (!policyExists(world, arn)) throw noSuchEntity(`Policy ${arn} does not exist or is not attachable.`);
}

export interface NewRole {
  name: string;
  trust: string;
  path?: string;
  boundary?: string;
  description?: string;
  maxSessionDuration?: number;
  tags?: Tags;
}

export function createRole(world: World, wanted: NewRole): Role {
  const identity = newIdentity(world, "role", wanted.name, wanted.path);
  if (findRole(world, wanted.name)) {
    throw new ApiError(409, "EntityAlreadyExists", `Role with name ${wanted.name} already exists.`);
  }
  checkTrustPolicy(wanted.trust, world.settings.trustPolicySize);
  const role: Role = {
    ...identity,
    trust: wanted.trust,
    attached: [],
    inline: new Map(),
    description: wanted.description,
    maxSessionDuration: wanted.maxSessionDuration ?? 3600,
    tags: {},
    instanceProfiles: [],
  };
  setBoundary(world, role, wanted.boundary);
  tagRole(role, wanted.tags ?? {});
  world.state.roles.set(role.name.toLowerCase(), role);
  world.iamLag.created(role);
  world.iamReadLag.created(role);
  return role;
}

export function deleteRole(world: World, role: Role): void {
  const conflict = (remedy: string) =>
    new ApiError(409, "DeleteConflict", `Cannot delete entity, must ${remedy} first.`);
  if (role.instanceProfiles.length > 0) throw conflict("remove roles from instance profile");
  if (role.attached.length > 0) throw conflict("detach all policies");
  if (role.inline.size > 0) throw conflict("delete policies");
  world.state.roles.delete(role.name.toLowerCase());
}

export function setTrust(world: World, role: Role, trust: string): void {
  checkTrustPolicy(trust, world.settings.trustPolicySize);
  world.iamLag.changing(role);
  role.trust = trust;
}

export function setBoundary(world: World, role: Role, arn: string | undefined): void {
  if (arn !== undefined) checkAttachable(world, arn);
  role.boundary = arn;
}

export function attachPolicy(world: World, role: Role, arn: string): void {
  checkAttachable(world, arn);
  if (role.attached.includes(arn)) return;
  if (role.attached.length >= world.settings.policiesPerRole) {
    const message = `Cannot exceed quota for PoliciesPerRole: ${world.settings.policiesPerRole}`;
    throw new ApiError(409, "LimitExceeded", message);
  }
  role.attached.push(arn);
}

export function detachPolicy(role: Role, arn: string): void {
  if (!role.attached.includes(arn)) throw noSuchEntity(`Policy ${arn} was not found.`);
  role.attached = role.attached.filter((other) => other !== arn);
}

export function putInlinePolicy(role: Role, name: string, document: string): void {
  if (!/^[\w+=,.@-]{1,128}$/.test(name)) {
    throw validationError(
      "The specified value for policyName is invalid. It must have 1 to 128 alphanumeric characters or +=,.@_-",
    );
  }
  checkPermissionsPolicy(document);
  const inline = new Map(role.inline).set(name, document);
  if (sizeOf([...inline.values()].join("")) > 10_240) {
    throw new ApiError(
      409,
      "LimitExceeded",
      `Maximum policy size of 10240 bytes exceeded for role ${role.name}`,
    );
  }
  role.inline = inline;
}

/** A role's tag keys ignore case. */
function withoutKeys(tags: Tags, keys: string[]): Tags {
  const dropped = new Set(keys.map((key) => key.toLowerCase()));
  return Object.fromEntries(Object.entries(tags).filter(([key]) => !dropped.has(key.toLowerCase())));
}

export function tagRole(role: Role, tags: Tags): void {
  const merged = { ...withoutKeys(role.tags, Object.keys(tags)), ...tags };
  const fault = tagFault(merged);
  if (fault) throw new ApiError(400, "InvalidInput", fault);
  if (Object.entries(tags).some((pair) => /[^\p{L}\p{Z}\p{N}_.:/=+\-@]/u.test(pair.join(""))))
    throw validationError(
      "Value at 'tags' failed to satisfy constraint: Member must satisfy regular expression pattern",
    );
  role.tags = merged;
}

export function untagRole(role: Role, keys: string[]): void {
  role.tags = withoutKeys(role.tags, keys);
}
