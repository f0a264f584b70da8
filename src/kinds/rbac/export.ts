import { EMR_ROLE, type Row } from "../../model/access.ts";
import { nameInArn } from "../../model/arn.ts";
import { defaultOptions } from "../../model/goal.ts";
import { sortedSet } from "../../model/json.ts";
import { attemptOptional, mapTogether, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { roleBindingsFact } from "../authorization/live.ts";
import { rbacGoal } from "./diff.ts";
import { EMR, markedRbacFact } from "./live.ts";

/** The namespaces for which a `serviceName` mapping says all that the row and its RBAC objects do. */
export function emrNamespacesOf(row: Row, owner: string | undefined, snapshot: Snapshot): string[] {
  if (nameInArn(row.arn) !== EMR_ROLE || row.username !== EMR || row.groups.length > 0) return [];
  // A prune would take marked objects that the file lacks, so those are drafted whatever their state.
  const marked = owner === undefined ? [] : snapshot.get(markedRbacFact, owner);
  const complete = attemptOptional(() => completeNamespaces(snapshot));
  return sortedSet([...marked, ...(complete instanceof Unreadable ? [] : complete)]);
}

function completeNamespaces(snapshot: Snapshot): string[] {
  const bindings = snapshot.get(roleBindingsFact).filter(({ name }) => name === EMR);
  return mapTogether(bindings, ({ namespace = "" }) =>
    rbacGoal(namespace, defaultOptions({})).decide(snapshot, true).action === "none" ? [namespace] : [],
  ).flat();
}
