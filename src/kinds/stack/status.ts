import type { JsonObject, StringMap } from "../../model/json.ts";
import type { Blocked } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type LiveStack, pendingChangeSetsFact, type StackWrite } from "./live.ts";

/** The one safe next step for a stack of ours. */
export type NextStep =
  /** Its role is usable: compare, and update if it differs. */
  | "compare"
  /** It is being created or deleted. */
  | "await-creation"
  | "await-update"
  /** It never held anything usable. */
  | "clear"
  /** Parts of it may exist. */
  | "clear-if-unused"
  /** An empty shell from a change set, which never ends by itself. */
  | "clear-if-no-change-set"
  | "roll-back"
  | "continue-rollback"
  | "stop";

const NEXT_STEP: Record<string, NextStep> = {
  CREATE_COMPLETE: "compare",
  UPDATE_COMPLETE: "compare",
  IMPORT_COMPLETE: "compare",
  UPDATE_ROLLBACK_COMPLETE: "compare",
  IMPORT_ROLLBACK_COMPLETE: "compare",
  CREATE_IN_PROGRESS: "await-creation",
  ROLLBACK_IN_PROGRESS: "await-creation",
  DELETE_IN_PROGRESS: "await-creation",
  UPDATE_IN_PROGRESS: "await-update",
  UPDATE_COMPLETE_CLEANUP_IN_PROGRESS: "await-update",
  UPDATE_ROLLBACK_IN_PROGRESS: "await-update",
  UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS: "await-update",
  IMPORT_IN_PROGRESS: "await-update",
  IMPORT_ROLLBACK_IN_PROGRESS: "await-update",
  ROLLBACK_COMPLETE: "clear",
  CREATE_FAILED: "clear-if-unused",
  ROLLBACK_FAILED: "clear-if-unused",
  DELETE_FAILED: "clear-if-unused",
  REVIEW_IN_PROGRESS: "clear-if-no-change-set",
  UPDATE_FAILED: "roll-back",
  UPDATE_ROLLBACK_FAILED: "continue-rollback",
  IMPORT_ROLLBACK_FAILED: "stop",
};

export const BUSY_STATUSES: string[] = Object.keys(NEXT_STEP).filter(isBusy);

export function nextStep(status: string): NextStep {
  return NEXT_STEP[status] ?? "stop";
}

export function isBusy(status: string): boolean {
  return nextStep(status).startsWith("await");
}

/** Whether the stack must be deleted before its role can be created. */
export function isDead(status: string): boolean {
  return nextStep(status).startsWith("clear");
}

/** Whether the stack's role is there to be used, barring drift. */
export function holdsRole(status: string): boolean {
  return !isDead(status) && nextStep(status) !== "await-creation";
}

/** The write that has to come before a stack can be updated or deleted, if there is one. */
export function settlingWrite({ name: stack, id, status }: LiveStack): StackWrite | undefined {
  if (isBusy(status)) return { op: "AwaitStack", stack, id, waits: true };
  if (nextStep(status) === "roll-back") return { op: "RollBackStack", stack, id };
  if (nextStep(status) === "continue-rollback") return { op: "ContinueRollback", stack, id };
  return undefined;
}

/** Why a person has to look at the stack first, if one has to. */
export function stuckStack(stack: LiveStack, snapshot: Snapshot): Blocked | undefined {
  const step = nextStep(stack.status);
  const state = `The stack ${stack.name} is in ${stack.status}`;
  if (step === "stop") {
    return {
      code: "stack-stuck",
      message: `${state}, from which no step is safe. Repair it in CloudFormation.`,
    };
  }
  if (step !== "clear-if-no-change-set") return undefined;
  const pending = snapshot.get(pendingChangeSetsFact, stack.id);
  if (pending.length === 0) return undefined;
  return {
    code: "stack-stuck",
    message: `${state} with the pending change set ${pending.join(", ")}. Execute or delete it, then run again.`,
  };
}

type StackUpdate = Extract<StackWrite, { op: "UpdateStack" }>;

export function updatingWrite(
  stack: LiveStack,
  template: JsonObject,
  tags: StringMap = stack.tags,
): StackUpdate {
  return { op: "UpdateStack", stack: stack.name, id: stack.id, template, tags };
}

/** The next write towards a stack's removal. */
export function deletingWrite(stack: LiveStack): StackWrite {
  const { name, id, status } = stack;
  return isBusy(status)
    ? { op: "AwaitStack", stack: name, id, waits: true }
    : { op: "DeleteStack", stack: name, id };
}
