import { hiddenByEntry, lossText } from "../access/losses.ts";
import { neededNodeType } from "../access/nodes.ts";
import { liveWorld } from "../access/world.ts";
import { diffEntry, entryGoal, type EntrySpec } from "../kinds/access-entry/diff.ts";
import {
  awaitsAdminPolicy,
  entryIndex,
  entryOfPrincipal,
  type EntryWrite,
  liveEntry,
  type LiveEntry,
  outlivedPrincipal,
  resolvePrincipal,
} from "../kinds/access-entry/live.ts";
import { entryFields, updateWrites } from "../kinds/access-entry/state.ts";
import { modeGoals } from "../kinds/auth-mode/diff.ts";
import { rowFields } from "../kinds/aws-auth/diff.ts";
import {
  awsAuthFact,
  canMatch,
  EDIT_AWS_AUTH,
  effectiveRow,
  effectiveRows,
  type LiveAwsAuth,
  type LiveRow,
  marksOf,
} from "../kinds/aws-auth/live.ts";
import { callerFact, clusterFact, laterMode } from "../kinds/cluster/live.ts";
import {
  clusterAdminPolicy,
  grantsClusterAdmin,
  MIGRATED_ADMIN_TAG,
  nodeTypeOf,
  type Row,
  STANDARD,
} from "../model/access.ts";
import { addressOf } from "../model/address.ts";
import { principalKey, rowKey, withoutRolePath } from "../model/arn.ts";
import type { AuthenticationMode } from "../model/config.ts";
import {
  decided,
  type Decision,
  fixedGoal,
  type Goal,
  type GoalSet,
  joinGoalSets,
  type ReconcileOptions,
  refused,
  unchanged,
  unreadable,
} from "../model/goal.ts";
import { inheritedMarks, OWNER_MARK } from "../model/ownership.ts";
import type { Finding } from "../model/plan.ts";
import { attempt, attemptOr, mapTogether, type Snapshot, Unreadable } from "../model/snapshot.ts";
import { nodeAccess } from "../planner/goals/node-access.ts";
import { subjectKey } from "../planner/goals/repairs.ts";
import { entryEdits } from "./entry-edits.ts";
import {
  DECLARE_ENTRY,
  type Entry,
  extraNodeGroups,
  type RowObstacle,
  translateRow,
} from "../access/translate-row.ts";
import { widerEntries, widerEntryFindings } from "./wider-entry.ts";

interface MigrationOptions extends ReconcileOptions {
  usernamePrefix?: string;
}

/** What `migrate access-entries` wants: an entry for each working row, then the target mode. */
export function entriesMigration(
  target: AuthenticationMode,
  options: MigrationOptions,
  snapshot: Snapshot,
): GoalSet {
  const { mode } = snapshot.get(clusterFact);
  const finalMode = laterMode(mode, target);
  // Rows have had no effect since the switch, so an entry made from one would be new access.
  if (mode === "API") {
    const findings = attemptOr(() => widerEntries(effectiveRows(snapshot.get(awsAuthFact)), snapshot), []);
    return { goals: modeGoals(mode, []), findings, edits: entryEdits };
  }

  const awsAuth = attempt(() => snapshot.get(awsAuthFact));
  if (awsAuth instanceof Unreadable) return finishCaller(awsAuth, options, snapshot);
  const scope = { authenticationMode: finalMode, managedNodeGroups: [], fargateProfiles: [], all: true };
  const nodes = nodeAccess(scope, options, snapshot);
  const repairs = new Map(nodes.goals.map((goal) => [subjectKey(goal), goal]));
  const moves = joinGoalSets(
    mapTogether(awsAuth.rows, ([key, rows]) => {
      const repairKey = subjectKey({ address: addressOf("access-entry", key) });
      const repair = repairs.get(repairKey);
      repairs.delete(repairKey);
      return repair ? moveNodeRows(rows, repair, snapshot) : moveRows(rows, options, snapshot);
    }),
  );
  const goals = [...moves.goals, ...repairs.values()];
  return {
    goals: [...goals, ...modeGoals(finalMode, goals).map(asMigrating)],
    findings: [...moves.findings, ...nodes.findings, ...unmovableParts(awsAuth)],
    edits: entryEdits,
  };
}

function asMigrating(goal: Goal): Goal {
  return { ...goal, decide: (...moment) => ({ ...goal.decide(...moment), migrating: true }) };
}

/** A run that stopped between the caller's entry and its policy has shut the caller out of Kubernetes. */
function finishCaller(cause: Unreadable, options: ReconcileOptions, snapshot: Snapshot): GoalSet {
  const [principalArn] = entryIndex(snapshot).get(principalKey(snapshot.get(callerFact))) ?? [];
  const live = principalArn && liveEntry(principalArn, snapshot);
  if (!live || !(MIGRATED_ADMIN_TAG in live.tags)) throw cause;
  const entry = { principalArn, policies: [clusterAdminPolicy(principalArn)], marks: {} };
  const message = `The other rows of aws-auth were not looked at. ${cause.message}`;
  return {
    goals: [movingGoal(entry, undefined, options)],
    findings: [{ code: "not-checked", severity: "error", message }],
  };
}

function moveRows(rows: LiveRow[], options: MigrationOptions, snapshot: Snapshot): GoalSet {
  const effective = rows.findLast(canMatch);
  const others = rows.filter((row) => !canMatch(row));
  const parts = [...(effective ? [effective] : []), ...others].map((row) => {
    const part = attempt(() => moveRow(row, options, snapshot));
    if (!(part instanceof Unreadable)) return part;
    return { goals: [fixedGoal(addressOf("access-entry", row.arn), unreadable(part.message))], findings: [] };
  });
  return joinGoalSets(parts);
}

