import type { ClusterDeclaration } from "../../kinds/kind.ts";
import { KINDS } from "../../kinds/kinds.ts";
import type { Leftover, Scan, ScanContext, Unmanaged } from "../../kinds/common/leftovers.ts";
import { type Goal, type GoalSet, joinGoalSets, type ReconcileOptions } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import { attempt, mapTogether, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { unknownOwnerFindings } from "./other-owners.ts";
import { isLeftToSets } from "./permission-sets.ts";
import { goalFinder, subjectKey } from "./repairs.ts";

/** Finds what has our mark and is no longer in the file: to prune it, or to warn that it stays. */
export function scanUndeclared(file: ClusterDeclaration, goals: Goal[], snapshot: Snapshot): GoalSet {
  const context: ScanContext = {
    ...file,
    options: { ...file.options, sharedInRun: file.config.sharing?.documents ?? [] },
    goals,
    run: (address) => find(address),
  };
  const scans = Object.values(KINDS)
    .flatMap((kind) => kind.leftovers(context))
    .filter((scan) => shouldRun(scan, file.options));
  const found = joinGoalSets(mapTogether(scans, (scan) => runScan(scan, context, snapshot)));
  const find = goalFinder([...goals, ...found.goals]);
  const removals = new Map(found.goals.map((goal) => [goal.address, goal]));
  return {
    goals: [...removals.values()],
    findings: [...found.findings, ...unknownOwnerFindings(scans, file.options.owner, snapshot)],
  };
}

function shouldRun({ runs, inFile, watched }: Scan, { prune }: ReconcileOptions): boolean {
  if (runs === "always") return true;
  return runs === "pruning" ? inFile && prune : inFile || watched || prune;
}

function runScan(scan: Scan, context: ScanContext, snapshot: Snapshot): GoalSet {
  const { options, goals } = context;
  const pruning = options.prune && scan.inFile;
  const found = attempt(() => scan.find(context, snapshot));
  if (found instanceof Unreadable) {
    const message = `Undeclared ${scan.what} were not looked for. ${found.message}`;
    const isNeeded = pruning || (scan.watched && options.failsOnUnmanaged);
    const finding: Finding = { code: "not-checked", severity: isNeeded ? "error" : "warning", message };
    return { goals: [], findings: scan.inFile || scan.watched ? [finding] : [] };
  }
  const repaired = new Set(goals.filter(({ incidental }) => incidental).map(subjectKey));
  const servesNodes = ({ goal }: { goal: Goal }): boolean => repaired.has(subjectKey(goal));
  const isPruned = (item: Leftover): boolean => options.prune && item.inFile && !servesNodes(item);
  const warning = (item: Leftover): Finding => ({
    ...undeclaredFinding(item, options),
    ...(servesNodes(item) && {
      fix: "Declare it: a node group or a Fargate profile needs it, so no prune takes it.",
    }),
  });
  const leftovers = found.leftovers.filter(({ goal }) => !isLeftToSets(goal.address, context, goals));
  const unmanaged = (found.unmanaged ?? []).filter(({ address }) => !isLeftToSets(address, context, goals));
  const isTaken = (item: Unmanaged): item is Required<Unmanaged> =>
    pruning &&
    item.goal !== undefined &&
    !servesNodes({ goal: item.goal }) &&
    Boolean(options.takesUnmarked?.(item.address));
  const removed = [...leftovers.filter(isPruned), ...unmanaged.filter(isTaken)];
  return {
    goals: removed.map(({ goal }) => ({ ...goal, incidental: true })),
    findings: [
      ...leftovers.filter((item) => !isPruned(item)).map(warning),
      ...unmanaged.filter((item) => !isTaken(item)).map(unmanagedFinding),
    ],
  };
}

function unmanagedFinding({ address, what }: Unmanaged): Finding {
  const message = `The cluster has this ${what}, and the file does not. It is left alone, and its access remains.`;
  return { code: "unmanaged", severity: "info", address, message };
}

function undeclaredFinding(item: Leftover, options: ReconcileOptions): Finding {
  return {
    code: "undeclared",
    severity: "warning",
    address: item.goal.address,
    message: `It has the mark of the owner "${options.owner}" and is not in the file. Its access remains.`,
    fix: howToRemove(item, options),
  };
}

function howToRemove({ section, inFile }: Leftover, { owner, pruneObstacle }: ReconcileOptions): string {
  if (pruneObstacle) return `Mend the files first: ${pruneObstacle}, so it may be declared after all.`;
  const prune = `run with --prune --owner ${owner}`;
  return inFile ? `Declare it, or ${prune}.` : `Declare it, or write ${section}: [] and ${prune}.`;
}
