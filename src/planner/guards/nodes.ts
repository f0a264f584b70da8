import { losses, lossText } from "../../access/losses.ts";
import { knownComputeUsing, unmanagedNodes } from "../../access/nodes.ts";
import { type Access, accessByEntry, accessByRow } from "../../access/sign-in.ts";
import { canMatch } from "../../kinds/aws-auth/live.ts";
import { describeCompute } from "../../kinds/cluster/live.ts";
import { nodeRow, servesNodeType } from "../../model/access.ts";
import type { AuthenticationMode } from "../../model/config.ts";
import type { AccessChange, PrincipalEffect } from "./access-change.ts";
import type { GuardContext } from "./context.ts";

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
  const { before, after } = lost ? change : objectChange(effect, change.world.mode);
  if (!nodeLosses(before, after)) return undefined;

  const compute = knownComputeUsing(arn, snapshot);
  const unmanaged = (): string | undefined => {
    const [node, ...others] = lost ? unmanagedNodes(change.before?.nodeType, snapshot) : [];
    const nodes = `nodes, perhaps of the ${others.length + 1} ${node?.kind} that are live`;
    return node && `${arn} is the role of ${nodes}, and would lose ${lost}.`;
  };
  if (compute.length === 0) return unmanaged();
  const serves = (access?: Access): boolean =>
    compute.every(({ entryType }) => servesNodeType(access?.nodeType, entryType));
  // An entry or a row of the wrong type is being repaired, or is one that its nodes never used.
  if (!serves(before) && (serves(after) || serves(change.after))) {
    return compute.every(({ kind }) => kind === "node pools") ? unmanaged() : undefined;
  }
  const harm = lost ? `and would lose ${lost}` : "which may need both its entry and its row";
  return `${arn} is the role of ${describeCompute(compute)}, ${harm}.`;
}

function nodeLosses(before: Access | undefined, after: Access | undefined): string | undefined {
  const isNode = (access?: Access): boolean =>
    Boolean(access?.nodeType ?? access?.groups.includes("system:nodes"));
  if (!before?.nodeType) return isNode(before) && !isNode(after) ? "the right to join as a node" : undefined;
  if (after?.via === "row" && servesNodeType(after.nodeType, before.nodeType)) {
    // Taking an extra group out of a row is what the file asks for. An entry takes it without being asked.
    const needed = nodeRow("", before.nodeType).groups;
    const groups = before.groups.filter((group) => needed.includes(group) && !after.groups.includes(group));
    return groups.length > 0 ? `the group ${groups.join(", ")}` : undefined;
  }
  const lost = losses(before, after);
  return lost.length > 0 ? lossText(lost) : undefined;
}

/** What the entry or the row gives by itself, whichever of the two counts. */
function objectChange(
  effect: PrincipalEffect,
  mode: AuthenticationMode,
): Pick<AccessChange, "before" | "after"> {
  if (effect.type === "entry") {
    const { arn, before, after } = effect;
    return { before: before && accessByEntry(arn, before), after: after && accessByEntry(arn, after) };
  }
  const { before, after } = effect;
  const counts = before && mode !== "API" && canMatch(before);
  return { before: counts ? accessByRow(before) : undefined, after: after && accessByRow(after) };
}
