import pLimit from "p-limit";
import type { Address, GoalId } from "../model/address.ts";
import { block, type Decision, type GoalSet, type Goal, goalId } from "../model/goal.ts";
import type { AccessDiff } from "../model/grant.ts";
import type { Blocked, Finding } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hasWork, type Step } from "../model/step.ts";
import type { Observer } from "../observer/observer.ts";
import { restartNotice } from "../planner/changes.ts";
import { applyRules } from "../planner/guardrails.ts";
import type { ForceRule } from "../planner/guards/force.ts";
import type { Decided, LeftOut } from "../planner/order.ts";
import { decideGoal, planSteps } from "../planner/plan-steps.ts";
import { proposedAccess } from "../planner/proposed-access.ts";
import { chosenGoals, isExcluded, isSelected, type Selection } from "../planner/selection.ts";
import { unusedStacks } from "../planner/unused-stacks.ts";
import type { Guardrails } from "../rules/judge.ts";

/** This many goals start at once, and the rest as many at a time: a waiting goal holds its calls in memory. */
const GOALS_AT_ONCE = 400;

export interface PlanRequest {
  goalSet: (snapshot: Snapshot) => GoalSet;
  selection: Selection;
  force: ForceRule[];
  guardrails?: Guardrails;
  /** The goals that a rule over the whole fleet has blocked. */
  refused?: Map<GoalId, Blocked>;
  /** The goals that such a rule has decided otherwise. */
  replaced?: Map<GoalId, Decision>;
}

export interface ClusterPlan {
  steps: Step[];
  access: AccessDiff;
  findings: Finding[];
  edits?: GoalSet["edits"];
}

/** Feeds the pure planner with the facts that it asks for. Only selected goals and their needs are read. */
export async function planCluster(observer: Observer, request: PlanRequest): Promise<ClusterPlan> {
  const { selection, force, guardrails } = request;
  const known = new Map<string, Goal>();
  const deciding = new Map<string, Promise<Decided>>();
  const leftOut: LeftOut = new Map();
  const inTurn = pLimit(GOALS_AT_ONCE);

  function decideWithNeeds(goal: Goal | undefined): void {
    if (!goal || deciding.has(goalId(goal))) return;
    const follow = (needs: string[] = []): void => {
      if (leftOut.has(goalId(goal))) return;
      for (const id of needs) decideWithNeeds(known.get(id));
    };
    if (isExcluded(selection, goal.address)) leftOut.set(goalId(goal), "--exclude leaves out");
    const decide = (snapshot: Snapshot): Decision =>
      request.replaced?.get(goalId(goal)) ?? decideGoal(goal, snapshot, true);
    const start = (): Promise<Decision> => observer.settle(decide);
    const settled = deciding.size < GOALS_AT_ONCE ? start() : inTurn(start);
    const decided = settled.then((decision) => {
      follow(decision.needs);
      return { goal, decision: block(decision, request.refused?.get(goalId(goal))) };
    });
    // It is awaited below, perhaps after it has failed.
    decided.catch(() => {});
    deciding.set(goalId(goal), decided);
    follow(goal.needs);
  }

  function addGoals({ goals }: GoalSet): void {
    for (const goal of goals) known.set(goalId(goal), goal);
    for (const goal of chosenGoals(selection, goals)) decideWithNeeds(goal);
  }

  const goalSet = await observer.settle(request.goalSet);
  addGoals(goalSet);
  const surveyed = goalSet.survey ? await observer.settle(goalSet.survey) : { goals: [], findings: [] };
  addGoals(surveyed);

  // A decision may add to the map while it is being walked.
  const decided: Decided[] = [];
  for (const pending of deciding.values()) decided.push(await pending);
  const successors = new Set(decided.flatMap(({ decision }) => decision.successors ?? []));
  const unselected = [...successors].filter((id) => !deciding.has(id));
  for (const id of unselected) {
    leftOut.set(id, selection.include.length > 0 ? "--include leaves out" : "--since leaves out");
    decideWithNeeds(known.get(id));
  }
  decided.push(...(await Promise.all(unselected.flatMap((id) => deciding.get(id) ?? []))));
  const selected = decided.filter(({ goal }) => !leftOut.has(goalId(goal)));
  const access = await observer.settle((snapshot) => proposedAccess(selected, snapshot));
  const ruling =
    guardrails && (await observer.settle((now) => applyRules(selected, access, guardrails, now)));
  const judged = decided.map(({ goal, decision }) => {
    const blocked = ruling?.blocks.get(goal.address) ?? access.unreadable.get(goal.address);
    return { goal, decision: hasWork(decision) ? block(decision, blocked) : decision };
  });
  const steps = await observer.settle((snapshot) => planSteps(judged, leftOut, force, snapshot));
  const isDeclared = (address: Address): boolean => known.has(address) && !known.get(address)?.removes;
  const unused = await observer.settle((snapshot) => unusedStacks(steps, isDeclared, snapshot));

  const shown = new Set(steps.map((step) => step.goal.address));
  const general = [...goalSet.findings, ...surveyed.findings].filter(
    ({ address }) => address === undefined || shown.has(address) || isSelected(selection, address),
  );
  return {
    steps,
    access: access.diff,
    edits: goalSet.edits,
    findings: [
      ...general,
      ...access.findings,
      ...(ruling?.findings ?? []),
      ...steps.flatMap((step) => step.decision.findings),
      ...unused,
      ...restartNotice(steps),
    ],
  };
}
