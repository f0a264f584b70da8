/* Who else uses a role, and what that means for its holder's changes. */
import { sameStatements } from "../../iam/canonical.ts";
import type { RoleContent } from "../../model/effect.ts";
import { block, type Decision, type SharingEntry } from "../../model/goal.ts";
import { sortedSet } from "../../model/json.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import type { LiveRole } from "../iam/live.ts";
import { neighbourFact } from "../neighbour/live.ts";
import { inlineStatements, without } from "./content.ts";
import { recordedUsers, sameSharer, type SharedUser, type Sharer, sharerOn } from "./share-record.ts";
import { roleAddress, type RoleSpec } from "./spec.ts";

/** A cluster that cannot be read counts as there. */
export function stillExists(
  { region, cluster }: Pick<Sharer, "region" | "cluster">,
  snapshot: Snapshot,
): boolean {
  const here = snapshot.get(clusterFact);
  if (region !== here.region || cluster === here.name) return true;
  return attemptOr(() => snapshot.get(neighbourFact, `${region} ${cluster}`) !== undefined, true);
}

/** The role's users, except `self` and those whose cluster has been deleted. */
export function otherUsers(role: LiveRole, self: Sharer, snapshot: Snapshot): SharedUser[] {
  const others = recordedUsers(role.tags).filter((user) => !sameSharer(user, self));
  return mapTogether(others, (user) => (stillExists(user, snapshot) ? [user] : [])).flat();
}

export function clustersOf(sharers: Pick<Sharer, "cluster">[]): string {
  return sortedSet(sharers.map(({ cluster }) => cluster)).join(", ");
}

export function entriesOf(sharers: Sharer[]): SharingEntry[] {
  return sharers.map(({ cluster, identity }) => ({ cluster, address: roleAddress(identity) }));
}

/** The names of inline policies, and how statements are spread over them, are no difference. */
export function samePermissions(left: RoleContent, right: RoleContent): boolean {
  return (
    left.boundary === right.boundary &&
    [...without(left.managed, right.managed), ...without(right.managed, left.managed)].length === 0 &&
    sameStatements(inlineStatements(left), inlineStatements(right))
  );
}

/** A role that matches its entry. Another cluster of the run may yet ask other permissions of it. */
export function matchingRole(decision: Decision, spec: RoleSpec, role: LiveRole | undefined): Decision {
  return role ? { ...decision, sharing: { move: "uses", role: role.name, stated: spec.config } } : decision;
}

/** Marks a holder's update for the fleet-wide rules to judge. `changes` is false for one that only repairs or tags. */
export function withSharing(
  decision: Decision,
  spec: RoleSpec,
  { role, changes }: { role: LiveRole | undefined; changes: () => boolean },
  snapshot: Snapshot,
): Decision {
  if (!role) return decision;
  const users = otherUsers(role, sharerOn(snapshot.get(clusterFact), spec), snapshot);
  if (decision.action === "replace") {
    if (users.length === 0) return decision;
    const message = `The role ${role.name} is shared with ${clustersOf(users)}, and a new name would delete it. Keep the roleName until the others have left.`;
    return block(decision, { code: "role-shared", message });
  }
  // Also with no users, as one may join in this run.
  const move = changes() ? "changes" : "keeps";
  return { ...decision, sharing: { move, role: role.name, stated: spec.config, others: entriesOf(users) } };
}
