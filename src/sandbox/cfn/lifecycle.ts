import type { Stack, StackStep } from "../core/state.ts";
import type { World } from "../core/world.ts";
import { setStatus } from "./events.ts";
import type { StackContext } from "./provider.ts";
import { converge, removeResources, validateEarly } from "./resources.ts";
import { parseTemplate } from "./template.ts";

/* A stack's way from one status to the next. Each step does its work and names the step that follows. */

function create(context: StackContext): StackStep | undefined {
  const { stack } = context;
  const failure = validateEarly(context) ?? converge(context);
  if (!failure) return "finish";
  if (stack.onFailure === "DO_NOTHING") {
    setStatus(stack, "CREATE_FAILED", failure);
    return undefined;
  }
  const deletes = stack.onFailure === "DELETE";
  setStatus(stack, deletes ? "DELETE_IN_PROGRESS" : "ROLLBACK_IN_PROGRESS", failure);
  return deletes ? "delete" : "undo-create";
}

function undoCreate(context: StackContext): undefined {
  const { stack } = context;
  const failure = removeResources(context, [...stack.resources.values()]);
  stack.outputs = {};
  setStatus(stack, failure ? "ROLLBACK_FAILED" : "ROLLBACK_COMPLETE", failure);
}

function update(context: StackContext): StackStep | undefined {
  const { stack } = context;
  const failure = validateEarly(context) ?? converge(context);
  if (!failure) {
    setStatus(stack, "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS");
    return "clean-up";
  }
  const stops = stack.onFailure === "DO_NOTHING";
  setStatus(stack, stops ? "UPDATE_FAILED" : "UPDATE_ROLLBACK_IN_PROGRESS", failure);
  return stops ? undefined : "undo-update";
}

function undoUpdate(context: StackContext): StackStep | undefined {
  const { stack } = context;
  if (stack.previous) {
    Object.assign(stack, stack.previous);
    stack.previous = undefined;
    // The originals come back, and their replacements are what the clean-up deletes.
    stack.replaced = stack.replaced.flatMap((original) => {
      const replacement = stack.resources.get(original.logicalId);
      stack.resources.set(original.logicalId, original);
      return replacement ?? [];
    });
  }
  const failure = converge(context);
  setStatus(
    stack,
    failure ? "UPDATE_ROLLBACK_FAILED" : "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS",
    failure,
  );
  return failure ? undefined : "clean-up";
}

/** A resource that cannot be cleaned up is left behind, and the update still completes. */
function cleanUp(context: StackContext): undefined {
  const { world, stack } = context;
  const declared = parseTemplate(stack.body).resources;
  const dropped = [...stack.resources.values()].filter(({ logicalId }) => !declared.has(logicalId));
  const failure = removeResources(context, [...stack.replaced, ...dropped]);
  for (const { physicalId } of [...stack.replaced, ...dropped]) world.state.stackOwners.delete(physicalId);
  for (const { logicalId } of dropped) stack.resources.delete(logicalId);
  stack.replaced = [];
  stack.previous = undefined;
  setStatus(stack, stack.status.replace("_CLEANUP_IN_PROGRESS", ""), failure);
}

function remove(context: StackContext): StackStep | undefined {
  const { stack } = context;
  const failure = removeResources(context, [...stack.replaced, ...stack.resources.values()]);
  if (!failure) return "finish";
  setStatus(stack, "DELETE_FAILED", failure);
  return undefined;
}

function finish({ world, stack }: StackContext): undefined {
  setStatus(stack, stack.status.replace("IN_PROGRESS", "COMPLETE"));
  if (stack.status === "DELETE_COMPLETE") world.state.stackIds.delete(`${stack.region}/${stack.name}`);
}

const STEPS: Record<StackStep, (context: StackContext) => StackStep | undefined> = {
  create,
  "undo-create": undoCreate,
  update,
  "undo-update": undoUpdate,
  "clean-up": cleanUp,
  delete: remove,
  finish,
};

/** The step that ends each status that is in progress. */
const STEP_AFTER: Readonly<Record<string, StackStep>> = {
  CREATE_IN_PROGRESS: "create",
  ROLLBACK_IN_PROGRESS: "undo-create",
  DELETE_IN_PROGRESS: "delete",
  UPDATE_IN_PROGRESS: "update",
  UPDATE_COMPLETE_CLEANUP_IN_PROGRESS: "clean-up",
  UPDATE_ROLLBACK_IN_PROGRESS: "undo-update",
  UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS: "clean-up",
  IMPORT_IN_PROGRESS: "finish",
  IMPORT_ROLLBACK_IN_PROGRESS: "finish",
};

/** Drops the stack's pending work, gives it a status and schedules the step that ends that status. */
export function enterStatus(
  world: World,
  stack: Stack,
  status: string,
  reason?: string,
  delayMs?: number,
): void {
  if (stack.status.endsWith("IN_PROGRESS")) {
    world.state.jobs = world.state.jobs.filter((job) => job.type !== "stack" || job.stackId !== stack.id);
  }
  setStatus(stack, status, reason);
  const step = STEP_AFTER[status];
  const dueAt = Date.now() + (delayMs ?? world.settings.stackMs / 2);
  if (step) world.schedule({ type: "stack", stackId: stack.id, step, dueAt });
}

export function runStackStep(world: World, stack: Stack, step: StackStep, startedAt: number): void {
  const next = STEPS[step]({ world, stack });
  if (next)
    world.schedule({
      type: "stack",
      stackId: stack.id,
      step: next,
      dueAt: startedAt + world.settings.stackMs / 2,
    });
}
