import { shellCommand } from "../../model/shell.ts";
import {
  entryIndex,
  hasEntryApi,
  type LiveEntry,
  liveEntry,
  outlivedPrincipal,
  presentArn,
  resolvePrincipal,
} from "../../kinds/access-entry/live.ts";
import { permissionSetRoles } from "../../kinds/access-entry/checks.ts";
import { permissionSetOf } from "../../model/permission-set.ts";
import { grantsClusterAdmin } from "../../model/access.ts";
import { parsePrincipal, principalKey } from "../../model/arn.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { broken, type Check, note, ok } from "../link.ts";
import { managedBy, managerOfEntry } from "../managers.ts";
import { timeText } from "../words.ts";

export function checkPrincipal(arn: string, snapshot: Snapshot): Check {
  const type = parsePrincipal(arn)?.type;
  if (!type) return ok(`${arn} is an account's root user.`);
  const { live, missing } = resolvePrincipal(arn, snapshot);
  if (live) return ok(live.arn === arn ? `The ${type} exists in IAM.` : `It is the ${type} ${live.arn}.`);
  if (!missing)
    return note("other-account", `${arn} is in another account, which these credentials do not show.`);

  const permissionSet = permissionSetOf(arn);
  const successors = permissionSetRoles(arn, snapshot);
  const fix =
    successors.length > 0
      ? `The role of the permission set ${permissionSet} is now ${successors.join(", ")}. Give that one the access.`
      : "Check the ARN. If it was deleted on purpose, remove its access entry and aws-auth rows.";
  return broken("missing-principal", `The ${type} ${arn} does not exist in IAM.`, fix);
}

/** The entries of a principal under any spelling, the one for its present ARN first. */
export function entriesOf(arn: string, snapshot: Snapshot): LiveEntry[] {
  const spellings = entryIndex(snapshot).get(principalKey(arn)) ?? [];
  const entries = mapTogether(spellings, (spelling) => liveEntry(spelling, snapshot) ?? []).flat();
  if (entries.length < 2) return entries;
  const present = presentArn(arn, snapshot);
  return entries.sort(
    (left, right) => Number(right.principalArn === present) - Number(left.principalArn === present),
  );
}

export function checkEntries(arn: string, snapshot: Snapshot): Check[] {
  if (!hasEntryApi(snapshot)) return [ok("None: the mode CONFIG_MAP has no access entries.")];
  const entries = entriesOf(arn, snapshot);
  if (entries.length === 0) return [ok("None.")];
  return entries.map((entry) => {
    const { principalArn, type, createdAt } = entry;
    // If IAM cannot be read, the principal's own link says so.
    const live = attemptOr(() => resolvePrincipal(arn, snapshot).live, undefined);
    if (live && outlivedPrincipal(entry, live)) {
      return broken(
        "principal-recreated",
        `${principalArn} was recreated (${timeText(live.createdAt)}) after its access entry was made (${timeText(createdAt)}). The entry is bound to the old one, and lets nobody in.`,
        `Delete the entry and create it again: declare it, and apply with ${shellCommand("--force", `replace:access-entry/${live.arn}`)}.`,
      );
    }
    const spelling = principalArn === arn ? "" : ` for ${principalArn}`;
    const admin = grantsClusterAdmin(entry.policies) ? " with cluster admin" : "";
    return ok(`One of type ${type}${spelling}${admin}${managedBy(managerOfEntry(entry, snapshot))}.`);
  });
}
