import { namesSubject, subjectsIn, trustsPods } from "../../iam/trust.ts";
import { type Address } from "../../model/address.ts";
import { nameInArn, samePrincipal } from "../../model/arn.ts";
import type { RoleContent } from "../../model/effect.ts";
import { groupBy } from "../../model/group.ts";
import { attempt, attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { addonFact } from "../addon/live.ts";
import { associationFact } from "../association/live.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact, workloadRolesFact } from "../iam/live.ts";
import { annotatedRole, serviceAccountFact } from "../service-account/live.ts";
import {
  clusterOfStack,
  clusterStacksFact,
  type LiveStack,
  stackFact,
  stackRolesFact,
} from "../stack/live.ts";
import {
  directRoleName,
  earliestStackName,
  eksctlStackName,
  hasGarbledTags,
  hashedStackName,
  identityOfDirectRole,
  identityOfStack,
  isLegalStackName,
} from "./names.ts";
import {
  formerIdentity,
  isRoleOnly,
  mayInherit,
  roleAddress,
  type RoleIdentity,
  type RoleSpec,
  usesOidc,
} from "./spec.ts";
import { usersOn } from "./share-record.ts";
import { restoredTemplate } from "./stack-template.ts";
import { emptyTemplate, readTemplate, type TemplateRole } from "./template.ts";

export type RoleHolder = { type: "stack"; stack: LiveStack } | { type: "direct"; role: LiveRole };

/** Another entry holds the role, and this one has joined it. */
export type Share = { type: "shared"; role: LiveRole };

export type RoleLocation =
  /** `inherited`: it was made as the IRSA role of the same ServiceAccount or add-on. `unusedStack`: the entry's too, and unused. */
  | (RoleHolder & { inherited?: boolean; unusedStack?: LiveStack })
  | Share
  /** A stack has the name, and nothing shows whose it is. */
  | { type: "contested"; stack: LiveStack }
  | { type: "nowhere"; stackName: string };

/** Finds what holds a declared role: its stack, or our tags on the role itself. */
export function locateRole(spec: RoleSpec, snapshot: Snapshot): RoleLocation {
  const location = locateOwn(spec, snapshot);
  return (location.type === "nowhere" && spec.predecessor?.locate(snapshot)) || location;
}

function locateOwn(spec: RoleSpec, snapshot: Snapshot): RoleLocation {
  const own = locateAs(spec, spec, snapshot);
  if (own.type === "stack") return holderInUse(own.stack, spec, snapshot) ?? own;
  return own.type === "direct" || own.type === "shared" ? own : (inheritedRole(spec, snapshot) ?? own);
}

/** A failed eksctl command leaves a stack beside the workload's holder. The one whose role is in use wins. */
function holderInUse(unusedStack: LiveStack, spec: RoleSpec, snapshot: Snapshot): RoleLocation | undefined {
  const used = attemptOr(() => rolesInUse(spec, snapshot), []);
  const isUsed = (arn: string | undefined): boolean => used.some((other) => samePrincipal(other, arn));
  if (used.length === 0 || isUsed(unusedStack.roleArn)) return undefined;
  const role = findDirectRole(spec, spec, snapshot);
  const direct = role && locationByTags(role, roleAddress(spec), snapshot);
  if (direct && isUsed(role.arn)) return direct.type === "direct" ? { ...direct, unusedStack } : direct;
  const inherited = inheritedRole(spec, snapshot);
  if (inherited && isUsed(heldRoleArn(inherited))) return { ...inherited, unusedStack };
  const cluster = snapshot.get(clusterFact).name;
  const names = [hashedStackName(cluster, spec), earliestStackName(cluster, spec)];
  const stack = names
    .map((name) => name && snapshot.get(stackFact, name))
    .find((item) => item && isUsed(item.roleArn));
  return stack ? { type: "stack", stack, unusedStack } : undefined;
}

function rolesInUse(spec: RoleSpec, snapshot: Snapshot): string[] {
  const isAnnotated = spec.purpose === "irsa" && !spec.roleOnly;
  const annotated = isAnnotated ? annotatedRole(snapshot.get(serviceAccountFact, spec.key)) : undefined;
  return [...boundRoles(spec, snapshot), ...(annotated ? [annotated] : [])];
}

function inheritedRole(spec: RoleSpec, snapshot: Snapshot): (RoleHolder & { inherited: true }) | undefined {
  if (!mayInherit(spec)) return undefined;
  const former = locateAs(formerIdentity(spec), spec, snapshot);
  if (former.type !== "stack" && former.type !== "direct") return undefined;
  const arn = heldRoleArn(former);
  if (!arn) return undefined;
  const association = snapshot.get(associationFact, spec.key);
  const migrated = association
    ? samePrincipal(association.roleArn, arn)
    : snapshot.get(roleFact, nameInArn(arn))?.trust.some(trustsPods);
  return migrated ? { ...former, inherited: true } : undefined;
}

export function heldRoleArn(holder: RoleHolder): string | undefined {
  return holder.type === "stack" ? holder.stack.roleArn : holder.role.arn;
}

/** `stated` gives what the file says the role holds, which can vouch for text that GetTemplate lost. */
export function templateRoleOf(
  stack: LiveStack,
  snapshot: Snapshot,
  stated?: () => RoleContent,
): TemplateRole | undefined {
  return readTemplate(restoredTemplate(stack, snapshot, stated), snapshot.get(clusterFact), stack.name);
}

function locateAs(identity: RoleIdentity, spec: RoleSpec, snapshot: Snapshot): RoleLocation {
  const found = findStack(identity, spec, snapshot);
  if (found.type === "stack") return found;
  const role = findDirectRole(identity, spec, snapshot);
  return (role && locationByTags(role, roleAddress(identity), snapshot)) ?? found;
}

/** What a role's tags make it to the entry at an address, if anything. */
export function locationByTags(
  role: LiveRole,
  address: Address,
  snapshot: Snapshot,
): Extract<RoleHolder, { type: "direct" }> | Share | undefined {
  const cluster = snapshot.get(clusterFact);
  const holder = identityOfDirectRole(role.tags, cluster);
  if (holder && roleAddress(holder) === address) return { type: "direct", role };
  const isUser = usersOn(cluster, role.tags).some(({ identity }) => roleAddress(identity) === address);
  return isUser ? { type: "shared", role } : undefined;
}

function findStack(identity: RoleIdentity, spec: RoleSpec, snapshot: Snapshot): RoleLocation {
  const cluster = snapshot.get(clusterFact).name;
  const plainName = eksctlStackName(cluster, identity);
  const legal = isLegalStackName(plainName);
  const plain = legal ? snapshot.get(stackFact, plainName) : undefined;
  const whose = plain && ownerOf(plain, identity, spec, snapshot);
  if (plain && whose === "this entry") return { type: "stack", stack: plain };

  const hashedName = hashedStackName(cluster, identity);
  snapshot.expect(clusterStacksFact);
  const hashed = snapshot.get(stackFact, hashedName);
  if (hashed)
    return {
      type: ownerOf(hashed, identity, spec, snapshot) === "this entry" ? "stack" : "contested",
      stack: hashed,
    };

  const listed = listedStack(identity, spec, snapshot);
  if (listed) return { type: "stack", stack: listed };
  if (plain && whose === "unknown" && !spec.stackNameTaken) return { type: "contested", stack: plain };
  return { type: "nowhere", stackName: legal && !plain && !spec.stackNameTaken ? plainName : hashedName };
}

function ownerOf(
  stack: LiveStack,
  identity: RoleIdentity,
  spec: RoleSpec,
  snapshot: Snapshot,
): "this entry" | "another" | "unknown" {
  const cluster = snapshot.get(clusterFact);
  const taggedCluster = clusterOfStack(stack);
  if (taggedCluster !== undefined && taggedCluster !== cluster.name) return "another";
  const tagged = identityOfStack(stack);
  if (tagged && taggedCluster)
    return roleAddress(tagged) === roleAddress(identity) ? "this entry" : "another";

  const template = usesOidc(identity) ? templateRoleOf(stack, snapshot) : undefined;
  const trust = template?.trust ?? [];
  if (spec.users.some((key) => namesSubject(trust, cluster.providerArn ?? "", key))) return "this entry";
  if (boundRoles(spec, snapshot).some((arn) => samePrincipal(arn, stack.roleArn))) return "this entry";
  // With its OIDC trust and its association gone, as in the middle of a delete, only the description is left.
  const isMigrated = taggedCluster && hasGarbledTags(stack) && trust.flatMap(subjectsIn).length === 0;
  if (isMigrated && template?.template.Description === emptyTemplate(identity).Description)
    return "this entry";
  const namesakes = trust.flatMap(subjectsIn).map((subject) => subject.split(":").slice(2).join("/"));
  return namesakes.some((key) => eksctlStackName(cluster.name, { ...identity, key }) === stack.name)
    ? "another"
    : "unknown";
}

/** The roles that EKS now gives to the entry's ServiceAccounts. */
function boundRoles(spec: RoleSpec, snapshot: Snapshot): string[] {
  const associated = spec.users.map((key) => snapshot.get(associationFact, key)?.roleArn);
  const ofAddon = spec.addon && snapshot.get(addonFact, spec.addon.toLowerCase())?.irsaRoleArn;
  return [...associated, ofAddon].filter((arn): arn is string => Boolean(arn));
}

const stacksByAddress = new WeakMap<LiveStack[], Map<string, LiveStack>>();

/** A stack under neither of our names: one with the identifying tag, or one from eksctl 0.165. */
function listedStack(identity: RoleIdentity, spec: RoleSpec, snapshot: Snapshot): LiveStack | undefined {
  const cluster = snapshot.get(clusterFact).name;
  const stacks = attempt(() => snapshot.get(clusterStacksFact));
  if (stacks instanceof Unreadable) {
    // Our two names for it were read directly, so a refused listing can hide only a hand-named stack.
    if (stacks.denied) return undefined;
    throw stacks;
  }
  let index = stacksByAddress.get(stacks);
  if (!index) {
    index = new Map();
    for (const stack of stacks.filter((item) => clusterOfStack(item) === cluster)) {
      const tagged = identityOfStack(stack);
      index.set(tagged ? roleAddress(tagged) : stack.name, stack);
    }
    stacksByAddress.set(stacks, index);
  }
  const listed = index.get(roleAddress(identity)) ?? index.get(earliestStackName(cluster, identity) ?? "");
  const stack = listed && snapshot.get(stackFact, listed.name);
  return stack && ownerOf(stack, identity, spec, snapshot) === "this entry" ? stack : undefined;
}

function findDirectRole(identity: RoleIdentity, spec: RoleSpec, snapshot: Snapshot): LiveRole | undefined {
  const cluster = snapshot.get(clusterFact);
  const isIt = (role: LiveRole | undefined): role is LiveRole =>
    role !== undefined && locationByTags(role, roleAddress(identity), snapshot) !== undefined;
  const among = (names: string[]): LiveRole | undefined =>
    names.map((name) => snapshot.get(roleFact, name)).find(isIt);

  const stated = spec.config.roleName ? [spec.config.roleName] : [];
  const named = among(stated) ?? among([directRoleName(cluster, identity)]);
  // If the file has dropped its roleName, the role is found through the objects that use it.
  const bound = named ?? among(boundRoles(spec, snapshot).map(nameInArn));
  if (bound) return bound;
  if (spec.purpose === "irsa" && !spec.roleOnly) {
    const account = attempt(() => snapshot.get(serviceAccountFact, spec.key));
    if (account instanceof Unreadable) return directRolesAt(roleAddress(identity), snapshot)[0];
    const annotated = annotatedRole(account);
    const found = annotated ? among([nameInArn(annotated)]) : undefined;
    if (found) return found;
  }
  return spec.findByTags || isRoleOnly(spec) ? directRolesAt(roleAddress(identity), snapshot)[0] : undefined;
}

const directRolesByAddress = new WeakMap<LiveRole[], Map<Address | undefined, LiveRole[]>>();

/** The roles with no stack whose tags give them an address. This lists the account's roles. */
export function directRolesAt(address: Address, snapshot: Snapshot): LiveRole[] {
  const cluster = snapshot.get(clusterFact);
  const addressInTags = (role: LiveRole | undefined): Address | undefined => {
    const identity = role && identityOfDirectRole(role.tags, cluster);
    return identity && roleAddress(identity);
  };
  const roles = attempt(() => snapshot.get(workloadRolesFact));
  if (roles instanceof Unreadable) {
    // Its usual names were read directly, so a refused listing can hide only a role whose roleName was dropped.
    if (roles.denied) return [];
    throw roles;
  }
  const index = directRolesByAddress.get(roles) ?? groupBy(roles, addressInTags);
  directRolesByAddress.set(roles, index);
  return (index.get(address) ?? []).flatMap(({ name }) => {
    const role = snapshot.get(roleFact, name);
    return role && addressInTags(role) === address ? [role] : [];
  });
}

/** The roles of a stack that exist in IAM. A stack that failed has no output to name them. */
export function rolesLeftBy(stack: LiveStack, snapshot: Snapshot): LiveRole[] {
  const names = stack.roleArn ? [nameInArn(stack.roleArn)] : snapshot.get(stackRolesFact, stack.id);
  return names.map((name) => snapshot.get(roleFact, name)).filter((role) => role !== undefined);
}
