import { groupsBeyond, losses } from "../../access/losses.ts";
import { type Access, accessByEntry, accessByRow } from "../../access/world.ts";
import { clusterFact, computeUsing, describeCompute } from "../../kinds/cluster/live.ts";
import { nodesFact } from "../../kinds/workload/live.ts";
import { servesNodeType } from "../../model/access.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { EntryType } from "../../model/config.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { AccessChange, PrincipalEffect } from "./access-change.ts";
import { type GuardContext, presentWorld } from "./context.ts";

/** The `lock-out` guard for a role that live nodes or a Fargate profile use. */
export function nodeLockOut(
  effect: PrincipalEffect,
  change: AccessChange,
  context: GuardContext,
): string | undefined {
  const { snapshot } = context;
  const { arn } = effect;
  const lost = nodeLosses(change.before, change.after);
  // EKS has been seen to need a row that an entry covers, and an entry that a row covers.
  const { before, after } = lost.length > 0 ? change : objectChange(effect, context);
  if (nodeLosses(before, after).length === 0) return undefined;

  const compute = computeUsing(arn, snapshot);
  if (compute.length === 0) {
    const nodes = lost.length > 0 && unmanagedNodes(arn, change.before?.nodeType, snapshot);
    return nodes ? `${arn} is the role of ${nodes}, and would lose ${lost.join(", ")}.` : undefined;
  }
  const serves = (access?: Access): boolean =>
    compute.every(({ entryType }) => servesNodeType(access?.nodeType, entryType));
  const isRepair = !serves(before) && serves(after);
  if (isRepair && !servesAutoMode(arn, snapshot)) return undefined;
  const harm =
    lost.length > 0 ? `and would lose ${lost.join(", ")}` : "which may need both its entry and its row";
  return `${arn} is the role of ${describeCompute(compute)}, ${harm}.`;
}

function nodeLosses(before: Access | undefined, after: Access | undefined): string[] {
  if (!before?.nodeType) {
    const isNode = (access?: Access): boolean =>
      Boolean(access?.nodeType ?? access?.groups.includes("system:nodes"));
    return isNode(before) && !isNode(after) ? ["the right to join as a node"] : [];
  }
  // Taking an extra group out of a row is what the file asks for. An entry takes it without being asked.
  const spare = after?.via === "row" ? groupsBeyond(before.nodeType, before) : [];
  const groups = before.groups.filter((group) => !spare.includes(group));
  return losses({ ...before, groups, admin: false }, after && { ...after, admin: false });
}

/** What the entry or the row gives by itself, whichever of the two counts. */
function objectChange(
  effect: PrincipalEffect,
  context: GuardContext,
): Pick<AccessChange, "before" | "after"> {
  const present = presentWorld(context);
  if (effect.type === "entry") {
    const entry = present.entry(effect.arn);
    return { before: entry && accessByEntry(entry), after: effect.after && accessByEntry(effect.after) };
  }
  const row = present.mode === "API" ? undefined : present.row(effect.arn);
  return { before: row && accessByRow(row), after: effect.after && accessByRow(effect.after) };
}

function servesAutoMode(arn: string, snapshot: Snapshot): boolean {
  return samePrincipal(snapshot.get(clusterFact).autoModeNodeRoleArn, arn);
}

function unmanagedNodes(arn: string, type: EntryType | undefined, snapshot: Snapshot): string | undefined {
  if (servesAutoMode(arn, snapshot)) return "Auto Mode's nodes";
  if (type === "FARGATE_LINUX") return undefined;
  // Nothing in the cluster says which role such a node has.
  const kind = type === "HYBRID_LINUX" ? "hybrid" : type === "EC2" ? "auto" : "self-managed";
  const count = snapshot.get(nodesFact).filter((node) => node.kind === kind).length;
  return count > 0 ? `nodes, perhaps of the ${count} ${kind} that are live` : undefined;
}
