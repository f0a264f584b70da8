import { entryIndex, liveEntry } from "../kinds/access-entry/live.ts";
import { awsAuthFact, effectiveRow } from "../kinds/aws-auth/live.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import type { EntryState, Row } from "../model/access.ts";
import { principalKey } from "../model/arn.ts";
import type { AuthenticationMode } from "../model/config.ts";
import { type Effect, type EffectIndex, type EffectOf, findEffect, indexEffects } from "../model/effect.ts";
import { groupBy } from "../model/group.ts";
import { memoizeFor } from "../model/memoize.ts";
import type { Snapshot } from "../model/snapshot.ts";

/** The live cluster plus the effects of a set of steps. Nothing is read until asked for. */
export interface World {
  snapshot: Snapshot;
  /** The effect that overrides the live state of one object, if there is one. */
  effectOn<Type extends Effect["type"]>(type: Type, key?: string): EffectOf<Type> | undefined;
  effects(): Effect[];
  effectsOf<Type extends Effect["type"]>(type: Type): EffectOf<Type>[];
  mode: AuthenticationMode;
  entry(arn: string): EntryState | undefined;
  row(arn: string): Row | undefined;
  hasAccount(account: string): boolean;
}

/** A principal may be spelled with its path or without, or as a session of it. */
export function liveWorld(snapshot: Snapshot): World {
  return {
    snapshot,
    effectOn: () => undefined,
    effects: () => [],
    effectsOf: () => [],
    mode: snapshot.get(clusterFact).mode,
    entry(arn) {
      const spellings = entryIndex(snapshot).get(principalKey(arn)) ?? [];
      const others = spellings.filter((spelling) => spelling !== arn);
      const candidates = arn.includes(":assumed-role/") ? others : [arn, ...others];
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
    effectsOf: (type) => [...world.effectsOf(type), ...ofType(effects, type)],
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

export function withEffect(world: World, ...effects: Effect[]): World {
  return withEffects(world, indexEffects(effects));
}

const effectsByType = memoizeFor((effects: EffectIndex) =>
  groupBy(new Set(effects.values()), ({ type }) => type),
);

function ofType<Type extends Effect["type"]>(effects: EffectIndex, type: Type): EffectOf<Type>[] {
  return (effectsByType(effects).get(type) ?? []) as EffectOf<Type>[];
}
