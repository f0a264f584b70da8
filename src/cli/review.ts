import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline/promises";
import { unreviewed } from "../engine/apply-cluster.ts";
import { Failure, messageOf } from "../model/failure.ts";
import type { Change, ClusterReport, Report, RunError } from "../model/plan.ts";
import type { Step } from "../model/step.ts";
import type { Lifetime } from "../net/lifetime.ts";
import { parseSavedPlan } from "../report/saved-plan.ts";

export async function readSavedPlan(file: string): Promise<Report> {
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    throw new Failure("bad-plan-file", `The plan ${file} cannot be read: ${messageOf(error)}`);
  });
  return parseSavedPlan(text, file);
}

export function reviewedChanges(saved: Report, fresh: ClusterReport): Map<string, Change> | undefined {
  const cluster = saved.clusters.find(
    ({ name, region, account }) =>
      name === fresh.name && region === fresh.region && account === fresh.account,
  );
  return cluster && new Map(cluster.changes.map((change) => [change.address, change]));
}

/** Where a fresh plan goes beyond the saved one. */
export function departures(saved: Report, fresh: ClusterReport, steps: Step[]): RunError[] {
  const place = ({ name, region, account }: ClusterReport): string =>
    `${name} (${region}, account ${account})`;
  const reviewed = reviewedChanges(saved, fresh);
  if (!reviewed) {
    const held = saved.clusters.map(place).join(", ") || "no cluster";
    return [
      { code: "plan-mismatch", message: `The saved plan is for ${held}, and not for ${place(fresh)}.` },
    ];
  }
  const messages = steps.flatMap(({ goal: { address }, decision }) => {
    const beyond = unreviewed(address, decision, reviewed);
    if (beyond.length === 0) return [];
    return [
      `On ${fresh.name}, ${address} is not as reviewed: it would ${beyond.join(", and ")}. Plan again.`,
    ];
  });
  return [...new Set(messages)].map((message) => ({ code: "not-reviewed", message }));
}

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY) && !process.stdin.readableEnded;
}

export async function askForApproval(lifetime: Lifetime): Promise<boolean> {
  // The terminal's own line editing does, and leaves Ctrl-C a signal.
  const lines = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write('\nMake these changes? Only "yes" goes ahead: ');
  const answer = await new Promise<string>((resolve) => {
    lines.once("line", resolve).once("close", () => resolve(""));
    lifetime.onStop(() => resolve(""));
  });
  lines.close();
  return answer.trim().toLowerCase() === "yes";
}
