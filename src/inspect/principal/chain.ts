import { clusterFact } from "../../kinds/cluster/live.ts";
import { withoutRolePath } from "../../model/arn.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { type Check, type Link, ok, runChecks } from "../link.ts";
import { checkAccess } from "./access.ts";
import { checkEntries, checkPrincipal, entriesOf } from "./entry.ts";
import { checkNodes } from "./nodes.ts";
import { checkParsable, checkRows, matchingRows } from "./rows.ts";

const MODE_MEANINGS = {
  CONFIG_MAP: "only aws-auth counts",
  API_AND_CONFIG_MAP: "an access entry wins, and an aws-auth row counts only without one",
  API: "only access entries count",
};

/** Every link between a person or a node role and what it may do in the cluster. */
export function principalChain(given: string, snapshot: Snapshot): Link[] {
  const arn = given.includes(":assumed-role/") ? withoutRolePath(given) : given;
  const { mode } = snapshot.get(clusterFact);

  return runChecks([
    ["Principal", () => checkPrincipal(arn, snapshot)],
    ["Mode", () => ok(`${mode}: ${MODE_MEANINGS[mode]}.`)],
    ["Access entry", () => checkEntries(arn, snapshot)],
    ["aws-auth", () => [...checkRows(arn, snapshot), ...parseFaults(arn, snapshot)]],
    ["Access", () => checkAccess(arn, snapshot)],
    ["Nodes", () => checkNodes(arn, snapshot)],
  ]);
}

export function isListed(arn: string, snapshot: Snapshot): boolean {
  if (entriesOf(arn, snapshot).length > 0) return true;
  return snapshot.get(clusterFact).mode !== "API" && matchingRows(arn, snapshot).length > 0;
}

/** A part of aws-auth that EKS ignores breaks nothing for a principal that has an entry or a row elsewhere. */
function parseFaults(arn: string, snapshot: Snapshot): Check[] {
  const unaffected = attemptOr(() => isListed(arn, snapshot), false);
  return checkParsable(snapshot).map((check) => (unaffected ? { ...check, status: "warning" } : check));
}
