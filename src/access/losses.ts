import { type EntryState, nodeTypeOf, type Row, STANDARD } from "../model/access.ts";
import { grantTexts } from "../model/grant-text.ts";
import type { KubernetesGrant } from "../model/grant.ts";
import { attemptOr, type Snapshot } from "../model/snapshot.ts";
import { isAdminGrant, kubernetesGrants, kubernetesGrantsBeyond, statedGrants } from "./kubernetes/grants.ts";
import { neededNodeType } from "./nodes.ts";
import { type Access, accessByEntry, accessByRow } from "./sign-in.ts";
import type { World } from "./world.ts";

/**
 * What a principal has with `before` and not with `after`. Without a world RBAC is not read, and then every
 * group is taken to give something.
 */
export function losses(
  before: Access | undefined,
  after: Access | undefined,
  world?: World,
): KubernetesGrant[] {
  const stated = kubernetesGrantsBeyond(statedGrants(before), statedGrants(after));
  if (!before || (stated.length === 0 && before.username === after?.username)) return [];
  const lost =
    world && after
      ? kubernetesGrantsBeyond(kubernetesGrants(before, world), kubernetesGrants(after, world))
      : stated;
  // While its bindings are unknown, a username is taken to matter only where nothing else grants anything.
  const hasOnlyUsername = before.groups.length === 0 && before.policies.length === 0;
  return lost.filter(({ source, unknown }) => {
    if (source.type !== "identity") return true;
    return unknown !== undefined && (source.as.kind === "Group" || hasOnlyUsername);
  });
}

/** What an entry withholds of the row that it hides. */
export function hiddenByEntry(row: Row, entry: EntryState, snapshot: Snapshot): KubernetesGrant[] {
  const nodeType = attemptOr(() => neededNodeType(row, snapshot), nodeTypeOf(row));
  return losses({ ...accessByRow(row), nodeType }, accessByEntry(row.arn, entry));
}

/** What an entry gives beyond the row that it hides. */
export function widerThanRow(row: Row, entry: EntryState, snapshot: Snapshot): KubernetesGrant[] {
  const nodeType = attemptOr(() => neededNodeType(row, snapshot), nodeTypeOf(row));
  // EKS decides what a node's entry has.
  if (nodeType && entry.type !== STANDARD) return [];
  return kubernetesGrantsBeyond(
    statedGrants(accessByEntry(row.arn, entry)),
    statedGrants(accessByRow(row)),
  ).filter(({ source }) => source.type !== "identity" || source.as.kind === "Group");
}

/** Losses in a few words, for a refusal or a warning. */
export function lossText(lost: KubernetesGrant[]): string {
  const isAdmin = lost.some(isAdminGrant);
  if (lost.some(({ source }) => source.type === "sign-in")) {
    return isAdmin ? "cluster admin, and all other access" : "all access";
  }
  return isAdmin ? "cluster admin" : grantTexts(lost).join(", ");
}
