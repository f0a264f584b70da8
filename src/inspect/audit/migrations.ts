import { whyDormant } from "../../access/dormant.ts";
import { type LiveEntry, resolvePrincipal } from "../../kinds/access-entry/live.ts";
import { associationFact } from "../../kinds/association/live.ts";
import { awsAuthFact, effectiveRow, effectiveRows } from "../../kinds/aws-auth/live.ts";
import { clusterFact, liveCompute } from "../../kinds/cluster/live.ts";
import { findCandidates, obstacleTo } from "../../migrate/candidates.ts";
import { translateRow } from "../../migrate/translate-row.ts";
import { nodeTypeOf, servesNodeType, STANDARD } from "../../model/access.ts";
import { type Address, addressOf, AUTH_MODE } from "../../model/address.ts";
import { isServiceLinkedRole, principalKey, withoutRolePath } from "../../model/arn.ts";
import type { EntryType } from "../../model/config.ts";
import { sortedSet } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import type { Gaps } from "../gaps.ts";
import { entriesOf, isDeadEntry } from "../principal/entry.ts";

export interface Obstacle {
  address: Address;
  subject: string;
  reason: string;
}

/** How far a cluster is from the end of one migration. */
export interface Migration {
  command: "migrate pod-identity" | "migrate access-entries";
  /** False if something that it depends on could not be read. */
  checked: boolean;
  /** Nothing is left to move, and for access entries the mode is API. */
  done: boolean;
  /** What the command would move. */
  ready: string[];
  obstacles: Obstacle[];
}

type Judged = Omit<Obstacle, "reason"> & { reason?: string };

export function auditMigrations(gaps: Gaps, snapshot: Snapshot): Migration[] {
  const isApi = snapshot.get(clusterFact).mode === "API";
  const surveys = [
    ["migrate pod-identity", () => irsaUsers(snapshot)],
    ["migrate access-entries", () => (isApi ? [] : rowUsers(snapshot))],
  ] as const;
  return mapTogether(surveys, ([command, survey]) => {
    const judged = gaps.read(`what stands in the way of ${command}`, survey);
    return {
      command,
      checked: judged !== undefined,
      done: judged?.length === 0 && (isApi || command === "migrate pod-identity"),
      ready: sortedSet((judged ?? []).filter(({ reason }) => !reason).map(({ subject }) => subject)),
      obstacles: (judged ?? []).flatMap(({ reason, ...rest }) => (reason ? [{ ...rest, reason }] : [])),
    };
  });
}

function irsaUsers(snapshot: Snapshot): Judged[] {
  return mapTogether(findCandidates(new Set(), snapshot), (candidate): Judged[] => {
    const { key, addon } = candidate;
    if (key && snapshot.get(associationFact, key)) return [];
    const address = addon ? addressOf("addon", addon) : addressOf("pod-identity", key);
    return [
      { address, subject: addon ? `the add-on ${addon}` : key, reason: obstacleTo(candidate, snapshot) },
    ];
  }).flat();
}

/** A row that lets nobody in stands in nobody's way. */
function rowUsers(snapshot: Snapshot): Judged[] {
  const awsAuth = snapshot.get(awsAuthFact);
  const compute = liveCompute(snapshot).filter(({ roleArn }) => roleArn);
  const ofCompute = new Set(compute.map(({ roleArn }) => principalKey(roleArn)));
  const rows = mapTogether(effectiveRows(awsAuth), (row): Judged[] => {
    if (ofCompute.has(principalKey(row.arn)) || whyDormant(row, snapshot)) return [];
    const [entry] = entriesOf(row.arn, snapshot);
    if (entry) return unfitEntry(entry, nodeTypeOf(row), snapshot);
    const translation = translateRow(row, snapshot);
    const reason = "obstacle" in translation ? translation.obstacle : undefined;
    return [{ address: addressOf("aws-auth", withoutRolePath(row.arn)), subject: row.arn, reason }];
  });
  const nodes = mapTogether(compute, ({ roleArn, entryType }): Judged[] => {
    const [entry] = entriesOf(roleArn, snapshot);
    if (entry) return unfitEntry(entry, entryType, snapshot);
    const reason = resolvePrincipal(roleArn, snapshot).missing ? "the role does not exist" : undefined;
    return [{ address: addressOf("access-entry", roleArn), subject: roleArn, reason }];
  });
  return [
    ...rows.flat(),
    ...nodes.flat(),
    ...awsAuth.accounts.map((account) => ({
      address: addressOf("aws-auth", account),
      subject: `the account ${account} in mapAccounts`,
      reason: "entries have no form for a whole account",
    })),
    ...awsAuth.faults.map((fault) => ({
      address: AUTH_MODE,
      subject: "a part of aws-auth",
      reason: `it cannot be parsed (${fault})`,
    })),
  ];
}

/** An entry that is there already, and for which the `one-way` guard would stop the switch to API. */
function unfitEntry(entry: LiveEntry, nodeType: EntryType | undefined, snapshot: Snapshot): Judged[] {
  const { principalArn, type, groups, policies } = entry;
  const unfit = (reason: string): Judged[] => [
    { address: addressOf("access-entry", principalArn), subject: principalArn, reason },
  ];
  if (isDeadEntry(entry, snapshot)) return unfit("its entry is bound to a principal that was deleted");
  if (nodeType && !servesNodeType(type, nodeType)) return unfit(`its entry is ${type} and not ${nodeType}`);
  const isEmpty =
    type === STANDARD && groups.length + policies.length === 0 && !isServiceLinkedRole(principalArn);
  const rowGrants = () => effectiveRow(snapshot.get(awsAuthFact), principalArn)?.groups.length;
  return isEmpty && rowGrants() ? unfit("its entry has neither a policy nor a group") : [];
}

export function migrationFindings({ command, obstacles }: Migration): Finding[] {
  const fix =
    command === "migrate pod-identity"
      ? "Clear that, or leave it with IRSA: the rest can move without it."
      : "Declare an access entry for whoever needs the access, or remove it from aws-auth.";
  return obstacles.map(({ address, subject, reason }) => ({
    code: "migration-obstacle",
    severity: "info",
    address,
    message: `\`${command}\` cannot move ${subject}: ${reason}.`,
    fix,
  }));
}
