import { type Address, keyOf, kindOf } from "../model/address.ts";
import type { Decision } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import { compareText, stableJson } from "../model/json.ts";
import type { Change, Finding, Result } from "../model/plan.ts";
import { hasWork, type Outcome, type Step } from "../model/step.ts";
import { someOf } from "../model/words.ts";

export function changeOf(address: Address, { action, reason, fields, blocked }: Decision): Change {
  return { address, action, reason, fields, ...(blocked && { blocked }) };
}

/** One change for each address, sorted. `outcomes` is given after a run that writes. */
export function changesOf(steps: Step[], outcomes?: Map<string, Outcome>): Change[] {
  const asRun = steps.map((step) => ({
    ...step,
    decision: outcomes?.get(step.id)?.decision ?? step.decision,
  }));
  return [...groupBy(asRun, ({ goal }) => goal.address)]
    .filter(([, stages]) =>
      stages.some(({ goal, decision }) => !goal.incidental || decision.action !== "none"),
    )
    .map(([address, stages]) => ({
      ...joinStages(address, stages),
      ...(outcomes && resultOf(stages, outcomes)),
    }))
    .sort((left, right) => compareText(left.address, right.address));
}

/** The last stage's fields cover those of the earlier ones. */
function joinStages(address: Address, stages: Step[]): Change {
  const decisions = stages.map((stage) => stage.decision);
  const shown = decisions.findLast(({ action }) => action !== "none") ?? decisions.at(-1);
  if (!shown) throw new Error(`${address} has no step`);
  const blocked = decisions.find((decision) => decision.blocked)?.blocked;
  const earlier = blocked && decisions.find(hasWork);
  if (!blocked || !earlier) return changeOf(address, { ...shown, blocked });
  const part = earlier.fields.map(({ path, to }) => (typeof to === "string" ? `${path} to ${to}` : path));
  const message = `Only its first step is made (${part.join(", ")}). ${blocked.message}`;
  return changeOf(address, { ...shown, blocked: { ...blocked, message } });
}

function resultOf(stages: Step[], outcomes: Map<string, Outcome>): Pick<Change, "result" | "error"> {
  const ended = stages
    .filter(({ decision }) => decision.action !== "none")
    .flatMap(({ id }) => outcomes.get(id) ?? []);
  if (ended.length === 0) return {};
  const unfinished =
    ended.find(({ state }) => state === "failed") ?? ended.find(({ state }) => state === "skipped");
  if (!unfinished) return { result: ended.every(({ adopted }) => adopted) ? "adopted" : "applied" };
  const result: Result = unfinished.state === "failed" ? "failed" : "skipped";
  return unfinished.error === undefined ? { result } : { result, error: unfinished.error };
}

/** Sorted, and each only once. */
export function tidyFindings(findings: Finding[]): Finding[] {
  const unique = new Map(findings.map((finding) => [stableJson(finding), finding]));
  const sortKey = ({ address, code, message }: Finding): string => `${address ?? ""}\n${code}\n${message}`;
  return [...unique.values()].sort((left, right) => compareText(sortKey(left), sortKey(right)));
}

/** Pods get their credentials when they start, so a changed association reaches only new ones. */
export function restartNotice(steps: Step[]): Finding[] {
  const keys = steps
    .filter(({ goal, decision }) => kindOf(goal.address) === "pod-identity" && decision.action === "create")
    .filter(({ decision }) => hasWork(decision))
    .map(({ goal }) => keyOf(goal.address))
    .sort(compareText);
  if (keys.length === 0) return [];
  return [
    {
      code: "restart-needed",
      severity: "info",
      message: `A new association reaches only pods that start after it: ${someOf(keys)}.`,
      fix: "Restart any that are running, a few seconds after the change is made.",
    },
  ];
}
