import { resolvePrincipal } from "../kinds/access-entry/live.ts";
import { clusterFact, type Compute, computeUsing } from "../kinds/cluster/live.ts";
import { type LiveNode, nodesFact } from "../kinds/workload/live.ts";
import { type EntryState, nodeTypeOf, type Row, servesNodeType } from "../model/access.ts";
import { nameInArn, samePrincipal } from "../model/arn.ts";
import type { AuthenticationMode, EntryType } from "../model/config.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { isDeadEntry } from "./sign-in.ts";
import type { World } from "./world.ts";

export const AUTO_NODE_POLICY = "AmazonEKSAutoNodePolicy";

/** What keeps the nodes of a role from joining. `row-only` nodes do join, by aws-auth alone. */
export type JoinFault =
  | { type: "missing-role" | "dead-entry" | "no-entry" | "no-row" | "no-policy" | "row-only" }
  | { type: "wrong-type"; actual: EntryType };

/** EKS has been seen to need a Fargate profile's row beside its entry. */
export function joinNeeds(type: EntryType, mode: AuthenticationMode): { entry: boolean; row: boolean } {
  if (mode === "CONFIG_MAP") return { entry: false, row: true };
  return { entry: true, row: mode === "API_AND_CONFIG_MAP" && type === "FARGATE_LINUX" };
}

/** The nodes that Auto Mode's built-in pools start, if the cluster has those. */
export function autoModeCompute(snapshot: Snapshot): Compute[] {
  const roleArn = snapshot.get(clusterFact).autoModeNodeRoleArn;
  return roleArn
    ? [{ kind: "node pools", name: "of Auto Mode", roleArn, entryType: "EC2", selectors: [] }]
    : [];
}

/** All the compute whose role EKS tells. */
export function knownComputeUsing(roleArn: string, snapshot: Snapshot): Compute[] {
  const auto = autoModeCompute(snapshot).filter((compute) => samePrincipal(compute.roleArn, roleArn));
  return [...auto, ...computeUsing(roleArn, snapshot)];
}

/** The type of entry that a row's nodes need. Live compute knows that better than the row does. */
export function neededNodeType(row: Row, snapshot: Snapshot): EntryType | undefined {
  const stated = nodeTypeOf(row);
  const [compute] = knownComputeUsing(row.arn, snapshot);
  return !compute || servesNodeType(stated, compute.entryType) ? stated : compute.entryType;
}

/** How many live nodes may have a role of this type. Nothing in the cluster says which role they have. */
export function unmanagedNodes(type: EntryType | undefined, snapshot: Snapshot): LiveNode[] {
  if (type === "FARGATE_LINUX") return [];
  const kinds: Partial<Record<EntryType, LiveNode["kind"]>> = { HYBRID_LINUX: "hybrid", EC2: "auto" };
  const kind = (type && kinds[type]) ?? "self-managed";
  return snapshot.get(nodesFact).filter((node) => node.kind === kind);
}

/** Why an entry cannot serve nodes of a type, if it cannot. */
export function entryFault(
  arn: string,
  entry: EntryState,
  type: EntryType,
  snapshot: Snapshot,
): JoinFault | undefined {
  if (isDeadEntry(entry, arn, snapshot)) return { type: "dead-entry" };
  if (!servesNodeType(entry.type, type)) return { type: "wrong-type", actual: entry.type };
  const hasPolicy = entry.policies.some(({ policyArn }) => nameInArn(policyArn) === AUTO_NODE_POLICY);
  return type === "EC2" && !hasPolicy ? { type: "no-policy" } : undefined;
}

export function joinFault(arn: string, type: EntryType, world: World): JoinFault | undefined {
  const { snapshot, mode } = world;
  if (resolvePrincipal(arn, snapshot).missing) return { type: "missing-role" };
  const hasRow = (): boolean => {
    const row = mode === "API" ? undefined : world.row(arn);
    return servesNodeType(row && nodeTypeOf(row), type);
  };
  const needs = joinNeeds(type, mode);
  const entry = needs.entry ? world.entry(arn) : undefined;
  if (needs.entry && !entry) return { type: !needs.row && hasRow() ? "row-only" : "no-entry" };
  const fault = entry && entryFault(arn, entry, type, snapshot);
  return fault ?? (needs.row && !hasRow() ? { type: "no-row" } : undefined);
}
