import { whyDormant } from "./dormant.ts";
import { rbacGrants } from "./kubernetes/rbac.ts";
import { AUTO_NODE_POLICY, neededNodeType } from "./nodes.ts";
import { liveWorld } from "./world.ts";
import { resolvePrincipal } from "../kinds/access-entry/live.ts";
import { EDIT_AWS_AUTH } from "../kinds/aws-auth/live.ts";
import { isLocalPrincipal } from "../kinds/iam/live.ts";
import {
  accessPolicy,
  clusterAdminPolicy,
  EVERYONE,
  groupsBeyond,
  MASTERS_GROUP,
  nodeTypeOf,
  type Row,
  STANDARD,
} from "../model/access.ts";
import { isServiceLinkedRole, parseArn, parsePrincipal } from "../model/arn.ts";
import type { AccessEntryConfig, EntryType } from "../model/config.ts";
import { attemptOr, type Snapshot } from "../model/snapshot.ts";

export type Entry = Omit<AccessEntryConfig, "at">;

/** Why a row can have no entry, and what to do about it. */
export interface RowObstacle {
  obstacle: string;
  fix: string;
}

/** The entry that gives the same access as a row, or why there can be none. */
export type Translation = { entry: Entry } | RowObstacle;

const RESERVED = /^(?:system|eks|aws|amazon|iam):/;
const SESSION_NAME = /\{\{SessionName(?:Raw)?\}\}/g;

/** A migration reads no entry from the file, so one that is declared there takes an apply. */
export const DECLARE_ENTRY = "under accessConfig.accessEntries, and apply";

/** `usernamePrefix` goes before a username that lacks the colon that EKS needs. */
export function translateRow(row: Row, snapshot: Snapshot, usernamePrefix?: string): Translation {
  const dormant = whyDormant(row, snapshot);
  if (dormant) {
    const fix = `If it needs access, declare an entry for it ${DECLARE_ENTRY}. Otherwise remove the row.`;
    return { obstacle: dormant, fix };
  }
  const principalArn = resolvePrincipal(row.arn, snapshot).arn;
  if (isServiceLinkedRole(principalArn)) {
    return {
      obstacle: "only its own service can give such a role an entry",
      fix: "Have that service make its entry, or remove the row if the service is no longer used.",
    };
  }
  if (!parsePrincipal(principalArn) && parseArn(principalArn)?.resource !== "root") {
    return {
      obstacle: "an entry is only for an IAM role or user",
      fix: "Give the access to a role or a user, then remove the row.",
    };
  }
  if (!isLocalPrincipal(principalArn, snapshot) && principalArn.includes(":role/AWSReservedSSO_")) {
    return {
      obstacle: "an entry needs the role's path, which cannot be looked up in another account",
      fix: `Declare an entry with the role's full ARN ${DECLARE_ENTRY}.`,
    };
  }
  const type = attemptOr(() => neededNodeType(row, snapshot), nodeTypeOf(row));
  if (type) return nodeEntry(principalArn, type, row, snapshot);
  if (!usernamePrefix || !row.username || !lacksColon(row.username)) return standardEntry(principalArn, row);
  return renamedEntry(principalArn, row, `${usernamePrefix}:${row.username}`, snapshot);
}

export function extraNodeGroups(type: EntryType, row: Row): RowObstacle | undefined {
  const extra = groupsBeyond(type, row.groups);
  if (extra.length === 0) return undefined;
  return {
    obstacle: `an entry of type ${type} cannot have the group ${extra.join(", ")}`,
    fix: `Take that group out of the row with ${EDIT_AWS_AUTH}, and run again.`,
  };
}

function nodeEntry(principalArn: string, type: EntryType, row: Row, snapshot: Snapshot): Translation {
  if (!isLocalPrincipal(principalArn, snapshot) || parsePrincipal(principalArn)?.type !== "role") {
    return {
      obstacle: `an entry of type ${type} is only for a role in the cluster's account`,
      fix: "Give those nodes a role of this account, then remove the row.",
    };
  }
  const policies = type === "EC2" ? [accessPolicy(AUTO_NODE_POLICY, principalArn)] : undefined;
  return extraNodeGroups(type, row) ?? { entry: { principalArn, type, policies } };
}

/** What is bound to the old usernames is lost, and the plan has to be able to show that. */
function renamedEntry(principalArn: string, row: Row, username: string, snapshot: Snapshot): Translation {
  const isAdmin = row.groups.includes(MASTERS_GROUP);
  const unread = !isAdmin && rbacGrants({ username, groups: [] }, liveWorld(snapshot)).unread;
  if (unread) throw unread;
  return standardEntry(principalArn, { ...row, username });
}

function standardEntry(principalArn: string, row: Row): Translation {
  const withAccount = (text: string): string =>
    text.replaceAll("{{AccountID}}", parseArn(principalArn)?.account ?? "");
  const admin = row.groups.includes(MASTERS_GROUP);
  const stated = row.groups.filter((group) => group !== EVERYONE).map(withAccount);
  // The cluster-admin policy allows all that a built-in group could.
  const groups = [...new Set(admin ? stated.filter((group) => !RESERVED.test(group)) : stated)];
  const refused = groups.filter((group) => RESERVED.test(group) || group.includes("{{"));
  if (refused.length > 0)
    return { obstacle: `an entry cannot have the group ${refused.join(", ")}`, fix: renameAdvice("group") };

  const username = row.username && withAccount(row.username);
  const fault = username && usernameObstacle(username);
  if (fault) return fault;
  const policies = admin ? [clusterAdminPolicy(principalArn)] : [];
  return { entry: { principalArn, type: STANDARD, username: username ?? "", groups, policies } };
}

function lacksColon(username: string): boolean {
  const sessionAt = username.search(SESSION_NAME);
  return sessionAt >= 0 && !username.slice(0, sessionAt).includes(":");
}

function usernameObstacle(username: string): RowObstacle | undefined {
  const refused = (cause: string, fix = renameAdvice("username")): RowObstacle => ({
    obstacle: `an entry cannot have the username ${username}, as ${cause}`,
    fix,
  });
  if (RESERVED.test(username)) return refused("EKS reserves its prefix");
  if (username.replace(SESSION_NAME, "").includes("{{")) return refused("only the session name is filled in");
  if (!lacksColon(username)) return undefined;
  return refused(
    "EKS needs a colon before the session name",
    `Migrate with --username-prefix team, which makes it team:${username}. Where RBAC binds one of its users by name, first bind team:NAME too.`,
  );
}

function renameAdvice(what: string): string {
  return `Bind the same RBAC roles to another ${what}, then declare an entry with it ${DECLARE_ENTRY}.`;
}
