import { type GoalSet, type Goal, joinGoalSets } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import { attempt, mapTogether, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { roleRemovalGoal } from "../../kinds/role/remove.ts";
import { roleAddress } from "../../kinds/role/spec.ts";
import {
  type Leftover,
  leftoverRoles,
  NOT_DECLARED,
  objectScans,
  type Scan,
  type Survey,
} from "./leftovers.ts";
import { principalKeys, releaseBy } from "./release.ts";
import { subjectKey } from "./repairs.ts";

/** Finds what has our mark and is no longer in the file: to prune it, or to warn that it stays. */
export function surveyUndeclared(survey: Survey, snapshot: Snapshot): GoalSet {
  const { options, specs, config } = survey;
  const removals: Goal[] = [];
  let releasedBy: ReturnType<typeof releaseBy> | undefined;
  const namedInFile = principalKeys([
    ...specs.sources.map((source) => ("arn" in source ? source.arn : undefined)),
    ...(config.associations ?? []).map((association) => association.targetRoleArn),
    ...(config.mappings ?? []).map((mapping) => (mapping.type === "principal" ? mapping.arn : undefined)),
  ]);
  const roleScans = leftoverRoles(survey, ({ identity, locate }) =>
    roleRemovalGoal(
      {
        address: roleAddress(identity),
        reason: NOT_DECLARED,
        locate,
        namedInFile,
        releasedBy: (...question) => (releasedBy ??= releaseBy([...survey.goals, ...removals]))(...question),
      },
      options,
    ),
  );

  const found = joinGoalSets(
    mapTogether([...objectScans(survey), ...roleScans], (scan) => runScan(scan, survey, snapshot)),
  );
  removals.push(...new Map(found.goals.map((goal) => [goal.address, goal])).values());
  return { goals: removals, findings: found.findings };
}

function runScan(scan: Scan, { options, goals }: Survey, snapshot: Snapshot): GoalSet {
  const pruning = options.prune && scan.inFile;
  const isWorthIt = { always: true, "its section": scan.inFile || options.prune, pruning };
  if (!isWorthIt[scan.runs]) return { goals: [], findings: [] };
  const found = attempt(() => scan.find(snapshot));
  if (found instanceof Unreadable) {
    const message = `Undeclared ${scan.what} were not looked for. ${found.message}`;
    const finding: Finding = { code: "not-checked", severity: pruning ? "error" : "warning", message };
    return { goals: [], findings: scan.inFile ? [finding] : [] };
  }
  const repaired = new Set(goals.filter(({ incidental }) => incidental).map(subjectKey));
  const servesNodes = ({ goal }: Leftover): boolean => repaired.has(subjectKey(goal));
  const goes = (item: Leftover): boolean => options.prune && item.inFile && !servesNodes(item);
  const warning = (item: Leftover): Finding => ({
    ...staysBehind(item, options.owner),
    ...(servesNodes(item) && {
      fix: "Declare it: a node group or a Fargate profile needs it, so no prune takes it.",
    }),
  });
  return {
    goals: found.leftovers.filter(goes).map(({ goal }) => ({ ...goal, incidental: true })),
    findings: [...found.leftovers.filter((item) => !goes(item)).map(warning), ...(found.findings ?? [])],
  };
}

function staysBehind({ goal, section, inFile }: Leftover, owner: string): Finding {
  const prune = `run with --prune --owner ${owner}`;
  return {
    code: "undeclared",
    severity: "warning",
    address: goal.address,
    message: `It has the mark of the owner "${owner}" and is not in the file. Its access remains.`,
    fix: inFile ? `Declare it, or ${prune}.` : `Declare it, or write ${section}: [] and ${prune}.`,
  };
}
