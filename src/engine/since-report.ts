import { statedAccount } from "../model/config-parts.ts";
import { type ClusterConfig, countDeclared } from "../model/config.ts";
import type { ClusterReport, Report, RunError } from "../model/plan.ts";
import { countOf, someOf } from "../model/words.ts";
import { isPending, summarize } from "../report/summary.ts";
import type { FleetDeclaration } from "./fleet.ts";

export function isUntouched({ since }: FleetDeclaration, config: ClusterConfig): boolean {
  return since?.differences.get(config) === "none";
}

/** The clusters that `--since` leaves out, with their files' warnings. */
export function skippedClusters(fleet: FleetDeclaration, applied: boolean): ClusterReport[] {
  return fleet.configs
    .filter((config) => isUntouched(fleet, config))
    .map((config) => ({
      name: config.name,
      region: config.region,
      skipped: true,
      declared: countDeclared(config),
      access: [],
      changes: [],
      findings: config.findings,
      summary: summarize([], applied),
    }));
}

/** After a merge a branch's name means the merged commit, and a run would skip all that was reviewed. */
export function skippedWork(saved: Report, fleet: FleetDeclaration): RunError[] {
  const missed = fleet.configs.filter((config) => {
    const isIt = ({ name, region, account }: ClusterReport): boolean =>
      name === config.name && region === config.region && account === (statedAccount(config) ?? account);
    return isUntouched(fleet, config) && saved.clusters.find(isIt)?.changes.some(isPending);
  });
  if (missed.length === 0) return [];
  const advice = saved.since ? `Pass --since ${saved.since.commit}, as it was made with.` : "Omit --since.";
  const message = `The saved plan changes ${someOf(missed.map(({ name }) => name))}, which --since ${fleet.since?.ref} would skip. ${advice}`;
  return [{ code: "plan-mismatch", message }];
}

/** Says what `--since` left out, so that "No changes" is not read as "no drift". */
export function sinceNote({ since }: FleetDeclaration): Report["since"] {
  if (!since) return undefined;
  const count = (wanted: string): number =>
    [...since.differences.values()].filter((each) => each === wanted).length;
  const [skipped, whole] = [count("none"), count("whole")];
  const sentences = [
    `Only what differs from ${since.ref} was planned, so this run did not look for drift.`,
    skipped > 0 && `${countOf(skipped, "untouched cluster")} skipped.`,
    whole > 0 && `${countOf(whole, "cluster")} planned whole, as what changed cannot be narrowed to items.`,
    since.dropped.length > 0 &&
      `No file declares ${someOf(since.dropped)} any more, which removes nothing there.`,
    since.expandsEnv && "Environment variables were not compared.",
  ];
  return { ref: since.ref, commit: since.commit, message: sentences.filter(Boolean).join(" ") };
}
