import { joinNeeds } from "../../access/nodes.ts";
import { diffEntry, entryGoal, type EntrySpec } from "../../kinds/access-entry/diff.ts";
import { entryOfPrincipal, resolvePrincipal } from "../../kinds/access-entry/live.ts";
import { awsAuthGoal, editWrite, rowFields } from "../../kinds/aws-auth/diff.ts";
import { awsAuthFact, effectiveRow } from "../../kinds/aws-auth/live.ts";
import {
  clusterFact,
  type Compute,
  describeCompute,
  fargateProfilesFact,
  laterMode,
  liveCompute,
  nodeGroupsFact,
} from "../../kinds/cluster/live.ts";
import { groupsBeyond, nodeRow, nodeTypeOf, type Row, servesNodeType } from "../../model/access.ts";
import { type Address, addressOf, AUTH_MODE } from "../../model/address.ts";
import { principalKey, rowKey, withoutRolePath } from "../../model/arn.ts";
import type { AuthenticationMode, ClusterConfig, EntryType } from "../../model/config.ts";
import {
  decided,
  type Decision,
  type Goal,
  type GoalSet,
  type ReconcileOptions,
  unchanged,
} from "../../model/goal.ts";
import { groupBy } from "../../model/group.ts";
import { sortedSet } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { attempt, attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";

interface Scope extends Pick<ClusterConfig, "authenticationMode" | "managedNodeGroups" | "fargateProfiles"> {
  /** Every node group and Fargate profile counts as named. */
  all?: boolean;
}

/** The repairs that let the roles of node groups and Fargate profiles join. They are in no file, so unmarked. */
export function nodeAccess(scope: Scope, options: ReconcileOptions, snapshot: Snapshot): GoalSet {
  const { mode } = snapshot.get(clusterFact);
  const finalMode = laterMode(mode, scope.authenticationMode);
  const everyRole = finalMode !== mode || Boolean(scope.all);
  const isNamed = ({ kind, name }: Compute): boolean =>
    (kind === "node group" ? scope.managedNodeGroups : scope.fargateProfiles).includes(name);

  const compute = attempt(() => computeInScope(scope, snapshot));
  if (compute instanceof Unreadable) {
    const required = everyRole || scope.managedNodeGroups.length + scope.fargateProfiles.length > 0;
    const message = `Whether node groups and Fargate profiles can join was not checked. ${compute.message}`;
    const severity = required ? "error" : "warning";
    return { goals: [], findings: [{ code: "not-checked", severity, address: AUTH_MODE, message }] };
  }

  const goalSet: GoalSet = { goals: [], findings: [] };
  const withRoles = compute.filter(({ roleArn }) => roleArn);
  for (const users of groupBy(withRoles, ({ roleArn }) => principalKey(roleArn)).values()) {
    const required = everyRole || users.some(isNamed);
    // A run that stopped just after the switch leaves no trace of it but the mode in the file.
    if (!required && (!scope.authenticationMode || finalMode === "CONFIG_MAP")) continue;
    const { goals, findings } = accessOfRole(users, finalMode, required, options);
    goalSet.goals.push(...goals.map((goal) => ({ ...goal, incidental: true, aliases: [AUTH_MODE] })));
    goalSet.findings.push(...findings);
  }
  return goalSet;
}

function computeInScope(scope: Scope, snapshot: Snapshot): Compute[] {
  const { authenticationMode, managedNodeGroups, fargateProfiles } = scope;
  if (authenticationMode || (managedNodeGroups.length > 0 && fargateProfiles.length > 0)) {
    return liveCompute(snapshot);
  }
  if (managedNodeGroups.length > 0) return snapshot.get(nodeGroupsFact);
  return fargateProfiles.length > 0 ? snapshot.get(fargateProfilesFact) : [];
}

function accessOfRole(
  users: Compute[],
  mode: AuthenticationMode,
  required: boolean,
  options: ReconcileOptions,
): GoalSet {
  const arn = users[0]?.roleArn ?? "";
  const who = describeCompute(users);
  const type = users
    .map(({ entryType }) => entryType)
    .find((candidate) => users.every(({ entryType }) => servesNodeType(candidate, entryType)));
  if (!type) {
    const message = `The role ${arn} serves ${who}, which need entries of different types. A role can have only one.`;
    const fix = "Give the Fargate profile a role of its own.";
    return { goals: [], findings: [{ code: "cannot-join", severity: "warning", message, fix }] };
  }
  const needs = joinNeeds(type, mode);
  const goals = [
    ...(needs.entry ? [nodeEntryGoal({ arn, type, who }, required, options)] : []),
    ...(needs.row ? [(required ? nodeRowGoal : rowCheck)({ arn, type, who })] : []),
  ];
  return { goals, findings: [] };
}

interface NodeRole {
  arn: string;
  type: EntryType;
  who: string;
}

function nodeEntryGoal(role: NodeRole, required: boolean, options: ReconcileOptions): Goal {
  const spec: EntrySpec = { principalArn: role.arn, type: role.type, marks: {}, modePlanned: true };
  const unclaimed = { ...options, claim: false };
  return {
    ...entryGoal(spec, unclaimed),
    decide(snapshot): Decision {
      const live = entryOfPrincipal(resolvePrincipal(role.arn, snapshot).arn, snapshot);
      const type = entryTypeFor(role, live?.type, snapshot);
      const decision = diffEntry({ ...spec, type }, unclaimed, snapshot);
      if (decision.action === "none") return unchanged("matches");
      if (!required && (live || decision.blocked || hasWiderRow(role, snapshot))) {
        return unchanged("is left as it is", [
          cannotJoin(addressOf("access-entry", role.arn), `${role.type} entry`, role),
        ]);
      }
      return { ...decision, reason: `${decision.reason}; ${role.who} needs it to join` };
    },
  };
}

function entryTypeFor(role: NodeRole, liveType: EntryType | undefined, snapshot: Snapshot): EntryType {
  if (liveType) return servesNodeType(liveType, role.type) ? liveType : role.type;
  // A custom image hides from EKS that the nodes run Windows, but their row shows it.
  const row = role.type === "EC2_LINUX" && rowOf(role, snapshot);
  return row && nodeTypeOf(row) === "EC2_WINDOWS" ? "EC2_WINDOWS" : role.type;
}

function rowOf({ arn }: NodeRole, snapshot: Snapshot): Row | undefined {
  if (snapshot.get(clusterFact).mode === "API") return undefined;
  return attemptOr(() => effectiveRow(snapshot.get(awsAuthFact), arn), undefined);
}

/** Whether an entry would hide groups that the role's row gives it. */
function hasWiderRow(role: NodeRole, snapshot: Snapshot): boolean {
  const row = rowOf(role, snapshot);
  return row !== undefined && groupsBeyond(nodeTypeOf(row) ?? role.type, row.groups).length > 0;
}

function cannotJoin(address: Address, lacking: string, { who }: NodeRole): Finding {
  return {
    code: "cannot-join",
    severity: "warning",
    address,
    message: `The role of ${who} has no working ${lacking}.`,
    fix: "Name the node group or the Fargate profile in the file to have the repair planned.",
  };
}

/** Says what `nodeRowGoal` would repair, and writes nothing. */
function rowCheck(role: NodeRole): Goal {
  const repair = nodeRowGoal(role);
  return {
    ...repair,
    decide(snapshot, planning) {
      const broken = attemptOr(() => repair.decide(snapshot, planning).action !== "none", false);
      return unchanged("is left as it is", broken ? [cannotJoin(repair.address, "aws-auth row", role)] : []);
    },
  };
}

function nodeRowGoal({ arn, type, who }: NodeRole): Goal {
  return awsAuthGoal(arn, (live) => {
    const row = effectiveRow(live, arn);
    const needed = nodeRow(row?.arn ?? withoutRolePath(arn), type);
    const hasGroups = needed.groups.every((group) => row?.groups.includes(group));
    if (row && hasGroups && row.username === needed.username) return unchanged("matches");
    const target = { ...needed, groups: sortedSet([...(row?.groups ?? []), ...needed.groups]) };
    return decided(row ? "update" : "create", `${who} needs it to join`, {
      fields: rowFields(row, target),
      writes: [editWrite(live, { type: "put-row", key: rowKey(arn), row: target })],
      effects: [{ type: "row", arn: target.arn, before: row, after: target }],
    });
  });
}
