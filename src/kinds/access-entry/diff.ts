import { type EntryState, STANDARD } from "../../model/access.ts";
import { type Address, addressOf, AUTH_MODE_FOR_ENTRIES } from "../../model/address.ts";
import type { AccessEntryConfig, EntryType } from "../../model/config.ts";
import { differingKeys, isEmpty, mapFields, replacementFields } from "../../model/fields.ts";
import {
  block,
  decided,
  type Decision,
  type Goal,
  type ReconcileOptions,
  unchanged,
} from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import { claimFindings } from "../../model/managers.ts";
import { claimMark, isOurs, keptFieldFindings, otherManager } from "../../model/ownership.ts";
import { attemptOr, type Fact, type Snapshot } from "../../model/snapshot.ts";
import { awsAuthFact, effectiveRow } from "../aws-auth/live.ts";
import { clusterFact, fargateProfilesFact, nodeGroupsFact } from "../cluster/live.ts";
import { stackFact } from "../stack/live.ts";
import { baselineFindings, unstatedBaseline } from "./capability.ts";
import { missingPrincipal, NO_ENTRY_API, unknownPolicy } from "./checks.ts";
import {
  accessPolicyArnsFact,
  defaultUsername,
  entryFact,
  entryOfPrincipal,
  entryPoliciesFact,
  type EntryWrite,
  hasEntryApi,
  type LiveEntry,
  outlivedPrincipal,
  resolvePrincipal,
  stackNameOfEntry,
  takesPolicies,
} from "./live.ts";
import { deletionPlan } from "./remove.ts";
import { creationWrites, customUsername, entryFields, updateWrites } from "./state.ts";

export interface EntrySpec extends Omit<AccessEntryConfig, "at"> {
  /** Tags that a new entry gets. */
  marks: StringMap;
  /** This run gives the cluster a mode that has entries, if it has none yet. */
  modePlanned: boolean;
  /** The addresses of the roles that this run makes and that the entry is for. */
  madeBy?: Address[];
}

const ENTRY_FACTS: Fact[] = [entryFact, entryPoliciesFact, stackFact];

export function entryGoal(spec: EntrySpec, options: ReconcileOptions): Goal {
  return {
    address: addressOf("access-entry", spec.principalArn),
    needs: [AUTH_MODE_FOR_ENTRIES, ...(spec.madeBy ?? [])],
    describedBy: ENTRY_FACTS,
    lane: "entries",
    decide: (snapshot) => diffEntry(spec, options, snapshot),
  };
}

export function diffEntry(spec: EntrySpec, options: ReconcileOptions, snapshot: Snapshot): Decision {
  const readsPolicies = hasEntryApi(snapshot) && takesPolicies(spec.type ?? STANDARD);
  if (hasEntryApi(snapshot)) snapshot.expect(entryFact, spec.principalArn);
  if (readsPolicies) snapshot.expect(entryPoliciesFact, spec.principalArn);
  const principal = resolvePrincipal(spec.principalArn, snapshot);
  const live = entryOfPrincipal(principal.arn, snapshot);

  let decision: Decision;
  if (!live) {
    // Only what a decision asks for is read again after a 409, and the entry may then have policies.
    if (readsPolicies) snapshot.get(entryPoliciesFact, spec.principalArn);
    decision = create(principal.arn, targetState(spec, principal.arn, undefined), snapshot);
  } else if (outlivedPrincipal(live, principal.live)) {
    const reason = "its principal was deleted and made again, and the entry is still bound to the old one";
    const state = restoredState(spec, principal.arn, keptFrom(live, options));
    decision = replace(live, { arn: principal.arn, state, reason }, options, snapshot);
  } else if (typeFor(spec, keptFrom(live, options)) !== live.type) {
    const reason = "its type differs, and a type cannot be changed";
    const state = targetState(spec, live.principalArn, undefined);
    decision = replace(live, { arn: live.principalArn, state, reason }, options, snapshot);
  } else {
    decision = update(spec, live, options, snapshot);
  }

  if (!hasEntryApi(snapshot) && !spec.modePlanned) return block(decision, NO_ENTRY_API);
  const missing = principal.missing && !spec.madeBy?.length;
  return block(decision, missing ? missingPrincipal(spec.principalArn, snapshot) : undefined);
}

/** The live entry, if the fields that the file omits keep their values. */
function keptFrom(live: LiveEntry, options: ReconcileOptions): LiveEntry | undefined {
  return isOurs(live.tags, options) || stackNameOfEntry(live) ? undefined : live;
}

function typeFor(spec: EntrySpec, kept: LiveEntry | undefined): EntryType {
  if (spec.type || !kept) return spec.type ?? STANDARD;
  const statesIdentity = Boolean(spec.username) || Boolean(spec.groups?.length);
  const statesPolicies = Boolean(spec.policies?.length) && !takesPolicies(kept.type);
  return statesIdentity || statesPolicies ? STANDARD : kept.type;
}

