import { awaitsAdminPolicy } from "../kinds/access-entry/live.ts";
import { awsAuthFact, canMatch, effectiveRows, type LiveAwsAuth } from "../kinds/aws-auth/live.ts";
import { type Compute, liveCompute } from "../kinds/cluster/live.ts";
import { EVERYONE, type Row, STANDARD } from "../model/access.ts";
import { principalKey } from "../model/arn.ts";
import type { EntryType } from "../model/config.ts";
import { mapTogether } from "../model/snapshot.ts";
import { whyDormant } from "./dormant.ts";
import { entryFault, type JoinFault, neededNodeType } from "./nodes.ts";
import { isDeadEntry } from "./sign-in.ts";
import type { World } from "./world.ts";

/** Why somebody who gets in now would not in the mode API, where aws-auth counts for nothing. */
export type ApiGap =
  | JoinFault
  /** A migration stopped between the entry and its policy. */
  | { type: "unfinished-entry" | "empty-entry" | "misfiled-row" | "whole-account" }
  | { type: "unparsable"; fault: string };

export interface LockedOut {
  /** A principal's ARN or an account; empty for a part of aws-auth that cannot be parsed. */
  subject: string;
  gap: ApiGap;
  /** The node group or Fargate profile whose role it is. */
  compute?: Compute;
}

/** Everyone whom the switch to API would shut out of `world`. */
export function lockedOutByApiMode(world: World): LockedOut[] {
  const { snapshot } = world;
  snapshot.expect(awsAuthFact);
  const compute = liveCompute(snapshot).filter(({ roleArn }) => roleArn);
  const awsAuth = snapshot.get(awsAuthFact);
  const nodeRoles = new Set(compute.map(({ roleArn }) => principalKey(roleArn)));

  const rows = mapTogether(effectiveRows(awsAuth), ({ arn }): LockedOut[] => {
    const row = world.row(arn);
    if (!row || nodeRoles.has(principalKey(arn)) || whyDormant(row, snapshot)) return [];
    const gap = entryGap(arn, neededNodeType(row, snapshot), world) ?? emptyEntry(row, world);
    return gap ? [{ subject: arn, gap }] : [];
  });
  const nodes = mapTogether(compute, (item): LockedOut[] => {
    const gap = entryGap(item.roleArn, item.entryType, world);
    return gap ? [{ subject: item.roleArn, gap, compute: item }] : [];
  });
  return [
    ...rows.flat(),
    ...nodes.flat(),
    ...misfiledRows(awsAuth, world),
    ...awsAuth.accounts
      .filter((account) => world.hasAccount(account))
      .map((subject): LockedOut => ({ subject, gap: { type: "whole-account" } })),
    ...awsAuth.faults.map((fault): LockedOut => ({ subject: "", gap: { type: "unparsable", fault } })),
  ];
}

function entryGap(arn: string, nodeType: EntryType | undefined, world: World): ApiGap | undefined {
  const entry = world.entry(arn);
  if (!entry) return { type: "no-entry" };
  if (nodeType) return entryFault(arn, entry, nodeType, world.snapshot);
  // A planned entry has the migration's tag too, but with its policy.
  if (awaitsAdminPolicy(entry)) return { type: "unfinished-entry" };
  return isDeadEntry(entry, arn, world.snapshot) ? { type: "dead-entry" } : undefined;
}

/** An entry whose run stopped before its policies were attached. Until the switch, deleting it brings the row back. */
function emptyEntry(row: Row, world: World): ApiGap | undefined {
  const entry = world.entry(row.arn);
  const isEmpty = entry?.type === STANDARD && entry.groups.length + entry.policies.length === 0;
  const grants = row.groups.some((group) => group !== EVERYONE);
  return isEmpty && grants ? { type: "empty-entry" } : undefined;
}

/** Rows in the wrong list may or may not work. A migration does not move them, so the switch must not ignore them. */
function misfiledRows(awsAuth: LiveAwsAuth, world: World): LockedOut[] {
  return [...awsAuth.rows.values()].flatMap((rows): LockedOut[] => {
    const arn = rows.findLast((row) => row.misfiled && canMatch({ ...row, misfiled: undefined }))?.arn;
    if (!arn || rows.some(canMatch) || world.entry(arn) || world.effectOn("row", arn)) return [];
    return [{ subject: arn, gap: { type: "misfiled-row" } }];
  });
}
