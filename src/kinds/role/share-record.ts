import { compareText, type JsonObject, type StringMap } from "../../model/json.ts";
import { ownerMark } from "../../model/ownership.ts";
import type { LiveCluster } from "../cluster/live.ts";
import type { LiveRole } from "../iam/live.ts";
import { isMarkedStatement } from "./direct-record.ts";
import { identityOfDirectRole, shortHash } from "./names.ts";
import { roleAddress, type RoleIdentity, type RolePurpose, type RoleSpec, usesOidc } from "./spec.ts";

/*
 * A shared role has one holder: its stack's cluster, or the one in its cluster tag. Each entry that joined it has
 * a tag and a trust statement of its own. Users' roles hold these marks, so none of them may ever change.
 */

export const SHARE_ANNOTATION = "idrecon/share-roles-with";

/** On a role that was made under the annotation: the cluster that may join it without one. */
export const INVITATION_TAG: string = SHARE_ANNOTATION;

const USER_TAG_PREFIX = "idrecon/user-";

/** Pod identity's statement names no cluster, so one serves all of its users. */
const PODS_SID = "idreconPods";

/** One entry of one cluster. */
export interface Sharer {
  region: string;
  cluster: string;
  identity: RoleIdentity;
}

export interface SharedUser extends Sharer {
  owner: string;
  /** The SharedIdentity that declares the entry. */
  sharedFrom?: string;
}

/** What a holder would have as tags. */
export function marksOfUser({ owner, sharedFrom }: SharedUser): StringMap {
  return ownerMark({ owner, sharedFrom });
}

export function invitation({ sharesWith, config }: RoleSpec): StringMap {
  return sharesWith && config.roleName ? { [INVITATION_TAG]: sharesWith } : {};
}

export function sharerOn({ region, name }: LiveCluster, { purpose, key, addon }: RoleIdentity): Sharer {
  return { region, cluster: name, identity: { purpose, key, addon } };
}

function sharerId({ region, cluster, identity }: Sharer): string {
  return shortHash(`${region} ${cluster} ${roleAddress(identity)}`, 8);
}

export function sameSharer(left: Sharer, right: Sharer): boolean {
  return sharerId(left) === sharerId(right);
}

export function userTagKey(user: Sharer): string {
  return `${USER_TAG_PREFIX}${sharerId(user)}`;
}

export function userTag(user: SharedUser): StringMap {
  const { purpose, key, addon = "" } = user.identity;
  const owner = user.sharedFrom ? `${user.owner}/${user.sharedFrom}` : user.owner;
  return { [userTagKey(user)]: [user.region, user.cluster, owner, purpose, key, addon].join(" ").trim() };
}

/** The entries that have joined a role. One that has since become its holder is still among them. */
export function recordedUsers(tags: StringMap): SharedUser[] {
  return Object.entries(tags)
    .filter(([name]) => name.startsWith(USER_TAG_PREFIX))
    .sort(([, left], [, right]) => compareText(left, right))
    .flatMap(([name, value]) => {
      const [region = "", cluster = "", marks = "", purpose, key = "", addon] = value.split(" ");
      const [owner = "", sharedFrom] = marks.split("/");
      const identity = { purpose: purpose as RolePurpose, key, addon };
      const user = { region, cluster, owner, sharedFrom, identity };
      return userTagKey(user) === name ? [user] : [];
    });
}

export function recordOfUser(tags: StringMap, self: Sharer): SharedUser | undefined {
  return recordedUsers(tags).find((user) => sameSharer(user, self));
}

/** This cluster's entries that use a role and do not hold it. */
export function usersOn(cluster: LiveCluster, tags: StringMap): SharedUser[] {
  const holder = identityOfDirectRole(tags, cluster);
  return recordedUsers(tags).filter(
    (user) =>
      sameSharer(user, sharerOn(cluster, user.identity)) &&
      !(holder && sameSharer(user, sharerOn(cluster, holder))),
  );
}

export function userSid(user: Sharer): string {
  return usesOidc(user.identity) ? `idrecon${sharerId(user)}` : PODS_SID;
}

export function statementsOfUsers(trust: JsonObject[], users: Sharer[]): JsonObject[] {
  const sids = users.map(userSid);
  return trust.filter(({ Sid }) => typeof Sid === "string" && sids.includes(Sid));
}

/** The holder's own trust on a role with no stack. One that took the role over keeps the Sid that it joined with. */
export function holdersTrust(role: LiveRole, cluster: LiveCluster): JsonObject[] {
  const marked = role.trust.filter(isMarkedStatement);
  const identity = identityOfDirectRole(role.tags, cluster);
  return identity ? [...marked, ...statementsOfUsers(role.trust, [sharerOn(cluster, identity)])] : marked;
}

/** The trust that other entries than `self` added when they joined. */
export function othersTrust(role: LiveRole | undefined, self: Sharer): JsonObject[] {
  if (!role) return [];
  const others = recordedUsers(role.tags).filter((user) => !sameSharer(user, self));
  return statementsOfUsers(role.trust, others);
}
