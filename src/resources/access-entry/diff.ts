import { type EntryState, STANDARD } from "../../model/access.ts";
import { AUTH_MODE_FOR_ENTRIES } from "../../model/address.ts";
import type { AccessEntryConfig } from "../../model/config.ts";
import { differingKeys, isEmpty, mapFields, replacementFields } from "../../model/fields.ts";
import { block, type Decision, decided, type Goal, type Intent, unchanged } from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import { claimMark, isOurs, keptFieldFindings, otherManager } from "../../model/ownership.ts";
import { attemptOr, type Fact, type Snapshot } from "../../model/snapshot.ts";
import { awsAuthFact, effectiveRow } from "../aws-auth/live.ts";
import { clusterFact } from "../cluster/live.ts";
import { stackFact } from "../stack/live.ts";
import { missingPrincipal, NO_ENTRY_API, unknownPolicy } from "./checks.ts";
import {
  accessPolicyArnsFact,
  defaultUsername,
  type EntryWrite,
  entryFact,
  entryOfPrincipal,
  entryPoliciesFact,
  hasEntryApi,
  type LiveEntry,
  outlivedPrincipal,
  resolvePrincipal,
  stackNameOfEntry,
  takesPolicies,
} from "./live.ts";
import { deletionOf } from "./remove.ts";
import { creationWrites, customUsername, entryFields, updateWrites } from "./state.ts";

export interface EntryWant extends Omit<AccessEntryConfig, "at"> {
  /** Tags that a new entry gets. */
  marks: StringMap;
  /** This run gives the cluster a mode that has entries, if it has none yet. */
  modePlanned: boolean;
  /** The addresses of the roles that this run makes and that the entry is for. */
  madeBy?: string[];
}

export const ENTRY_FACTS: Fact[] = [entryFact, entryPoliciesFact, stackFact];

export function entryGoal(want: EntryWant, intent: Intent): Goal {
  return {
    address: `access-entry/${want.principalArn}`,
    needs: [AUTH_MODE_FOR_ENTRIES, ...(want.madeBy ?? [])],
    describedBy: ENTRY_FACTS,
    lane: "entries",
    decide: (snapshot) => diffEntry(want, intent, snapshot),
  };
}

export function diffEntry(want: EntryWant, intent: Intent, snapshot: Snapshot): Decision {
  const readsPolicies = hasEntryApi(snapshot) && takesPolicies(want.type ?? STANDARD);
  if (hasEntryApi(snapshot)) snapshot.expect(entryFact, want.principalArn);
  if (readsPolicies) snapshot.expect(entryPoliciesFact, want.principalArn);
  const principal = resolvePrincipal(want.principalArn, snapshot);
  const live = entryOfPrincipal(principal.arn, snapshot);

  let decision: Decision;
  if (!live) {
    // Only what a decision asks for is read again after a 409, and the entry may then have policies.
    if (readsPolicies) snapshot.get(entryPoliciesFact, want.principalArn);
    decision = create(principal.arn, targetState(want, principal.arn, undefined), snapshot);
  } else if (outlivedPrincipal(live, principal.live)) {
    const reason = "its principal was deleted and made again, and the entry is still bound to the old one";
    const state = restoredState(want, principal.arn, keptFrom(live, intent));
    decision = replace(live, { arn: principal.arn, state, reason }, intent, snapshot);
  } else if (typeFor(want, keptFrom(live, intent)) !== live.type) {
    const reason = "its type differs, and a type cannot be changed";
    const state = targetState(want, live.principalArn, undefined);
    decision = replace(live, { arn: live.principalArn, state, reason }, intent, snapshot);
  } else {
    decision = update(want, live, intent, snapshot);
  }

  if (!hasEntryApi(snapshot) && !want.modePlanned) return block(decision, NO_ENTRY_API);
  const missing = principal.missing && !want.madeBy?.length;
  return block(decision, missing ? missingPrincipal(want.principalArn, snapshot) : undefined);
}

/** The live entry, if the fields that the file omits keep their values. */
function keptFrom(live: LiveEntry, intent: Intent): LiveEntry | undefined {
  return isOurs(live.tags, intent) || stackNameOfEntry(live) ? undefined : live;
}

function typeFor(want: EntryWant, kept: LiveEntry | undefined): string {
  if (want.type || !kept) return want.type ?? STANDARD;
  const statesIdentity = Boolean(want.username) || Boolean(want.groups?.length);
  const statesPolicies = Boolean(want.policies?.length) && !takesPolicies(kept.type);
  return statesIdentity || statesPolicies ? STANDARD : kept.type;
}

