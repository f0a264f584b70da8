import {
  type AccessEffect,
  type EntryState,
  grantsClusterAdmin,
  MASTERS_GROUP,
  nodeTypeOf,
  type Row,
  STANDARD,
} from "../model/access.ts";
import { parseArn, principalKey } from "../model/arn.ts";
import type { AccessPolicy, AuthenticationMode } from "../model/config.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { entryIndex, liveEntry } from "../kinds/access-entry/live.ts";
import { awsAuthFact, effectiveRow, rowKey } from "../kinds/aws-auth/live.ts";
import { clusterFact } from "../kinds/cluster/live.ts";

/** All that decides who may enter a cluster, as it is or as it would be. Nothing is read until asked for. */
export interface World {
  mode: AuthenticationMode;
  entry(arn: string): EntryState | undefined;
  row(arn: string): Row | undefined;
  hasAccount(account: string): boolean;
}

/** What one principal may do in the cluster. */
export interface Access {
  via: "entry" | "row" | "account";
  /** The type of entry that it has or would need, if it is a node's role. */
  nodeType?: string;
  username?: string;
  groups: string[];
  policies: AccessPolicy[];
  admin: boolean;
}

/** A principal may be spelled with its path or without, or as a session of it. */
export function liveWorld(snapshot: Snapshot): World {
  return {
    mode: snapshot.get(clusterFact).mode,
    entry(arn) {
      const spellings = entryIndex(snapshot).get(principalKey(arn)) ?? [];
      const candidates =
        spellings.includes(arn) || arn.includes(":assumed-role/") ? spellings : [...spellings, arn];
      return candidates.map((spelling) => liveEntry(spelling, snapshot)).find((entry) => entry !== undefined);
    },
    row: (arn) => effectiveRow(snapshot.get(awsAuthFact), arn),
    hasAccount: (account) => snapshot.get(awsAuthFact).accounts.includes(account),
  };
}

/** Effects by what they are about, so that one index serves every guard. */
export type EffectIndex = Map<string, AccessEffect>;

export function effectKey(effect: AccessEffect): string {
  if (effect.type === "entry") return `entry ${principalKey(effect.arn)}`;
  if (effect.type === "row") return `row ${rowKey(effect.arn)}`;
  return effect.type === "account" ? `account ${effect.account}` : "mode";
}

export function indexEffects(effects: AccessEffect[]): EffectIndex {
  return new Map(effects.map((effect) => [effectKey(effect), effect]));
}

export function withEffects(world: World, effects: EffectIndex): World {
  const mode = effects.get("mode");
  return {
    mode: mode?.type === "mode" ? mode.mode : world.mode,
    entry(arn) {
      const effect = effects.get(effectKey({ type: "entry", arn }));
      return effect?.type === "entry" ? effect.after : world.entry(arn);
    },
    row(arn) {
      const effect = effects.get(effectKey({ type: "row", arn }));
      return effect?.type === "row" ? effect.after : world.row(arn);
    },
    hasAccount(account) {
      const effect = effects.get(effectKey({ type: "account", account, present: true }));
      return effect?.type === "account" ? effect.present : world.hasAccount(account);
    },
  };
}

/** An entry wins outright; a row counts only without one, and a listed account only without either. */
export function accessOf(world: World, arn: string): Access | undefined {
  const entry = world.mode === "CONFIG_MAP" ? undefined : world.entry(arn);
  if (entry) return accessByEntry(entry);
  if (world.mode === "API") return undefined;
  const row = world.row(arn);
  if (row) return accessByRow(row);
  const listed = world.hasAccount(parseArn(arn)?.account ?? "");
  return listed ? { via: "account", groups: [], policies: [], admin: false } : undefined;
}

export function accessByEntry({ type, username, groups, policies }: EntryState): Access {
  const nodeType = type === STANDARD ? undefined : type;
  return { via: "entry", nodeType, username, groups, policies, admin: grantsClusterAdmin(policies) };
}

export function accessByRow(row: Row): Access {
  const { username, groups } = row;
  return {
    via: "row",
    nodeType: nodeTypeOf(row),
    username,
    groups,
    policies: [],
    admin: groups.includes(MASTERS_GROUP),
  };
}
