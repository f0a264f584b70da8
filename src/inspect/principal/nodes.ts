import { AUTO_NODE_POLICY, entryFault, joinFault, joinNeeds, knownComputeUsing } from "../../access/nodes.ts";
import { liveWorld } from "../../access/world.ts";
import type { Compute } from "../../kinds/cluster/live.ts";
import { parsePrincipal } from "../../model/arn.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { gapText } from "../../planner/guards/api-gap-text.ts";
import { broken, type Check, ok, warning } from "../link.ts";

/** Whether the nodes of a role can join: those that EKS tells of, or else any that its entry is for. */
export function checkNodes(arn: string, snapshot: Snapshot): Check[] {
  if (parsePrincipal(arn)?.type !== "role") return [];
  const compute = knownComputeUsing(arn, snapshot);
  if (compute.length > 0) return mapTogether(compute, (item) => checkJoin(item, snapshot));
  return checkAutoNodeEntry(arn, snapshot);
}

/** A NodeClass of one's own may name any role, which only its entry shows. */
export function checkAutoNodeEntry(arn: string, snapshot: Snapshot): Check[] {
  const entry = liveWorld(snapshot).entry(arn);
  if (entry?.type !== "EC2" || entryFault(arn, entry, entry.type, snapshot)?.type !== "no-policy") return [];
  const message = `The EC2 entry of ${arn} lacks ${AUTO_NODE_POLICY}, so Auto Mode's nodes cannot join with this role.`;
  return [warning("cannot-join", message, AUTO_MODE_REPAIR)];
}

const AUTO_MODE_REPAIR = `Declare an access entry of type EC2 with ${AUTO_NODE_POLICY}, and apply.`;

function repairOf({ kind, name }: Compute): string {
  if (kind === "node pools") return AUTO_MODE_REPAIR;
  const section = kind === "node group" ? "managedNodeGroups" : "fargateProfiles";
  return `Name ${name} under ${section} in the file, and apply.`;
}

export function checkJoin(compute: Compute, snapshot: Snapshot): Check {
  const { kind, name, roleArn, entryType } = compute;
  const world = liveWorld(snapshot);
  const fault = joinFault(roleArn, entryType, world);
  if (!fault) return ok(`The ${kind} ${name} can join.`);
  if (fault.type === "row-only") {
    const message = `The ${kind} ${name} joins by aws-auth alone: its role ${roleArn} has no ${entryType} access entry.`;
    return warning("joins-by-row-only", message, repairOf(compute));
  }
  const { entry, row } = joinNeeds(entryType, world.mode);
  const needs = [...(entry ? ["an access entry"] : []), ...(row ? ["an aws-auth row"] : [])].join(" and ");
  return broken(
    "cannot-join",
    `The ${kind} ${name} cannot join. The role ${roleArn} needs ${needs} of type ${entryType}, and ${gapText(fault)}.`,
    fault.type === "missing-role" ? `Create the role again, or replace the ${kind}.` : repairOf(compute),
  );
}
