import { type EntryState, STANDARD } from "../../model/access.ts";
import { AUTH_MODE_FOR_ENTRIES } from "../../model/address.ts";
import type { AccessEntryConfig } from "../../model/config.ts";
import { differingKeys, isEmpty, mapFields, replacementFields } from "../../model/fields.ts";
import { block, type Decision, decided, type Goal, type Intent, unchanged } from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import { claimMark, isOurs, keptFieldFindings, otherManager } from "../../model/ownership.ts";
import type { Fact, Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { stackFact } from "../stack/live.ts";
import { missingPrincipal, NO_ENTRY_API, unknownPolicy } from "./checks.ts";
import {
  defaultUsername,
  type EntryWrite,
  entryFact,
  entryPoliciesFact,
  hasEntryApi,
  type LiveEntry,
  liveEntry,
  outlivedPrincipal,
  resolvePrincipal,
  stackNameOfEntry,
  takesPolicies,
} from "./live.ts";
import { deletionWrites } from "./remove.ts";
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
  if (hasEntryApi(snapshot)) {
    snapshot.expect(entryFact, want.principalArn);
    if (takesPolicies(want.type ?? STANDARD)) snapshot.expect(entryPoliciesFact, want.principalArn);
  }
  const principal = resolvePrincipal(want.principalArn, snapshot);
  const live = liveEntry(principal.arn, snapshot);
  const fresh = targetState(want, principal.arn, undefined);

  let decision: Decision;
  if (!live) {
    decision = create(principal.arn, fresh, snapshot);
  } else if (outlivedPrincipal(live, principal.live)) {
    const reason = "its principal was deleted and made again, and the entry is still bound to the old one";
    decision = replace(
      live,
      { ...fresh, type: typeFor(want, keptFrom(live, intent)) },
      reason,
      intent,
      snapshot,
    );
  } else if (typeFor(want, keptFrom(live, intent)) !== live.type) {
    decision = replace(live, fresh, "its type differs, and a type cannot be changed", intent, snapshot);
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

function create(arn: string, target: EntryState, snapshot: Snapshot): Decision {
  const decision = decided("create", "does not exist", {
    fields: entryFields(arn, undefined, target),
    writes: snapshot.get(clusterFact).mode === "CONFIG_MAP" ? [] : creationWrites(arn, target),
    effect: { type: "entry", arn, after: target },
  });
  return block(decision, unknownPolicy(undefined, target, snapshot));
}

function replace(
  live: LiveEntry,
  fresh: EntryState,
  reason: string,
  intent: Intent,
  snapshot: Snapshot,
): Decision {
  const arn = live.principalArn;
  const isStackTag = (key: string): boolean =>
    key.startsWith("aws:") || (key === "Name" && Boolean(stackNameOfEntry(live)));
  const keptTags = Object.fromEntries(Object.entries(live.tags).filter(([key]) => !isStackTag(key)));
  const target = { ...fresh, tags: { ...keptTags, ...fresh.tags } };
  const deletion = deletionWrites(live, snapshot);
  const decision = decided("replace", reason, {
    fields: replacementFields(entryFields(arn, live, undefined), entryFields(arn, undefined, target)),
    writes: deletion[0]?.waits ? deletion : [...deletion, ...creationWrites(arn, target)],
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
