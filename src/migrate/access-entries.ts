import { losses } from "../access/losses.ts";
import { accessByEntry, accessByRow, liveWorld } from "../access/world.ts";
import {
  clusterAdminPolicy,
  grantsClusterAdmin,
  MIGRATED_ADMIN_TAG,
  type Row,
  STANDARD,
} from "../model/access.ts";
import { isServiceLinkedRole, principalKey, samePrincipal, withoutRolePath } from "../model/arn.ts";
import type { AuthenticationMode } from "../model/config.ts";
import type { ConfigEdit } from "../model/config-edit.ts";
import {
  type Decision,
  type Desire,
  decided,
  type Goal,
  type Intent,
  joinDesires,
  unchanged,
} from "../model/goal.ts";
import type { Finding } from "../model/plan.ts";
import { attempt, mapTogether, type Snapshot, Unreadable } from "../model/snapshot.ts";
import { withRepairs } from "../planner/desire/declared.ts";
import { nodeAccess } from "../planner/desire/node-access.ts";
import { diffEntry, type EntryWant, entryGoal } from "../resources/access-entry/diff.ts";
import {
  type EntryWrite,
  entryIndex,
  type LiveEntry,
  liveEntry,
  resolvePrincipal,
} from "../resources/access-entry/live.ts";
import { customUsername, entryFields, updateWrites } from "../resources/access-entry/state.ts";
import { modeGoals } from "../resources/auth-mode/diff.ts";
import { awsAuthFact, canMatch, effectiveRows, type LiveAwsAuth } from "../resources/aws-auth/live.ts";
import { callerFact, clusterFact, laterMode, liveCompute } from "../resources/cluster/live.ts";
import { type Entry, translateRow } from "./translate-row.ts";

/** What `migrate access-entries` wants: an entry for each working row, then the target mode. */
export function entriesMigration(target: AuthenticationMode, intent: Intent, snapshot: Snapshot): Desire {
  const { mode } = snapshot.get(clusterFact);
  const finalMode = laterMode(mode, target);
  // Rows have had no effect since the switch, so an entry made from one would be new access.
  if (mode === "API") return { goals: modeGoals(mode, []), findings: [], edits: entryEdits };

  const awsAuth = attempt(() => snapshot.get(awsAuthFact));
  if (awsAuth instanceof Unreadable) return finishCaller(awsAuth, intent, snapshot);
  const scope = { authenticationMode: finalMode, managedNodeGroups: [], fargateProfiles: [] };
  const moves = joinDesires(mapTogether(awsAuth.rows.values(), (rows) => moveRows(rows, intent, snapshot)));
  const nodes = nodeAccess(scope, intent, snapshot);
  const goals = withRepairs(moves.goals, nodes.goals);
  return {
    goals: [...goals, ...modeGoals(finalMode, goals)],
    findings: [...moves.findings, ...nodes.findings, ...unmovableParts(awsAuth)],
    edits: entryEdits,
  };
}

/** A run that stopped between the caller's entry and its policy has shut the caller out of Kubernetes. */
function finishCaller(cause: Unreadable, intent: Intent, snapshot: Snapshot): Desire {
  const [principalArn] = entryIndex(snapshot).get(principalKey(snapshot.get(callerFact))) ?? [];
  const live = principalArn && liveEntry(principalArn, snapshot);
  if (!live || !(MIGRATED_ADMIN_TAG in live.tags)) throw cause;
  const entry = { principalArn, policies: [clusterAdminPolicy(principalArn)] };
  const message = `The other rows of aws-auth were not looked at. ${cause.message}`;
  return {
    goals: [movingGoal(entry, undefined, intent)],
    findings: [{ code: "not-checked", severity: "error", message }],
  };
}

function moveRows(rows: Row[], intent: Intent, snapshot: Snapshot): Desire {
  const effective = rows.findLast(canMatch);
  const others = rows.filter((row) => !canMatch(row));
  const parts = [...(effective ? [effective] : []), ...others].map((row): Desire => {
    const translation = translateRow(row, snapshot);
    if ("entry" in translation) return { goals: [movingGoal(translation.entry, row, intent)], findings: [] };
    const hasEntry = row === effective && liveWorld(snapshot).entry(row.arn);
    return { goals: [], findings: hasEntry ? [] : [skipped(row.arn, translation.obstacle)] };
  });
  return joinDesires(parts);
}

