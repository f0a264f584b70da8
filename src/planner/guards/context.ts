import { type Access, accessOf } from "../../access/sign-in.ts";
import { liveWorld, withEffects, type World } from "../../access/world.ts";
import { callerFact, clusterFact } from "../../kinds/cluster/live.ts";
import { MASTERS_GROUP } from "../../model/access.ts";
import { samePrincipal } from "../../model/arn.ts";
import { type EffectIndex, findEffect } from "../../model/effect.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";

/** What the guards know of the rest of a run. */
export interface GuardContext {
  snapshot: Snapshot;
  /** The effects of the changes that are not blocked, the switch to API aside. */
  planned: EffectIndex;
  /** False once the run is writing: what was to come first has then happened, or has failed. */
  planning: boolean;
}

export const CREATOR_ACCESS: Access = {
  via: "entry",
  defaultUsername: "kubernetes-admin",
  groups: [MASTERS_GROUP],
  policies: [],
};

/** The live world. An entry is only ever planned for a mode that has entries, so they count here. */
export function presentWorld({ snapshot, planned }: GuardContext): World {
  const live = liveWorld(snapshot);
  return {
    ...live,
    mode: live.mode === "CONFIG_MAP" ? "API_AND_CONFIG_MAP" : live.mode,
    entry(arn) {
      // The first listing does not have the entries of this run, whose ARNs may have a path.
      const effect = findEffect(planned, "entry", arn);
      return live.entry(effect?.arn ?? arn);
    },
  };
}

/** The world once the other changes are made. While writing, a planned grant counts only if it is live. */
export function expectedWorld(context: GuardContext): World {
  const present = presentWorld(context);
  return context.planning ? withEffects(present, context.planned) : present;
}

export function isCaller(arn: string, snapshot: Snapshot): boolean {
  return samePrincipal(arn, snapshot.get(callerFact));
}

/** Whoever can read aws-auth with no entry and no row is the cluster's creator. */
export function callerIsCreator(context: GuardContext): boolean {
  const { snapshot } = context;
  if (snapshot.get(clusterFact).mode === "API") return false;
  return attemptOr(() => accessOf(presentWorld(context), snapshot.get(callerFact)) === undefined, false);
}
