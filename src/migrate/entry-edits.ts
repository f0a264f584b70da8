import { whyDormant } from "../access/dormant.ts";
import { widerThanRow } from "../access/losses.ts";
import { STANDARD } from "../model/access.ts";
import { isServiceLinkedRole } from "../model/arn.ts";
import type { ConfigEdit } from "../model/config-edit.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import {
  awaitsAdminPolicy,
  entryOfPrincipal,
  type LiveEntry,
  resolvePrincipal,
} from "../kinds/access-entry/live.ts";
import { customUsername } from "../kinds/access-entry/state.ts";
import { awsAuthFact, effectiveRows } from "../kinds/aws-auth/live.ts";
import { clusterFact, computeUsing } from "../kinds/cluster/live.ts";
import { type Entry, translateRow } from "../access/translate-row.ts";

/** The entries of node groups and Fargate profiles are EKS's to keep, so they stay out of the file. */
export function entryEdits(snapshot: Snapshot): ConfigEdit[] {
  const { mode } = snapshot.get(clusterFact);
  if (mode === "CONFIG_MAP") return [];
  const awsAuth = snapshot.get(awsAuthFact);
  const moved = mapTogether(effectiveRows(awsAuth), (row): { entry: Entry; onlyIfMapped?: boolean }[] => {
    const { arn } = row;
    if (isServiceLinkedRole(arn) || computeUsing(arn, snapshot).length > 0 || whyDormant(row, snapshot))
      return [];
    const live = entryOfPrincipal(resolvePrincipal(arn, snapshot).arn, snapshot);
    // Declared as it is, a half-made entry would stay so.
    if (!live || awaitsAdminPolicy(live)) return [];
    if (widerThanRow(row, live, snapshot).length === 0) return [{ entry: declarationOf(live) }];
    // The file keeps what it gave: as a row while rows count, and as an entry after that.
    const translation = mode === "API" ? translateRow(row, snapshot) : undefined;
    return translation && "entry" in translation ? [{ entry: translation.entry, onlyIfMapped: true }] : [];
  }).flat();
  const gone =
    mode === "API"
      ? [...awsAuth.rows.keys(), ...awsAuth.accounts]
      : moved.map(({ entry }) => entry.principalArn);
  return [
    { type: "set-authentication-mode", mode },
    ...moved.map((edit): ConfigEdit => ({ type: "add-access-entry", ...edit })),
    ...gone.map((principalOrAccount): ConfigEdit => ({ type: "remove-mapping", principalOrAccount })),
  ];
}

function declarationOf(live: LiveEntry): Entry {
  const { principalArn, type, groups, policies } = live;
  return {
    principalArn,
    type: type === STANDARD ? undefined : type,
    username: customUsername(principalArn, live),
    groups: type === STANDARD && groups.length > 0 ? groups : undefined,
    policies: policies.length > 0 ? policies : undefined,
  };
}
