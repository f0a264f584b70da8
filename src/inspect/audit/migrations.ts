import { associationFact } from "../../kinds/association/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { findCandidates, obstacleTo } from "../../migrate/candidates.ts";
import { type Forecast, forecastEntries } from "../../migrate/entries-forecast.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { sortedSet } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import type { Gaps } from "../gaps.ts";

export interface Obstacle {
  address: Address;
  subject: string;
  reason: string;
  /** For a row of aws-auth. */
  fix?: string;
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

export function auditMigrations(gaps: Gaps, snapshot: Snapshot): Migration[] {
  const isApi = snapshot.get(clusterFact).mode === "API";
  const surveys = [
    ["migrate pod-identity", () => irsaUsers(snapshot)],
    ["migrate access-entries", () => forecastEntries(snapshot)],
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

function irsaUsers(snapshot: Snapshot): Forecast[] {
  return mapTogether(findCandidates(new Map(), snapshot), (candidate): Forecast[] => {
    const { key, addon } = candidate;
    if (key && snapshot.get(associationFact, key)) return [];
    const address = addon ? addressOf("addon", addon) : addressOf("pod-identity", key);
    return [
      { address, subject: addon ? `the add-on ${addon}` : key, reason: obstacleTo(candidate, snapshot) },
    ];
  }).flat();
}

export function migrationFindings({ command, obstacles }: Migration): Finding[] {
  return obstacles.map(({ address, subject, reason, fix }) => ({
    code: "migration-obstacle",
    severity: "info",
    address,
    message: `\`${command}\` cannot move ${subject}: ${reason}.`,
    fix: fix ?? "Remove that cause, or leave it with IRSA: the rest can move without it.",
  }));
}
