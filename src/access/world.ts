import { entryIndex, liveEntry } from "../kinds/access-entry/live.ts";
import { awsAuthFact, effectiveRow } from "../kinds/aws-auth/live.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import {
  type EntryState,
  grantsClusterAdmin,
  MASTERS_GROUP,
  nodeTypeOf,
  type Row,
  STANDARD,
} from "../model/access.ts";
import { parseArn, principalKey } from "../model/arn.ts";
import type { AccessPolicy, AuthenticationMode, EntryType } from "../model/config.ts";
import { type Effect, type EffectIndex, type EffectOf, findEffect } from "../model/effect.ts";
import type { Snapshot } from "../model/snapshot.ts";

/** The live cluster plus the effects of a set of steps. Nothing is read until asked for. */
export interface World {
  snapshot: Snapshot;
  /** The effect that overrides the live state of one object, if there is one. */
  effectOn<Type extends Effect["type"]>(type: Type, key?: string): EffectOf<Type> | undefined;
  effects(): Effect[];
  mode: AuthenticationMode;
  entry(arn: string): EntryState | undefined;
  row(arn: string): Row | undefined;
  hasAccount(account: string): boolean;
}

/** What one principal may do in the cluster. */
export interface Access {
  via: "entry" | "row" | "account";
  /** The type of entry that it has or would need, if it is a node's role. */
  nodeType?: EntryType;
  username?: string;
  groups: string[];
  policies: AccessPolicy[];
  admin: boolean;
}

/** A principal may be spelled with its path or without, or as a session of it. */
export function liveWorld(snapshot: Snapshot): World {
  return {
    snapshot,
    effectOn: () => undefined,
    effects: () => [],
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

export function withEffects(world: World, effects: EffectIndex): World {
  const effectOn: World["effectOn"] = (type, key) => findEffect(effects, type, key);
  return {
    snapshot: world.snapshot,
    effectOn: (type, key) => effectOn(type, key) ?? world.effectOn(type, key),
    effects: () => [...new Set([...world.effects(), ...effects.values()])],
    mode: effectOn("mode")?.after ?? world.mode,
    entry(arn) {
      const effect = effectOn("entry", arn);
      return effect ? effect.after : world.entry(arn);
    },
    row(arn) {
      const effect = effectOn("row", arn);
      return effect ? effect.after : world.row(arn);
    },
    hasAccount(account) {
      const effect = effectOn("account", account);
      return effect ? Boolean(effect.after) : world.hasAccount(account);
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
