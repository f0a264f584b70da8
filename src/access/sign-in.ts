import {
  defaultUsername,
  entryPrincipals,
  type LiveEntry,
  outlivedPrincipal,
  resolvePrincipal,
} from "../kinds/access-entry/live.ts";
import { awsAuthFact, effectiveRows } from "../kinds/aws-auth/live.ts";
import { type EntryState, nodeTypeOf, type Row, STANDARD } from "../model/access.ts";
import { distinctPrincipals, parseArn } from "../model/arn.ts";
import type { AccessPolicy, EntryType } from "../model/config.ts";
import { attemptOr, type Snapshot } from "../model/snapshot.ts";
import { whyDormant } from "./dormant.ts";
import type { World } from "./world.ts";

/** Who a principal is in the cluster, by its entry, its row or its account. */
export interface Access {
  via: "entry" | "row" | "account";
  /** The type of entry that it has or would need, if it is a node's role. */
  nodeType?: EntryType;
  username?: string;
  /** The username that EKS gives it when none is stated. */
  defaultUsername: string;
  groups: string[];
  policies: AccessPolicy[];
}

export function accessByEntry(arn: string, { type, username, groups, policies }: EntryState): Access {
  const nodeType = type === STANDARD ? undefined : type;
  return { via: "entry", nodeType, ...usernames(arn, username), groups, policies };
}

export function accessByRow(row: Row): Access {
  const { arn, username } = row;
  const groups = row.groups.map((group) => filledIn(group, arn));
  return { via: "row", nodeType: nodeTypeOf(row), ...usernames(arn, username), groups, policies: [] };
}

export function accessByAccount(arn: string): Access {
  return { via: "account", ...usernames(arn, undefined), groups: [], policies: [] };
}

function usernames(arn: string, username: string | undefined): Pick<Access, "username" | "defaultUsername"> {
  return { username: username && filledIn(username, arn), defaultUsername: defaultUsername(arn) };
}

/**
 * Expands the templates that depend only on the principal. An IAM user has no session, so its session name is
 * empty.
 */
function filledIn(name: string, arn: string): string {
  if (!name.includes("{{")) return name;
  const filled = name.replaceAll("{{AccountID}}", parseArn(arn)?.account ?? "");
  return /^arn:[^/]*:user\//.test(arn) ? filled.replace(/\{\{SessionName(?:Raw)?\}\}/g, "") : filled;
}

/** An entry wins outright; a row counts only without one, and a listed account only without either. */
export function accessOf(world: World, arn: string): Access | undefined {
  const entry = world.mode === "CONFIG_MAP" ? undefined : world.entry(arn);
  if (entry) return accessByEntry(arn, entry);
  if (world.mode === "API") return undefined;
  const row = world.row(arn);
  if (row) return accessByRow(row);
  return world.hasAccount(parseArn(arn)?.account ?? "") ? accessByAccount(arn) : undefined;
}

/** Whether an entry is bound to an earlier principal of the same name. One that is only planned is not. */
export function isDeadEntry(entry: EntryState | LiveEntry, arn: string, snapshot: Snapshot): boolean {
  return "createdAt" in entry && outlivedPrincipal(entry, resolvePrincipal(arn, snapshot).live);
}

/** A dead entry gives nothing and hides nothing, so its principal may be getting in by its row. */
export function withoutDeadEntries(world: World): World {
  return {
    ...world,
    entry(arn) {
      const entry = world.entry(arn);
      return entry && attemptOr(() => isDeadEntry(entry, arn, world.snapshot), false) ? undefined : entry;
    },
  };
}

/** Whether somebody can use the entry or the row that counts for a principal. */
export function canSignIn(arn: string, world: World): boolean {
  const { snapshot } = world;
  const entry = world.mode === "CONFIG_MAP" ? undefined : world.entry(arn);
  if (entry) return !resolvePrincipal(arn, snapshot).missing && !isDeadEntry(entry, arn, snapshot);
  const row = world.mode === "API" ? undefined : world.row(arn);
  return row
    ? !whyDormant(row, snapshot)
    : accessOf(world, arn) !== undefined && !resolvePrincipal(arn, snapshot).missing;
}

/** The live aws-auth rows that count in the world's mode. None if they cannot be read. */
export function readableRows({ mode, snapshot }: World): Row[] {
  return mode === "API" ? [] : attemptOr(() => effectiveRows(snapshot.get(awsAuthFact)), []);
}

/** The principals whose entry or row the world's effects create or update. */
export function plannedPrincipals(world: World): string[] {
  return world.effects().flatMap((effect) => ("arn" in effect && effect.after ? [effect.arn] : []));
}

/** Every principal that has an entry or a row in `world`, each in one spelling. */
export function listedPrincipals(world: World): string[] {
  return distinctPrincipals([
    ...readableRows(world).map(({ arn }) => arn),
    ...entryPrincipals(world.snapshot),
    ...plannedPrincipals(world),
  ]);
}