function skipped(subject: string, reason: string): Finding {
  return {
    code: "migration-skipped",
    severity: "warning",
    address: `aws-auth/${withoutRolePath(subject)}`,
    message: `${subject} gets no access entry: ${reason}.`,
    fix: "If it needs access, declare an entry for it; if not, remove it from aws-auth.",
  };
}

function unmovableParts({ accounts, faults }: LiveAwsAuth): Finding[] {
  return [
    ...accounts.map((account) => skipped(account, "entries have no form for a whole account")),
    ...faults.map(
      (fault): Finding => ({
        code: "aws-auth-unparsable",
        severity: "error",
        message: `A part of aws-auth cannot be parsed, so its rows were not moved: ${fault}.`,
        fix: "Repair it with `kubectl -n kube-system edit configmap aws-auth`.",
      }),
    ),
  ];
}

function movingGoal(entry: Entry, row: Row | undefined, intent: Intent): Goal {
  const admin = grantsClusterAdmin(entry.policies ?? []);
  const want: EntryWant = {
    ...entry,
    marks: admin ? { [MIGRATED_ADMIN_TAG]: "pending" } : {},
    modePlanned: true,
  };
  return {
    ...entryGoal(want, intent),
    decide(snapshot) {
      const live = liveEntry(entry.principalArn, snapshot);
      if (!live) return { ...diffEntry(want, intent, snapshot), reason: "takes over from its aws-auth row" };
      if (admin && MIGRATED_ADMIN_TAG in live.tags) return finishAdmin(live);
      return unchanged("already has an entry", row ? narrowerEntry(live, row) : []);
    },
  };
}

function finishAdmin(live: LiveEntry): Decision {
  const { principalArn, arn } = live;
  const policy = clusterAdminPolicy(principalArn);
  const others = live.policies.filter(({ policyArn }) => policyArn !== policy.policyArn);
  const target = { ...live, policies: [...others, policy] };
  const untag: EntryWrite = { op: "UntagEntry", principalArn, arn, keys: [MIGRATED_ADMIN_TAG] };
  return decided("update", "an earlier run left it unfinished", {
    fields: entryFields(principalArn, live, target),
    writes: [...updateWrites(principalArn, live, target), untag],
    effect: { type: "entry", arn: principalArn, after: target },
  });
}

function narrowerEntry(live: LiveEntry, row: Row): Finding[] {
  const lacking = losses(accessByRow(row), accessByEntry(live));
  if (lacking.length === 0) return [];
  return [
    {
      code: "row-shadowed",
      severity: "warning",
      address: `access-entry/${live.principalArn}`,
      message: `Its entry already overrides its aws-auth row, and lacks the row's ${lacking.join(", ")}. It is left as it is.`,
    },
  ];
}

/** The entries of node groups and Fargate profiles are EKS's to keep, so they stay out of the file. */
function entryEdits(snapshot: Snapshot): ConfigEdit[] {
  const { mode } = snapshot.get(clusterFact);
  if (mode === "CONFIG_MAP") return [];
  const awsAuth = snapshot.get(awsAuthFact);
  const compute = liveCompute(snapshot);
  const moved = mapTogether(effectiveRows(awsAuth), ({ arn }) => {
    const leftOut = isServiceLinkedRole(arn) || compute.some(({ roleArn }) => samePrincipal(roleArn, arn));
    return (!leftOut && liveEntry(resolvePrincipal(arn, snapshot).arn, snapshot)) || [];
  }).flat();
  const gone =
    mode === "API" ? [...awsAuth.rows.keys(), ...awsAuth.accounts] : moved.map((live) => live.principalArn);
  return [
    { type: "set-authentication-mode", mode },
    ...moved.map((live): ConfigEdit => ({ type: "add-access-entry", entry: declarationOf(live) })),
    ...gone.map((principalOrAccount): ConfigEdit => ({ type: "remove-mapping", principalOrAccount })),
  ];
}

function declarationOf(live: LiveEntry): Entry {
  const { principalArn, type, groups, policies } = live;
  return {
    principalArn,
    type: type === STANDARD ? undefined : type,
    username: customUsername(principalArn, live),
    groups: type === STANDARD && groups.length > 0 ? groups : undefined,
    policies: policies.length > 0 ? policies : undefined,
  };
}