function moveRow(row: LiveRow, options: MigrationOptions, snapshot: Snapshot): GoalSet {
  const translation = translateRow(row, snapshot, options.usernamePrefix);
  if ("entry" in translation) {
    const ofRow = marksOf(snapshot.get(awsAuthFact), rowKey(row.arn));
    const marks = OWNER_MARK in ofRow ? inheritedMarks("aws-auth", ofRow) : {};
    return { goals: [movingGoal({ ...translation.entry, marks }, row, options)], findings: [] };
  }
  const hasEntry = canMatch(row) && liveWorld(snapshot).entry(row.arn);
  return {
    goals: [],
    findings: hasEntry ? widerEntries([row], snapshot) : [skipped(row.arn, translation)],
  };
}

/** A node group or a Fargate profile says better than a row which type of entry its role needs. */
function moveNodeRows(rows: LiveRow[], repair: Goal, snapshot: Snapshot): GoalSet {
  const row = rows.findLast(canMatch);
  if (!row) return { goals: [repair], findings: [] };
  const extra = extraNodeGroups(nodeTypeOf(row) ?? neededNodeType(row, snapshot) ?? STANDARD, row);
  if (!extra || liveWorld(snapshot).entry(row.arn)) {
    return { goals: [{ ...repair, incidental: false }], findings: widerEntries([row], snapshot) };
  }
  return { goals: [], findings: [skipped(row.arn, extra)] };
}

function skipped(subject: string, { obstacle, fix }: RowObstacle): Finding {
  return {
    code: "migration-skipped",
    severity: "warning",
    address: addressOf("aws-auth", withoutRolePath(subject)),
    message: `${subject} gets no access entry: ${obstacle}.`,
    fix,
  };
}

function unmovableParts({ accounts, faults }: LiveAwsAuth): Finding[] {
  return [
    ...accounts.map((account) =>
      skipped(account, {
        obstacle: "entries have no form for a whole account",
        fix: `Declare an entry for each of its roles and users that needs one ${DECLARE_ENTRY}. Then remove the account with ${EDIT_AWS_AUTH}.`,
      }),
    ),
    ...faults.map(
      (fault): Finding => ({
        code: "aws-auth-unparsable",
        severity: "error",
        message: `A part of aws-auth cannot be parsed, so its rows were not moved: ${fault}.`,
        fix: `Repair it with ${EDIT_AWS_AUTH}.`,
      }),
    ),
  ];
}

function movingGoal(
  entry: Entry & Pick<EntrySpec, "marks">,
  row: Row | undefined,
  options: ReconcileOptions,
): Goal {
  const admin = grantsClusterAdmin(entry.policies ?? []);
  const spec: EntrySpec = {
    ...entry,
    marks: { ...entry.marks, ...(admin && { [MIGRATED_ADMIN_TAG]: "pending" }) },
    modePlanned: true,
  };
  return {
    ...entryGoal(spec, options),
    decide(snapshot) {
      const live = entryOfPrincipal(entry.principalArn, snapshot);
      if (!live && row && hasChanged(row, snapshot)) {
        const message = "Its aws-auth row has changed since the plan was made. Run the migration again.";
        return refused("create", "row-changed", message);
      }
      if (!live) return { ...diffEntry(spec, options, snapshot), reason: "takes over from its aws-auth row" };
      const principal = attemptOr(() => resolvePrincipal(live.principalArn, snapshot).live, undefined);
      if (outlivedPrincipal(live, principal)) return diffEntry(spec, options, snapshot);
      if (admin && MIGRATED_ADMIN_TAG in live.tags) return finishAdmin(live);
      return unchanged(
        "already has an entry",
        row ? [...narrowerEntry(live, row, snapshot), ...widerEntryFindings(live, row, snapshot)] : [],
      );
    },
  };
}

/** A mode switch or a prompt can take minutes, in which somebody may have taken the access away. */
function hasChanged(row: Row, snapshot: Snapshot): boolean {
  const now = attemptOr(() => effectiveRow(snapshot.get(awsAuthFact), row.arn), row);
  return rowFields(row, now).length > 0;
}

function finishAdmin(live: LiveEntry): Decision {
  const { principalArn, arn } = live;
  const target = awaitsAdminPolicy(live) ? { ...live, policies: [clusterAdminPolicy(principalArn)] } : live;
  const untag: EntryWrite = { op: "UntagEntry", principalArn, arn, keys: [MIGRATED_ADMIN_TAG] };
  return decided("update", "an earlier run left it unfinished", {
    fields: entryFields(principalArn, live, target),
    writes: [...updateWrites(principalArn, live, target), untag],
    effects: [{ type: "entry", arn: principalArn, before: live, after: target }],
  });
}

function narrowerEntry(live: LiveEntry, row: Row, snapshot: Snapshot): Finding[] {
  const lacking = hiddenByEntry(row, live, snapshot);
  if (lacking.length === 0) return [];
  return [
    {
      code: "row-shadowed",
      severity: "warning",
      address: addressOf("access-entry", live.principalArn),
      message: `Its entry already overrides its aws-auth row, and lacks what the row gives: ${lossText(lacking)}. It is left as it is.`,
      fix: `If it needs that, declare the entry with it ${DECLARE_ENTRY}.`,
    },
  ];
}
