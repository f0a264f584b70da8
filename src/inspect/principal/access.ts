import { isAdminGrant, kubernetesGrants } from "../../access/kubernetes/grants.ts";
import { type Access, accessOf, canSignIn, withoutDeadEntries } from "../../access/sign-in.ts";
import { liveWorld, type World } from "../../access/world.ts";
import { entryPrincipals, presentArn } from "../../kinds/access-entry/live.ts";
import { ALLOW_RBAC_READS } from "../../kinds/authorization/live.ts";
import { awsAuthFact, effectiveRows } from "../../kinds/aws-auth/live.ts";
import { callerFact, clusterFact } from "../../kinds/cluster/live.ts";
import { isServiceLinkedRole, parseArn, samePrincipal } from "../../model/arn.ts";
import { withFailures } from "../../model/failed-reads.ts";
import { grantTexts } from "../../model/grant-text.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import { attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { broken, type Check, note, ok, warning } from "../link.ts";
import { groupsText, policyText } from "../words.ts";
import { permissionSetOf } from "../../model/permission-set.ts";

/** Whether a principal gets in by its row, as it has no entry or one that is bound to an earlier principal. */
export function goesByRow(arn: string, snapshot: Snapshot): boolean {
  const living = withoutDeadEntries(liveWorld(snapshot));
  return attemptOr(() => accessOf(living, presentArn(arn, snapshot))?.via === "row", false);
}

/** A dead entry is still shown, unless a row has taken its place. */
function worldOf(arn: string, snapshot: Snapshot): World {
  const live = liveWorld(snapshot);
  return goesByRow(arn, snapshot) ? withoutDeadEntries(live) : live;
}

export function accessWorks(arn: string, snapshot: Snapshot): boolean {
  return canSignIn(presentArn(arn, snapshot), worldOf(arn, snapshot));
}

/** What a principal's entry or row gives it, whether or not the principal is still there to use it. */
export function statedAccess(arn: string, snapshot: Snapshot): Access | undefined {
  return accessOf(worldOf(arn, snapshot), presentArn(arn, snapshot));
}

/** All that an access gives, a phrase for each part. */
export function grantPhrases({ nodeType, policies, groups }: Access, grants: KubernetesGrant[]): string[] {
  const bindings = grantTexts(grants.filter(({ source }) => source.type === "binding"));
  if (nodeType) return [`joins as a node (${nodeType})`, ...policies.map(policyText), ...bindings];
  return [...policies.map(policyText), ...(groups.length > 0 ? [groupsText(groups)] : []), ...bindings];
}

function rbacNotRead({ message }: Unreadable): Check {
  return note("rbac-not-read", `Not all that RBAC gives is shown. ${message}`, ALLOW_RBAC_READS);
}

export function checkAccess(arn: string, snapshot: Snapshot): Check[] {
  const access = statedAccess(arn, snapshot);
  if (!access) return [checkOutsider(arn, snapshot)];
  const source = { entry: "its access entry", row: "its aws-auth row", account: "aws-auth's mapAccounts" }[
    access.via
  ];
  const [held, failures] = withFailures(snapshot, (watched) => kubernetesGrants(access, liveWorld(watched)));
  const grants = grantPhrases(access, held);
  const details = [...grants, ...(access.username ? [`the username ${access.username}`] : [])];
  if (!attemptOr(() => accessWorks(arn, snapshot), true)) {
    return [
      {
        ...note("no-working-access", `None as things stand. Once that is repaired, ${source} gives:`),
        details,
      },
    ];
  }
  const heading = `${held.some(isAdminGrant) ? "Cluster admin. " : ""}It gets in by ${source}:`;
  // RBAC is past the end of the chain, so a principal's links hold without it.
  const unread = failures.slice(0, 1).map(({ error }) => rbacNotRead(error));
  if (grants.length > 0 || isServiceLinkedRole(arn)) return [ok(heading, details), ...unread];
  return [
    warning(
      "no-permissions",
      `${arn} gets in by ${source}, with no policy and no group, so it can do only what RBAC gives the username ${access.username ?? arn}.`,
      "Give it an access entry with an access policy or a Kubernetes group.",
    ),
    ...unread,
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
  const namesakes = earlierSetRoles(arn, snapshot);
  const hint =
    namesakes.length > 0
      ? `The access is with ${namesakes.join(", ")}, an earlier role of the same permission set. `
      : "";
  return broken("no-access", message, `${hint}Declare it under ${section}, and apply.`);
}

function earlierSetRoles(arn: string, snapshot: Snapshot): string[] {
  const permissionSet = permissionSetOf(arn);
  if (!permissionSet) return [];
  const rows = attemptOr(() => effectiveRows(snapshot.get(awsAuthFact)), []);
  return [...entryPrincipals(snapshot), ...rows.map((row) => row.arn)].filter(
    (other) =>
      permissionSetOf(other) === permissionSet &&
      parseArn(other)?.account === parseArn(arn)?.account &&
      !samePrincipal(other, arn),
  );
}