function targetState(want: EntryWant, arn: string, kept: LiveEntry | undefined): EntryState {
  return {
    type: typeFor(want, kept),
    username: (want.username ?? kept?.username) || defaultUsername(arn),
    groups: want.groups ?? kept?.groups ?? [],
    policies: want.policies ?? kept?.policies ?? [],
    tags: want.marks,
  };
}

/** An entry that gets omitted fields back stays unmarked, or the next run would reset them. */
function restoredState(want: EntryWant, arn: string, kept: LiveEntry | undefined): EntryState {
  if (!kept || typeFor(want, kept) !== kept.type || keptPaths(want, kept).length === 0) {
    return targetState(want, arn, undefined);
  }
  return { ...targetState(want, arn, kept), tags: {} };
}

function mayShadowRow(arn: string, snapshot: Snapshot): boolean {
  if (snapshot.get(clusterFact).mode === "API") return false;
  return attemptOr(() => effectiveRow(snapshot.get(awsAuthFact), arn) !== undefined, true);
}

function create(arn: string, target: EntryState, snapshot: Snapshot): Decision {
  if (target.policies.length > 0) snapshot.expect(accessPolicyArnsFact);
  const overRow = target.policies.length > 0 && mayShadowRow(arn, snapshot);
  const decision = decided("create", "does not exist", {
    fields: entryFields(arn, undefined, target),
    writes: hasEntryApi(snapshot) ? creationWrites(arn, target, overRow) : [],
    effect: { type: "entry", arn, after: target },
  });
  return block(decision, unknownPolicy(undefined, target, snapshot));
}

function replace(
  live: LiveEntry,
  { arn, state, reason }: { arn: string; state: EntryState; reason: string },
  intent: Intent,
  snapshot: Snapshot,
): Decision {
  const isStackTag = (key: string): boolean =>
    key.startsWith("aws:") ||
    ((key === "Name" || key.includes("eksctl.")) && Boolean(stackNameOfEntry(live)));
  const keptTags = Object.fromEntries(Object.entries(live.tags).filter(([key]) => !isStackTag(key)));
  const target = { ...state, tags: { ...keptTags, ...state.tags } };
  const { fields, writes } = deletionOf(live, snapshot);
  const decision = decided("replace", reason, {
    fields: replacementFields(fields, entryFields(arn, undefined, target)),
    writes: writes[0]?.waits ? writes : [...writes, ...creationWrites(arn, target)],
    manager: otherManager(live.tags, intent),
    outage: `The entry is deleted and made again (${reason}), and ${arn} has no access in between`,
    effect: { type: "entry", arn, after: target },
  });
  return block(decision, unknownPolicy(live, target, snapshot));
}

function update(want: EntryWant, live: LiveEntry, intent: Intent, snapshot: Snapshot): Decision {
  const { principalArn } = live;
  const kept = keptFrom(live, intent);
  const target = targetState(want, principalArn, kept);
  const tags = differingKeys(live.tags, claimMark(intent));
  const findings = keptFieldFindings(`access-entry/${want.principalArn}`, kept ? keptPaths(want, kept) : []);
  const fields = [...entryFields(principalArn, live, target), ...mapFields("tags", live.tags, tags)];
  if (fields.length === 0) return unchanged("matches", findings);

  const tagging: EntryWrite[] = isEmpty(tags) ? [] : [{ op: "TagEntry", principalArn, arn: live.arn, tags }];
  const decision = decided("update", "differs from the file", {
    fields,
    findings,
    writes: [...updateWrites(principalArn, live, target), ...tagging],
    manager: otherManager(live.tags, intent),
    effect: { type: "entry", arn: principalArn, after: target },
  });
  return block(decision, unknownPolicy(live, target, snapshot));
}

function keptPaths(want: EntryWant, live: LiveEntry): string[] {
  const standard = live.type === STANDARD;
  return [
    ...(want.type === undefined && !standard ? ["type"] : []),
    ...(want.username === undefined && customUsername(live.principalArn, live) ? ["kubernetesUsername"] : []),
    ...(want.groups === undefined && standard && live.groups.length > 0 ? ["kubernetesGroups"] : []),
    ...(want.policies === undefined && live.policies.length > 0 ? ["accessPolicies"] : []),
  ];
}
