import { clusterAdminPolicy, MASTERS_GROUP, nodeTypeOf, type Row } from "../../model/access.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { isServiceLinkedRole, principalKey, rowKey, withoutRolePath } from "../../model/arn.ts";
import type { AuthenticationMode } from "../../model/config.ts";
import { scalarField, setField } from "../../model/fields.ts";
import {
  block,
  decided,
  type Decision,
  type Goal,
  type ReconcileOptions,
  refused,
  unchanged,
} from "../../model/goal.ts";
import { type Json, stableJson } from "../../model/json.ts";
import { claimFindings, mayPrune, toolOfObject } from "../../model/managers.ts";
import { claimMark, isOurs, keptFieldFindings, otherManager, SHARED_MARK } from "../../model/ownership.ts";
import type { Blocked, Field, Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { entryIndex } from "../access-entry/live.ts";
import { clusterFact, laterMode } from "../cluster/live.ts";
import { beingDeleted, deletionOf } from "../common/deletion.ts";
import { editAwsAuth } from "./edit.ts";
import {
  type AwsAuthEdit,
  awsAuthFact,
  type AwsAuthWrite,
  EDIT_AWS_AUTH,
  effectiveRow,
  type LiveAwsAuth,
  marksOf,
  rowsOf,
  stateOfKey,
} from "./live.ts";

export interface RowSpec {
  arn: string;
  username?: string;
  groups?: string[];
}

export function awsAuthGoal(
  subject: string,
  decide: (live: LiveAwsAuth, snapshot: Snapshot) => Decision,
  removes?: true,
): Goal {
  return {
    address: addressOf("aws-auth", withoutRolePath(subject)),
    needs: [],
    removes,
    describedBy: [awsAuthFact],
    decide(snapshot) {
      const live = snapshot.get(awsAuthFact);
      const decision = decide(live, snapshot);
      const deletion = removes ? undefined : live.object && deletionOf(live.object);
      return block(
        decision,
        unparsable(live) ?? beingDeleted("aws-auth", deletion) ?? immutable(live, decision),
      );
    },
  };
}

export function rowGoal(
  spec: RowSpec,
  statedMode: AuthenticationMode | undefined,
  options: ReconcileOptions,
): Goal {
  const goal = awsAuthGoal(spec.arn, (live, snapshot) => diffRow(spec, live, options, snapshot));
  return unlessApiMode(goal, statedMode, () => entryAdvice(spec));
}

export function accountGoal(
  account: string,
  statedMode: AuthenticationMode | undefined,
  options: ReconcileOptions,
): Goal {
  const goal = awsAuthGoal(account, (live) => {
    const present = live.accounts.includes(account);
    const claiming = present && options.claim && live.owners.get(account) !== options.owner;
    const sharing = sharedField(live, account, options);
    if (present && !claiming && sharing.length === 0) return unchanged("matches");
    const reason = claiming ? "is claimed" : "differs from the file";
    return decided(present ? "update" : "create", present ? reason : "does not exist", {
      fields: present
        ? [...scalarField("owner", live.owners.get(account), options.owner), ...sharing]
        : scalarField("account", undefined, account),
      writes: [
        editWrite(live, {
          type: "put-account",
          key: account,
          owner: options.owner,
          shared: options.sharedFrom,
        }),
      ],
      findings: present ? claimedFromTool(addressOf("aws-auth", account), live, account, options) : [],
      manager: present ? managerOf(live, account, options) : undefined,
      effects: [{ type: "account", account, before: present || undefined, after: true }],
    });
  });
  const advice = "Access entries have no form for a whole account: give each principal its own.";
  return unlessApiMode(goal, statedMode, () => advice);
}

function unlessApiMode(goal: Goal, statedMode: AuthenticationMode | undefined, advice: () => string): Goal {
  return {
    ...goal,
    decide(snapshot, planning) {
      if (laterMode(snapshot.get(clusterFact).mode, statedMode) !== "API")
        return goal.decide(snapshot, planning);
      const message = `In authentication mode API, EKS ignores aws-auth, so this mapping can have no effect. ${advice()}`;
      return refused("create", "api-mode", message);
    },
  };
}

function entryAdvice({ arn, username, groups = [] }: RowSpec): string {
  if (isServiceLinkedRole(arn)) return "The service makes its own access entry: remove the mapping.";
  const type = nodeTypeOf({ arn, username, groups });
  const ownGroups = groups.filter((group) => !group.startsWith("system:"));
  const adminPolicy = { policyARN: clusterAdminPolicy(arn).policyArn, accessScope: { type: "cluster" } };
  const standard: Record<string, Json | undefined> = {
    kubernetesUsername: username,
    kubernetesGroups: ownGroups.length > 0 ? ownGroups : undefined,
    accessPolicies: groups.includes(MASTERS_GROUP) ? [adminPolicy] : undefined,
  };
  const entry = { principalARN: arn, ...(type ? { type } : standard) };
  return `Write this under accessConfig.accessEntries instead: ${JSON.stringify(entry)}`;
}

function diffRow(spec: RowSpec, live: LiveAwsAuth, options: ReconcileOptions, snapshot: Snapshot): Decision {
  const key = rowKey(spec.arn);
  const address = addressOf("aws-auth", withoutRolePath(spec.arn));
  const row = effectiveRow(live, spec.arn);
  const kept = row && !isOurs(marksOf(live, key), options) ? row : undefined;
  const target: Row = {
    arn: row?.arn ?? withoutRolePath(spec.arn),
    username: (spec.username ?? kept?.username) || undefined,
    groups: spec.groups ?? kept?.groups ?? [],
  };
  const owner = !row || options.claim ? options.owner : undefined;
  const fields = [
    ...rowFields(row, target),
    ...(row && owner ? scalarField("owner", live.owners.get(key), owner) : []),
    ...(row ? sharedField(live, key, options) : []),
  ];
  const keptPaths = [
    ...(spec.username === undefined && kept?.username ? ["username"] : []),
    ...(spec.groups === undefined && kept?.groups.length ? ["groups"] : []),
  ];
  const findings = [
    ...keptFieldFindings(address, keptPaths),
    ...rowFindings(address, spec.arn, live, snapshot),
    ...(row ? claimedFromTool(address, live, key, options) : []),
  ];
  if (fields.length === 0) return unchanged("matches", findings);
  return decided(row ? "update" : "create", row ? "differs from the file" : "does not exist", {
    fields,
    findings,
    writes: [
      editWrite(live, {
        type: "put-row",
        key,
        row: target,
        owner,
        shared: kept ? undefined : options.sharedFrom,
      }),
    ],
    manager: row && managerOf(live, key, options),
    effects: [{ type: "row", arn: target.arn, before: row, after: target }],
  });
}

function sharedField(live: LiveAwsAuth, key: string, options: ReconcileOptions): Field[] {
  const wanted = claimMark(marksOf(live, key), options)[SHARED_MARK];
  return wanted ? scalarField("shared", live.shared.get(key), wanted) : [];
}

function rowFindings(address: Address, arn: string, live: LiveAwsAuth, snapshot: Snapshot): Finding[] {
  const findings: Finding[] = [];
  if (attemptOr(() => entryIndex(snapshot).has(principalKey(arn)), false)) {
    const message = "This principal also has an access entry, which wins, so the row has no effect.";
    const fix = "Manage its access under accessConfig.accessEntries.";
    findings.push({ code: "row-shadowed", severity: "warning", address, message, fix });
  }
  const count = rowsOf(live, arn).length;
  if (count > 1) {
    const message = `aws-auth has ${count} rows for this principal. Only the last that can match counts, and that one is managed.`;
    const fix = `Remove the others with ${EDIT_AWS_AUTH}.`;
    findings.push({ code: "duplicate-rows", severity: "warning", address, message, fix });
  }
  return findings;
}

/** `subject` is a principal's ARN or an account. Duplicates go too, or an earlier one would come into force. */
export function mappingRemovalGoal(subject: string, reason: string, options: ReconcileOptions): Goal {
  const key = rowKey(subject);
  const decide = (live: LiveAwsAuth): Decision => {
    const row = effectiveRow(live, subject) ?? rowsOf(live, subject).at(-1);
    if (!row && !live.accounts.includes(subject)) return dropMark(live, key, options);
    if (options.prune && !mayPrune(goal.address, marksOf(live, key), options))
      return unchanged("is not ours");
    return decided("delete", reason, {
      fields: row ? rowFields(row, undefined) : scalarField("account", subject, undefined),
      writes: [editWrite(live, { type: "remove", key })],
      manager: managerOf(live, key, options),
      effects: [
        row
          ? { type: "row", arn: row.arn, before: row }
          : { type: "account", account: subject, before: true },
      ],
    });
  };
  const goal = awsAuthGoal(subject, decide, true);
  return goal;
}

/** A mark that outlived its row would claim the next row that anybody writes for the principal. */
function dropMark(live: LiveAwsAuth, key: string, { owner }: ReconcileOptions): Decision {
  if (live.owners.get(key) !== owner) return unchanged("does not exist");
  return decided("update", "is gone, and its mark is left", {
    fields: scalarField("owner", owner, undefined),
    writes: [editWrite(live, { type: "remove", key })],
  });
}

export function rowFields(from: Row | undefined, to: Row | undefined): Field[] {
  return [
    ...scalarField("arn", from?.arn, to?.arn),
    ...scalarField("username", from?.username, to?.username),
    ...setField("groups", from?.groups, to?.groups),
  ];
}

export function editWrite(live: LiveAwsAuth, edit: AwsAuthEdit): AwsAuthWrite {
  return { op: "EditAwsAuth", edit, expected: stateOfKey(live, edit.key) };
}

function claimedFromTool(
  address: Address,
  live: LiveAwsAuth,
  key: string,
  options: ReconcileOptions,
): Finding[] {
  return claimFindings(address, marksOf(live, key), options, toolOfObject(live.object?.metadata));
}

function managerOf(live: LiveAwsAuth, key: string, options: ReconcileOptions): string | undefined {
  return otherManager(marksOf(live, key), options);
}

/** The annotation that holds the owners can still be written. */
function immutable(live: LiveAwsAuth, { writes }: Decision): Blocked | undefined {
  if (!live.object?.immutable || writes.length === 0) return undefined;
  const edits = (writes as AwsAuthWrite[]).map(({ edit }) => edit);
  if (stableJson(editAwsAuth(live, edits).data) === stableJson(live.object.data ?? {})) return undefined;
  return {
    code: "aws-auth-immutable",
    message:
      "aws-auth is immutable, so Kubernetes refuses any change to its rows. Use access entries, or replace it with a copy that lacks `immutable: true`; whoever has only a row is shut out while it is gone.",
  };
}

function unparsable({ faults }: LiveAwsAuth): Blocked | undefined {
  if (faults.length === 0) return undefined;
  return {
    code: "aws-auth-unparsable",
    message: `aws-auth cannot be parsed (${faults.join("; ")}), so it is left alone. Repair it with ${EDIT_AWS_AUTH}.`,
  };
}
