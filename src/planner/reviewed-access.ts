/* Whether a run's gains and losses are among those that somebody has reviewed. */
import { grantsBeyond } from "../access/diff/access-diff.ts";
import { ROLE_PREFIX } from "../access/workload/subjects.ts";
import { principalKey, samePrincipal } from "../model/arn.ts";
import type { AwsGrant } from "../model/aws-grant.ts";
import type { Grant, GrantChange, SubjectGrants } from "../model/grant.ts";
import { stableJson } from "../model/json.ts";

/** What a review showed of one subject. Undefined if it did not touch that subject. */
export type ReviewedGrants = (change: GrantChange) => SubjectGrants | undefined;

export function reviewedGrants(subjects: SubjectGrants[]): ReviewedGrants {
  const keyOf = (kind: Grant["kind"], subject: string): string =>
    `${kind} ${kind === "kubernetes" && subject.startsWith("arn:") ? principalKey(subject) : subject}`;
  const byKey = new Map(subjects.map((held) => [keyOf(held.kind, held.subject), held]));
  return ({ subject, grant }) => byKey.get(keyOf(grant.kind, subject));
}

/** Of a whole run: the gains beyond the reviewed before and after together, and the losses beyond the reviewed ones. */
export function unreviewedInRun(changes: GrantChange[], reviewed: ReviewedGrants): GrantChange[] {
  return changes.flatMap((change) => {
    const held = reviewed(change);
    if (!held) return [change];
    const { before, after } = held;
    return beyond(
      change,
      change.direction === "gains" ? [...before, ...after] : grantsBeyond(before, after),
      held,
    );
  });
}

/** Of one step, which may take away for a moment what the next gives back. */
export function unreviewedInStep(changes: GrantChange[], reviewed: ReviewedGrants): GrantChange[] {
  return changes.flatMap((change) => {
    const held = reviewed(change);
    if (held) return beyond(change, [...held.before, ...held.after], held);
    // A role is a subject of its own only until a later step binds it, so the review does not list it.
    return change.subject.startsWith(ROLE_PREFIX) ? [] : [change];
  });
}

function beyond(change: GrantChange, shown: Grant[], { rbacUnread }: SubjectGrants): GrantChange[] {
  const { grant } = change;
  const wasUnknown =
    grant.kind === "kubernetes"
      ? grant.source.type === "binding" && rbacUnread
      : shown.some((other) => other.kind === "aws" && (standsFor(other, grant) || standsFor(grant, other)));
  if (wasUnknown || shown.some(isUnreadRow)) return [];
  return grantsBeyond([grant], shown).map((rest) => ({ ...change, grant: rest }));
}

function isUnreadRow(grant: Grant): boolean {
  return grant.kind === "kubernetes" && grant.source.type === "unread-row";
}

/** A policy or a role that one run could not read stands for what the other reads there. */
function standsFor(unread: AwsGrant, read: AwsGrant): boolean {
  const { unknown, statement, policy, role, limits } = unread;
  if (unknown === undefined || statement) return false;
  if (!limits.every(({ type }) => type === "deny" || read.limits.some((limit) => limit.type === type)))
    return false;
  if (policy !== undefined) return policy === read.policy;
  if (typeof role === "string" && typeof read.role === "string") return samePrincipal(role, read.role);
  return role === undefined || stableJson(role) === stableJson(read.role);
}
