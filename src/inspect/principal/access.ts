import { type Access, accessOf, liveWorld } from "../../access/world.ts";
import { isServiceLinkedRole, parseArn, samePrincipal } from "../../model/arn.ts";
import { attempt, attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { entryIndex, resolvePrincipal } from "../../kinds/access-entry/live.ts";
import { awsAuthFact, effectiveRows } from "../../kinds/aws-auth/live.ts";
import { callerFact, clusterFact } from "../../kinds/cluster/live.ts";
import { broken, type Check, note, ok, warning } from "../link.ts";
import { groupsText, policyText } from "../words.ts";
import { entriesOf, isDeadEntry, permissionSetOf } from "./entry.ts";
import { bindingText, boundClusterRoles, makesAdmin } from "./rbac.ts";
import { matchingRows } from "./rows.ts";

/** What a principal's entry or row gives it, whether or not the principal is still there to use it. */
export function statedAccess(arn: string, snapshot: Snapshot): Access | undefined {
  const world = {
    ...liveWorld(snapshot),
    entry: () => entriesOf(arn, snapshot)[0],
    row: () => matchingRows(arn, snapshot).at(-1),
  };
  return accessOf(world, arn);
}

export function canSignIn(arn: string, snapshot: Snapshot): boolean {
  const [entry] = entriesOf(arn, snapshot);
  return entry ? !isDeadEntry(entry, snapshot) : !resolvePrincipal(arn, snapshot).missing;
}

/** All that an access gives, a phrase for each part. */
export function grantsOfAccess({ nodeType, policies, groups }: Access): string[] {
  if (nodeType) return [`joins as a node (${nodeType})`, ...policies.map(policyText)];
  return [...policies.map(policyText), ...(groups.length > 0 ? [groupsText(groups)] : [])];
}

export function checkAccess(arn: string, snapshot: Snapshot): Check[] {
  const access = statedAccess(arn, snapshot);
  if (!access) return [checkOutsider(arn, snapshot)];
  const source = { entry: "its access entry", row: "its aws-auth row", account: "aws-auth's mapAccounts" }[
    access.via
  ];
  const bound = attempt(() => boundClusterRoles(arn, access, snapshot));
  const bindings = bound instanceof Unreadable ? [] : bound;
  const grants = [...grantsOfAccess(access), ...bindings.map(bindingText)];
  const details = [...grants, ...(access.username ? [`the username ${access.username}`] : [])];
  if (!attemptOr(() => canSignIn(arn, snapshot), true)) {
    return [
      {
        ...note("no-working-access", `None as things stand. Once that is repaired, ${source} gives:`),
        details,
      },
    ];
  }
  const heading = `${access.admin || bindings.some(makesAdmin) ? "Cluster admin. " : ""}It gets in by ${source}:`;
  // RBAC is past the end of the chain, so a principal's links hold without it.
  const unread =
    bound instanceof Unreadable
      ? [note("rbac-not-read", `What RBAC adds to that is not shown. ${bound.message}`)]
      : [];
  if (grants.length > 0 || isServiceLinkedRole(arn)) return [ok(heading, details), ...unread];
  return [
    warning(
      "no-permissions",
      `${arn} gets in by ${source}, with no policy and no group, so it can do only what RBAC gives the username ${access.username ?? arn}.`,
      "Give it an access entry with an access policy or a Kubernetes group.",
    ),
  ];
}

function checkOutsider(arn: string, snapshot: Snapshot): Check {
  const { mode } = snapshot.get(clusterFact);
  // aws-auth has just been read, with neither a row nor an entry to thank for it.
  if (mode !== "API" && samePrincipal(arn, snapshot.get(callerFact))) {
    return note(
      "cluster-creator",
      "It has no entry and no row, yet it can read aws-auth: it is the cluster's creator.",
    );
  }
  const lacks = { API: "no access entry", API_AND_CONFIG_MAP: "no access entry and no working aws-auth row" };
  const message =
    mode === "CONFIG_MAP"
      ? `${arn} has no working aws-auth row, so Kubernetes answers it Unauthorized, unless it created the cluster.`
      : `${arn} has ${lacks[mode]}, so Kubernetes answers it Unauthorized.`;
  const section = mode === "CONFIG_MAP" ? "iamIdentityMappings" : "accessConfig.accessEntries";
  const namesakes = namesakesOf(arn, snapshot);
  const hint =
    namesakes.length > 0
      ? `The access is with ${namesakes.join(", ")}, an earlier role of the same permission set. `
      : "";
  return broken("no-access", message, `${hint}Declare it under ${section}, and apply.`);
}

function namesakesOf(arn: string, snapshot: Snapshot): string[] {
  const permissionSet = permissionSetOf(arn);
  if (!permissionSet) return [];
  const rows = attemptOr(() => effectiveRows(snapshot.get(awsAuthFact)), []);
  return [...[...entryIndex(snapshot).values()].flat(), ...rows.map((row) => row.arn)].filter(
    (other) =>
      permissionSetOf(other) === permissionSet &&
      parseArn(other)?.account === parseArn(arn)?.account &&
      !samePrincipal(other, arn),
  );
}
