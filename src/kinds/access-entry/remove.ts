import { createHash } from "node:crypto";
import { addressOf } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
import { scalarField } from "../../model/fields.ts";
import { decided, type Decision, type Goal, type ReconcileOptions, unchanged } from "../../model/goal.ts";
import { mayPrune } from "../../model/managers.ts";
import { memoize } from "../../model/memoize.ts";
import { otherManager } from "../../model/ownership.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveStack, stackFact } from "../stack/live.ts";
import { deletingWrite } from "../stack/status.ts";
import { resetToBaseline } from "./capability.ts";
import {
  entryFact,
  entryIndex,
  entryPoliciesFact,
  type EntryWrite,
  liveEntry,
  type LiveEntry,
  stackNameOfEntry,
} from "./live.ts";
import { entryFields } from "./state.ts";

export function entryRemovalGoal(principalArn: string, reason: string, options: ReconcileOptions): Goal {
  return {
    address: addressOf("access-entry", principalArn),
    needs: [],
    removes: true,
    describedBy: [entryFact, entryPoliciesFact, stackFact],
    lane: "entries",
    decide: (snapshot) => diffRemoval(principalArn, reason, options, snapshot),
  };
}

function diffRemoval(
  principalArn: string,
  reason: string,
  options: ReconcileOptions,
  snapshot: Snapshot,
): Decision {
  // The principal may be gone, so its path comes from the entries and not from IAM.
  const isExact = options.isEdited && liveEntry(principalArn, snapshot);
  const spellings = isExact ? [] : (entryIndex(snapshot).get(principalKey(principalArn)) ?? []);
  const arn = spellings.includes(principalArn) ? principalArn : (spellings[0] ?? principalArn);
  const live = liveEntry(arn, snapshot);
  if (options.prune && !(live && mayPrune(addressOf("access-entry", principalArn), live.tags, options))) {
    return unchanged(live ? "is not ours" : "does not exist");
  }

  // A stack whose entry is gone, or was never made, would stop eksctl from making another.
  const eksctlStack = (): LiveStack | undefined => snapshot.get(stackFact, entryStackName(arn, snapshot));
  if (!live) {
    const stack = eksctlStack();
    if (!stack) return unchanged("does not exist");
    const fields = scalarField("stack", stack.name, undefined);
    return decided("delete", "only its eksctl stack is left", { fields, writes: [deletingWrite(stack)] });
  }
  const reset = resetToBaseline(live, reason, snapshot);
  if (reset) return { ...reset, manager: otherManager(live.tags, options) };
  const { fields, writes } = deletionPlan(live, snapshot);
  const emptyStack =
    options.prune || holdingStack(live, snapshot) ? undefined : attemptOr(eksctlStack, undefined);
  return decided("delete", reason, {
    fields: [...fields, ...scalarField("stack", emptyStack?.name, undefined)],
    writes,
    manager: otherManager(live.tags, options),
    effects: [{ type: "entry", arn, before: live }],
    recheck: [entryFact, entryPoliciesFact],
  });
}

/** An entry that an eksctl stack holds goes through that stack, which would otherwise be left behind. */
export function deletionPlan(live: LiveEntry, snapshot: Snapshot): Pick<Decision, "fields" | "writes"> {
  const { principalArn } = live;
  const stack = holdingStack(live, snapshot);
  const direct: EntryWrite = { op: "DeleteEntry", principalArn };
  const reread: EntryWrite = { op: "RereadEntry", principalArn, waits: true };
  return {
    fields: [...entryFields(principalArn, live, undefined), ...scalarField("stack", stack?.name, undefined)],
    writes: stack ? [deletingWrite(stack), reread] : [direct],
  };
}

function holdingStack(live: LiveEntry, snapshot: Snapshot): LiveStack | undefined {
  const name = stackNameOfEntry(live);
  return name === entryStackName(live.principalArn, snapshot) ? snapshot.get(stackFact, name) : undefined;
}

const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/** Memoized, as a plan asks for each declared entry's hash on every replay. */
const hashOf = memoize((principalArn) => {
  const digest = createHash("sha1").update(principalArn).digest();
  const bits = [...digest].map((byte) => byte.toString(2).padStart(8, "0")).join("");
  return bits.replace(/.{5}/g, (digit) => BASE32.charAt(Number.parseInt(digit, 2)));
}, 40_000);

export function entryStackName(principalArn: string, snapshot: Snapshot): string {
  return `eksctl-${snapshot.get(clusterFact).name}-accessentry-${hashOf(principalArn)}`;
}
