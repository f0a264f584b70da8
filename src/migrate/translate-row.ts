import { whyDormant } from "../access/dormant.ts";
import { AUTO_NODE_POLICY, neededNodeType } from "../access/nodes.ts";
import { resolvePrincipal } from "../kinds/access-entry/live.ts";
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

/** The entry that gives the same access as a row, or why there can be none. */
export type Translation = { entry: Entry } | { obstacle: string };

const RESERVED = /^(?:system|eks|aws|amazon|iam):/;
const SESSION_NAME = /\{\{SessionName(?:Raw)?\}\}/g;

export function translateRow(row: Row, snapshot: Snapshot): Translation {
  const dormant = whyDormant(row, snapshot);
  if (dormant) return { obstacle: dormant };
  const principalArn = resolvePrincipal(row.arn, snapshot).arn;
  if (isServiceLinkedRole(principalArn))
    return { obstacle: "only its own service can give such a role an entry" };
  if (!parsePrincipal(principalArn) && parseArn(principalArn)?.resource !== "root") {
    return { obstacle: "an entry is only for an IAM role or user" };
  }
  if (!isLocalPrincipal(principalArn, snapshot) && principalArn.includes(":role/AWSReservedSSO_")) {
    return { obstacle: "an entry needs the role's path, which cannot be looked up in another account" };
  }
  const type = attemptOr(() => neededNodeType(row, snapshot), nodeTypeOf(row));
  return type ? nodeEntry(principalArn, type, row, snapshot) : standardEntry(principalArn, row);
}

function nodeEntry(principalArn: string, type: EntryType, row: Row, snapshot: Snapshot): Translation {
  if (!isLocalPrincipal(principalArn, snapshot) || parsePrincipal(principalArn)?.type !== "role") {
    return { obstacle: `an entry of type ${type} is only for a role in the cluster's account` };
  }
  const extra = groupsBeyond(type, row.groups);
  if (extra.length > 0)
    return { obstacle: `an entry of type ${type} cannot have the group ${extra.join(", ")}` };
  const policies = type === "EC2" ? [accessPolicy(AUTO_NODE_POLICY, principalArn)] : undefined;
  return { entry: { principalArn, type, policies } };
}

function standardEntry(principalArn: string, row: Row): Translation {
  const withAccount = (text: string): string =>
    text.replaceAll("{{AccountID}}", parseArn(principalArn)?.account ?? "");
  const admin = row.groups.includes(MASTERS_GROUP);
  const stated = row.groups.filter((group) => group !== EVERYONE).map(withAccount);
  // The cluster-admin policy allows all that a built-in group could.
  const groups = [...new Set(admin ? stated.filter((group) => !RESERVED.test(group)) : stated)];
  const refused = groups.filter((group) => RESERVED.test(group) || group.includes("{{"));
  if (refused.length > 0) return { obstacle: `an entry cannot have the group ${refused.join(", ")}` };

  const username = row.username && withAccount(row.username);
  const fault = username && usernameFault(username);
  if (fault) return { obstacle: `an entry cannot have the username ${username}, as ${fault}` };
  const policies = admin ? [clusterAdminPolicy(principalArn)] : [];
  return { entry: { principalArn, type: STANDARD, username: username ?? "", groups, policies } };
}

function usernameFault(username: string): string | undefined {
  if (RESERVED.test(username)) return "EKS reserves its prefix";
  if (username.replace(SESSION_NAME, "").includes("{{")) return "only the session name is filled in";
  const sessionAt = username.search(SESSION_NAME);
  const lacksColon = sessionAt >= 0 && !username.slice(0, sessionAt).includes(":");
  return lacksColon ? "EKS needs a colon before the session name" : undefined;
}
