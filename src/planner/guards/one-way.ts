import { whyDormant } from "../../access/dormant.ts";
import { EVERYONE, losses } from "../../access/losses.ts";
import { accessOf, type World } from "../../access/world.ts";
import { awaitsAdminPolicy } from "../../kinds/access-entry/live.ts";
import { awsAuthFact, canMatch, effectiveRows, type LiveAwsAuth } from "../../kinds/aws-auth/live.ts";
import { callerFact, clusterFact, liveCompute } from "../../kinds/cluster/live.ts";
import { nodeTypeOf, type Row, servesNodeType, STANDARD } from "../../model/access.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { EntryType } from "../../model/config.ts";
import { effectKey } from "../../model/effect.ts";
import { attempt, mapTogether, Unreadable } from "../../model/snapshot.ts";
import { callerIsCreator, comingWorld, type GuardContext, isDead, keepsAnAdmin } from "./context.ts";
import type { Refusal } from "./force.ts";

/** The `one-way` and `lock-out` guards for the switch to API, after which aws-auth counts for nothing. */
export function refuseSwitch(context: GuardContext): Refusal[] {
  const world = comingWorld(context);
  const stranded = attempt(() => strandedBySwitch(world, context));
  if (stranded instanceof Unreadable) {
    const message = `The switch to API cannot be undone, and who would lose access is not known. ${stranded.message}`;
    return [{ guard: "one-way", message }];
  }
  const refusals: Refusal[] = [];
  if (stranded.length > 0) {
    const message = `The switch to API cannot be undone, and would shut out: ${stranded.join("; ")}. Give each an access entry; \`idrecon migrate access-entries\` does that.`;
    refusals.push({ guard: "one-way", message });
  }
  const lockOut = lockedOutBySwitch(world, context);
  return lockOut ? [...refusals, { guard: "lock-out", message: lockOut }] : refusals;
}

function strandedBySwitch(world: World, context: GuardContext): string[] {
  const { snapshot } = context;
  snapshot.expect(awsAuthFact);
  const compute = liveCompute(snapshot);
  const awsAuth = snapshot.get(awsAuthFact);
  const rows = mapTogether(effectiveRows(awsAuth), ({ arn }) => {
    const row = world.row(arn);
    if (!row || whyDormant(row, snapshot)) return [];
    // A role that live nodes use is held to their type below, whatever its row looks like.
    const type = compute.some(({ roleArn }) => samePrincipal(roleArn, arn)) ? undefined : nodeTypeOf(row);
    const gap = entryGap(arn, type, world, context) ?? emptyEntry(row, world);
    return gap ? [`${arn}, ${gap}`] : [];
  });
  const nodes = mapTogether(compute, ({ kind, name, roleArn, entryType }) => {
    const gap = entryGap(roleArn, entryType, world, context);
    return gap ? [`the ${kind} ${name} with the role ${roleArn}, ${gap}`] : [];
  });
  return [
    ...rows.flat(),
    ...nodes.flat(),
    ...misfiledRows(awsAuth, world, context),
    ...awsAuth.accounts.filter((id) => world.hasAccount(id)).map((id) => `the account ${id} in mapAccounts`),
    ...awsAuth.faults.map((fault) => `whoever is in a part of aws-auth that cannot be parsed (${fault})`),
  ];
}

function entryGap(
  arn: string,
  nodeType: EntryType | undefined,
  world: World,
  { snapshot }: GuardContext,
): string | undefined {
  const entry = world.entry(arn);
  if (!entry) return "which has no entry";
  if (nodeType && !servesNodeType(entry.type, nodeType))
    return `whose entry is ${entry.type} and not ${nodeType}`;
  // A planned entry has the tag too, but with its policy.
  if (awaitsAdminPolicy(entry)) return "whose entry still lacks its policy";
  return isDead(entry, arn, snapshot) ? "whose entry is older than the principal" : undefined;
}

/** What a run leaves that stops between an entry and its policies. Until the switch, deleting it undoes that. */
function emptyEntry(row: Row, world: World): string | undefined {
  const entry = world.entry(row.arn);
  const isEmpty = entry?.type === STANDARD && entry.groups.length + entry.policies.length === 0;
  const grants = row.groups.some((group) => group !== EVERYONE);
  return isEmpty && grants ? "whose entry has neither a policy nor a group" : undefined;
}

/** A migration does not move these, in case they never worked, so they count here, in case they did. */
function misfiledRows(awsAuth: LiveAwsAuth, world: World, { planned }: GuardContext): string[] {
  return [...awsAuth.rows.values()].flatMap((rows) => {
    const arn = rows.findLast((row) => row.misfiled && canMatch({ ...row, misfiled: undefined }))?.arn;
    if (!arn || world.entry(arn) || planned.has(effectKey("row", arn))) return [];
    return [`${arn}, whose row is in the wrong list and which has no entry`];
  });
}

function lockedOutBySwitch(world: World, context: GuardContext): string | undefined {
  const { snapshot } = context;
  const caller = snapshot.get(callerFact);
  const switched: World = { ...world, mode: "API" };
  const after = accessOf(switched, caller);
  if (!after && callerIsCreator(context)) {
    // EKS makes the creator's entry at the first switch, and this is judged again after it.
    if (snapshot.get(clusterFact).mode === "CONFIG_MAP") return undefined;
    return `The caller, ${caller}, gets in as the cluster's creator and has no access entry.`;
  }
  const lost = losses(accessOf(world, caller), after);
  if (lost.length > 0) return `The caller, ${caller}, would lose ${lost.join(", ")}.`;
  const losesAdmins = !keepsAnAdmin(switched, context) && keepsAnAdmin(world, context);
  return losesAdmins ? "No cluster admin would be left." : undefined;
}
