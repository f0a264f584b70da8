import { broken, ok } from "../inspect/link.ts";
import type { Change, Report } from "../model/plan.ts";
import { countOf } from "../model/words.ts";
import { CANARY, CANARY_NAMESPACE } from "./canary-config.ts";
import type { CanaryStep } from "./canary-report.ts";

export interface Stage {
  name: string;
  /** What should have become of each object. */
  isExpected(change: Change): boolean;
  /** The step's message if so, given how many objects it wrote. */
  successText(count: number): string;
  fix: string;
}

const REPORT = "If no right is missing, report it, with the output of `-o json`.";
const RUN_AGAIN = `Remove the cause and run the canary again: it first clears what is left. Every object has ${CANARY} in its name or owner mark.`;

const objects = (count: number): string => countOf(count, "object");
const isDone = ({ result }: Change): boolean => result === "applied" || result === "adopted";
const isUnchanged = ({ action, blocked, result }: Change): boolean =>
  action === "none" && !blocked && result !== "failed";
const isGone = (change: Change): boolean => isUnchanged(change) || isDone(change);

/** A ServiceAccount that is made for an association has no field that a file can change. */
const cannotDiffer = ({ address }: Change): boolean =>
  address === `service-account/${CANARY_NAMESPACE}/${CANARY}-stack`;

export const STAGES: Record<StageName, Stage> = {
  clear: {
    name: "clear",
    isExpected: isGone,
    successText: (count) =>
      count > 0 ? `Removed ${objects(count)} of an earlier run.` : "No earlier run has left anything.",
    fix: RUN_AGAIN,
  },
  create: {
    name: "create",
    isExpected: (change) => change.action === "create" && isDone(change),
    successText: (count) => `Made ${objects(count)}.`,
    fix: REPORT,
  },
  rerun: {
    name: "second run",
    isExpected: isUnchanged,
    successText: () => "Nothing was left to write.",
    fix: REPORT,
  },
  update: {
    name: "update",
    isExpected: (change) => cannotDiffer(change) || (change.action === "update" && isDone(change)),
    successText: (count) => `Updated ${objects(count)} in place.`,
    fix: REPORT,
  },
  rerunUpdate: {
    name: "run after update",
    isExpected: isUnchanged,
    successText: () => "Nothing was left to write.",
    fix: REPORT,
  },
  delete: {
    name: "delete",
    isExpected: (change) => change.action === "delete" && isDone(change),
    successText: (count) => `Deleted ${objects(count)}.`,
    fix: REPORT,
  },
  conflict: {
    name: "conflict",
    isExpected: ({ result }) => result === "adopted",
    successText: (count) => `Adopted ${objects(count)} that another run made between plan and apply.`,
    fix: REPORT,
  },
  cleanUp: {
    name: "clean up",
    isExpected: isGone,
    successText: () => "Nothing of the canary is left.",
    fix: RUN_AGAIN,
  },
};

type StageName = "clear" | "create" | "rerun" | "update" | "rerunUpdate" | "delete" | "conflict" | "cleanUp";

export function isCanaryObject({ address }: Change): boolean {
  return address.slice(address.lastIndexOf("/") + 1).startsWith(`${CANARY}-`);
}

/** The changes of a report, without the unchanged objects that the canary only depends on. */
export function changesIn({ clusters }: Report): Change[] {
  return clusters
    .flatMap(({ changes }) => changes)
    .filter((change) => isCanaryObject(change) || !isUnchanged(change));
}

function outcomeOf({ address, action, result, error, blocked, fields }: Change): string {
  const paths = fields.map(({ path }) => path).join(", ");
  const unexpected = `planned as ${action}${paths && ` (${paths})`}, and ${result ?? "not written"}`;
  return `${address}: ${error ?? blocked?.message ?? unexpected}`;
}

export function judgeStage(stage: Stage, reports: Report[]): CanaryStep {
  const { name } = stage;
  const changes = reports.flatMap(changesIn);
  const findings = reports.flatMap(({ clusters }) => clusters.flatMap((cluster) => cluster.findings));
  const details = [
    ...reports.flatMap(({ errors }) => errors.map(({ message }) => message)),
    ...changes.filter((change) => !stage.isExpected(change)).map(outcomeOf),
    // The engine reports a role that is still in use as unchanged, though it was not deleted.
    ...findings.filter(({ code }) => code === "role-in-use").map(({ message }) => message),
  ];
  if (details.length > 0)
    return {
      name,
      ...broken("canary-failed", "The canary's changes did not end as expected.", stage.fix),
      details,
      changes,
    };
  return { name, ...ok(stage.successText(changes.filter(isDone).length)), changes };
}