function targetState(spec: EntrySpec, arn: string, kept: LiveEntry | undefined): EntryState {
  return {
    type: typeFor(spec, kept),
    username: (spec.username ?? kept?.username) || defaultUsername(arn),
    groups: spec.groups ?? kept?.groups ?? [],
    policies: spec.policies ?? kept?.policies ?? [],
    tags: spec.marks,
  };
}

/** A replacement that keeps fields the file omits gets no mark, or the next run would reset them. */
function restoredState(spec: EntrySpec, arn: string, kept: LiveEntry | undefined): EntryState {
  if (!kept || typeFor(spec, kept) !== kept.type || keptPaths(spec, kept).length === 0) {
    return targetState(spec, arn, undefined);
  }
  return { ...targetState(spec, arn, kept), tags: {} };
}

function mayShadowRow(arn: string, snapshot: Snapshot): boolean {
  if (snapshot.get(clusterFact).mode === "API") return false;
  const awsAuth = attemptOr(() => snapshot.get(awsAuthFact), undefined);
  if (awsAuth) return effectiveRow(awsAuth, arn) !== undefined;
  // The lock-out guard then asks whether nodes use the role.
  snapshot.expect(nodeGroupsFact);
  snapshot.expect(fargateProfilesFact);
  return true;
}

function create(arn: string, target: EntryState, snapshot: Snapshot): Decision {
  if (target.policies.length > 0) snapshot.expect(accessPolicyArnsFact);
  const overRow = target.policies.length > 0 && mayShadowRow(arn, snapshot);
  const decision = decided("create", "does not exist", {
    fields: entryFields(arn, undefined, target),
    writes: hasEntryApi(snapshot) ? creationWrites(arn, target, overRow) : [],
    effects: [{ type: "entry", arn, after: target }],
  });
  return block(decision, unknownPolicy(undefined, target, snapshot));
}

function replace(
  live: LiveEntry,
  { arn, state, reason }: { arn: string; state: EntryState; reason: string },
  options: ReconcileOptions,
  snapshot: Snapshot,
): Decision {
  const isStackTag = (key: string): boolean =>
    key.startsWith("aws:") ||
    ((key === "Name" || key.includes("eksctl.")) && Boolean(stackNameOfEntry(live)));
  const keptTags = Object.fromEntries(Object.entries(live.tags).filter(([key]) => !isStackTag(key)));
  const target = { ...state, tags: { ...keptTags, ...state.tags } };
  const { fields, writes } = deletionPlan(live, snapshot);
  const decision = decided("replace", reason, {
    fields: replacementFields(fields, entryFields(arn, undefined, target)),
    writes: writes[0]?.waits ? writes : [...writes, ...creationWrites(arn, target)],
    manager: otherManager(live.tags, options),
    outage: `The entry is deleted and made again (${reason}), and ${arn} has no access in between`,
    effects: [{ type: "entry", arn, before: live, after: target }],
  });
  return block(decision, unknownPolicy(live, target, snapshot));
}

function update(spec: EntrySpec, live: LiveEntry, options: ReconcileOptions, snapshot: Snapshot): Decision {
  const { principalArn } = live;
  const kept = keptFrom(live, options);
  const stated = targetState(spec, principalArn, kept);
  const baseline = unstatedBaseline(live, stated.policies, snapshot);
  const target = { ...stated, policies: [...stated.policies, ...baseline] };
  const tags = differingKeys(live.tags, claimMark(live.tags, options));
  const address = addressOf("access-entry", spec.principalArn);
  const findings = [
    ...keptFieldFindings(address, kept ? keptPaths(spec, kept) : []),
    ...claimFindings(address, live.tags, options),
    ...baselineFindings(spec.principalArn, baseline, snapshot),
  ];
  const fields = [...entryFields(principalArn, live, target), ...mapFields("tags", live.tags, tags)];
  if (fields.length === 0) return unchanged("matches", findings);

  const tagging: EntryWrite[] = isEmpty(tags) ? [] : [{ op: "TagEntry", principalArn, arn: live.arn, tags }];
  const decision = decided("update", "differs from the file", {
    fields,
    findings,
    writes: [...updateWrites(principalArn, live, target), ...tagging],
    manager: otherManager(live.tags, options),
    effects: [{ type: "entry", arn: principalArn, before: live, after: target }],
  });
  return block(decision, unknownPolicy(live, target, snapshot));
}

function keptPaths(spec: EntrySpec, live: LiveEntry): string[] {
  const standard = live.type === STANDARD;
  return [
    ...(spec.type === undefined && !standard ? ["type"] : []),
    ...(spec.username === undefined && customUsername(live.principalArn, live) ? ["kubernetesUsername"] : []),
    ...(spec.groups === undefined && standard && live.groups.length > 0 ? ["kubernetesGroups"] : []),
    ...(spec.policies === undefined && live.policies.length > 0 ? ["accessPolicies"] : []),
  ];
}
