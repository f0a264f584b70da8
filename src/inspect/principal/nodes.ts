import { nodeTypeOf, servesNodeType } from "../../model/access.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { resolvePrincipal } from "../../kinds/access-entry/live.ts";
import { type Compute, clusterFact } from "../../kinds/cluster/live.ts";
import { broken, type Check, ok, warning } from "../link.ts";
import { entriesOf, isDeadEntry } from "./entry.ts";
import { matchingRows } from "./rows.ts";

export function checkJoin(compute: Compute, snapshot: Snapshot): Check {
  const { kind, name, roleArn, entryType } = compute;
  const { mode } = snapshot.get(clusterFact);
  const section = kind === "node group" ? "managedNodeGroups" : "fargateProfiles";
  const repair = `Name ${name} under ${section} in the file, and apply.`;
  const cannotJoin = (cause: string, fix = repair): Check =>
    broken("cannot-join", `The ${kind} ${name} cannot join: its role ${roleArn} ${cause}.`, fix);
  const hasRow = (): boolean => {
    const row = matchingRows(roleArn, snapshot).at(-1);
    return servesNodeType(row && nodeTypeOf(row), entryType);
  };
  const joins = ok(`The ${kind} ${name} can join.`);

  if (resolvePrincipal(roleArn, snapshot).missing) {
    return cannotJoin("does not exist", `Create the role again, or replace the ${kind}.`);
  }
  if (mode === "CONFIG_MAP")
    return hasRow() ? joins : cannotJoin(`has no aws-auth row for ${entryType} nodes`);
  const [entry] = entriesOf(roleArn, snapshot);
  if (entry && isDeadEntry(entry, snapshot)) return cannotJoin("was recreated after its access entry");
  if (entry && !servesNodeType(entry.type, entryType)) {
    return cannotJoin(`has an access entry of type ${entry.type}, and needs ${entryType}`);
  }
  const needsBoth = mode === "API_AND_CONFIG_MAP" && kind === "Fargate profile";
  if (entry)
    return needsBoth && !hasRow()
      ? cannotJoin(`has no aws-auth row, which Fargate needs in the mode ${mode}`)
      : joins;
  if (mode === "API" || !hasRow())
    return cannotJoin(`has no ${entryType} access entry${mode === "API" ? "" : " and no aws-auth row"}`);
  if (needsBoth)
    return cannotJoin(`has no ${entryType} access entry, which Fargate needs beside its aws-auth row`);
  const message = `The ${kind} ${name} joins by aws-auth alone: its role ${roleArn} has no ${entryType} access entry.`;
  return warning("joins-by-row-only", message, repair);
}
