import type { RunGoals } from "../../kinds/kind.ts";
import { nodeTypeOf, servesNodeType } from "../../model/access.ts";
import { keyOf, kindOf } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
import type { EntryType } from "../../model/config.ts";
import { signInEffect, type SignInEffect } from "../../model/effect.ts";
import type { Goal } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr } from "../../model/snapshot.ts";

/** Adds the repairs of node access, except for principals that the file declares. */
export function withRepairs(goals: Goal[], repairs: Goal[]): Goal[] {
  if (repairs.length === 0) return goals;
  const bySubject = new Map(repairs.map((repair) => [subjectKey(repair), repair]));
  const taken = new Set(goals.map(subjectKey));
  return [
    ...goals.map((goal) => warnIfNodesCannotJoin(goal, bySubject.get(subjectKey(goal)))),
    ...repairs.filter((repair) => !taken.has(subjectKey(repair))),
  ];
}

/** Equal for two goals that spell one principal differently. */
export function subjectKey({ address }: Pick<Goal, "address">): string {
  return `${kindOf(address)} ${principalKey(keyOf(address))}`;
}

/** Finds a goal by any spelling of its address, or else by an alias. Of two with one address, the later counts. */
export function goalFinder(goals: Goal[]): RunGoals {
  const bySubject = new Map([
    ...goals.flatMap((goal) =>
      (goal.aliases ?? []).map((address) => [subjectKey({ address }), goal] as const),
    ),
    ...goals.map((goal) => [subjectKey(goal), goal] as const),
  ]);
  return (address) => bySubject.get(subjectKey({ address }));
}

/** Warns if the goal leaves a node's role without what the repair would have given it. */
function warnIfNodesCannotJoin(goal: Goal, repair: Goal | undefined): Goal {
  if (!repair) return goal;
  return {
    ...goal,
    decide(snapshot, planning) {
      const decision = goal.decide(snapshot, planning);
      if (!planning || decision.blocked) return decision;
      const needed = nodeTypeAfter(
        attemptOr(() => signInEffect(repair.decide(snapshot, planning)), undefined),
      );
      if (!needed || servesNodeType(nodeTypeAfter(signInEffect(decision)), needed)) return decision;
      const finding: Finding = {
        code: "cannot-join",
        severity: "warning",
        address: goal.address,
        message: `A node group or a Fargate profile uses this role, and cannot join with it as the file has it: it needs the access of a ${needed} node.`,
        fix: "Correct it in the file, or take it out to have the repair planned.",
      };
      return { ...decision, findings: [...decision.findings, finding] };
    },
  };
}

function nodeTypeAfter(effect: SignInEffect | undefined): EntryType | undefined {
  if (effect?.type === "entry") return effect.after?.type;
  return effect?.type === "row" && effect.after ? nodeTypeOf(effect.after) : undefined;
}
