import { awaitsAdminPolicy } from "../../kinds/access-entry/live.ts";
import type { EntryState } from "../../model/access.ts";
import type { GrantChange } from "../../model/grant.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { attempt, attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { kubernetesGrants, kubernetesGrantsBeyond } from "../kubernetes/grants.ts";
import { accessByRow } from "../sign-in.ts";
import { liveWorld } from "../world.ts";

/** An entry that has groups may have been made to take the rest of its row away, so it counts as finished. */
function isUnfinished(entry: EntryState): boolean {
  const isBare = entry.policies.length === 0 && entry.groups.length === 0;
  return awaitsAdminPolicy(entry) || (isBare && OWNER_MARK in entry.tags);
}

/** Whether a gain only gives back what an aws-auth row gave, until a run stopped between an entry and its policy. */
export function finishesEntry({ subject, direction, grant }: GrantChange, snapshot: Snapshot): boolean {
  if (direction !== "gains" || grant.kind !== "kubernetes" || grant.source.type !== "access-policy")
    return false;
  const world = liveWorld(snapshot);
  const entry = attemptOr(() => world.entry(subject), undefined);
  if (world.mode === "API" || !entry || !isUnfinished(entry)) return false;

  const row = attempt(() => world.row(subject));
  // The caller's own unfinished entry keeps it from reading aws-auth.
  if (row instanceof Unreadable) return row.denied && awaitsAdminPolicy(entry);
  const held = attemptOr(() => kubernetesGrants(row && accessByRow(row), world), []);
  return kubernetesGrantsBeyond([grant], held).length === 0;
}
