import type { Decision } from "../../model/goal.ts";
import type { KubeObject } from "../../model/kube-object.ts";
import type { Blocked } from "../../model/plan.ts";

/** Kubernetes keeps a deleted object until its finalizers are gone. */
export interface Deletion {
  finalizers: string[];
}

export function deletionOf({ metadata }: KubeObject): Deletion | undefined {
  return metadata.deletionTimestamp ? { finalizers: metadata.finalizers ?? [] } : undefined;
}

/** An object that is being deleted does not match, whatever it holds. */
export function beingDeleted(what: string, deletion: Deletion | undefined): Blocked | undefined {
  return (
    deletion && { code: "being-deleted", message: `${causeOf(what, deletion)} Run again once it is gone.` }
  );
}

/** A second delete would change nothing, so a removal only waits. */
export function awaitingDeletion(removal: Decision, what: string, deletion: Deletion | undefined): Decision {
  return deletion ? { ...removal, writes: [], waitsFor: causeOf(what, deletion) } : removal;
}

function causeOf(what: string, { finalizers }: Deletion): string {
  if (finalizers.length === 0) return `${what} is being deleted.`;
  return `${what} is being deleted, and is held by the finalizer ${finalizers.join(" and ")}. Check the controller that should remove that.`;
}
