import { addonFact, knownIrsaAccounts } from "../kinds/addon/live.ts";
import { associationFact } from "../kinds/association/live.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import { irsaFields } from "../kinds/role/export.ts";
import { ownIrsaRole, ownPolicies } from "../kinds/role/own-role.ts";
import type { Fields } from "../kinds/common/export-item.ts";
import { serviceAccountFact } from "../kinds/service-account/live.ts";
import { splitWorkloadKey, workloadKey } from "../model/address.ts";
import { samePrincipal } from "../model/arn.ts";
import type { ConfigEdit } from "../model/config-edit.ts";
import { AGENT } from "../model/config-parts.ts";
import type { RoleChoice } from "../model/config.ts";
import type { JsonObject } from "../model/json.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import { type Candidate, isChosen } from "./candidates.ts";
import type { PodIdentityMigration } from "./pod-identity.ts";
import { irsaRoleOf } from "./rollback-candidates.ts";

export function podIdentityEdits(moving: Candidate[], snapshot: Snapshot): ConfigEdit[] {
  const moved = mapTogether(moving, ({ key, roleArn, addon }): ConfigEdit[] => {
    const live = snapshot.get(associationFact, key);
    if (!live || !samePrincipal(live.roleArn, roleArn)) return [];
    const policies = asJson(ownPolicies({ key, roleArn, addon }, snapshot));
    const account = { ...splitWorkloadKey(key), roleArn: live.roleArn, policies };
    if (addon) return [{ type: "addon-pod-identity", addon, ...account }];
    const madeElsewhere = snapshot.get(serviceAccountFact, key)?.tool !== undefined;
    return [{ type: "use-pod-identity", ...account, madeElsewhere }];
  }).flat();
  const hasAgentAddon = moved.length > 0 && snapshot.get(addonFact, AGENT) !== undefined;
  return hasAgentAddon ? [...moved, { type: "list-addon", addon: AGENT }] : moved;
}

/** Starts from the file, as a rerun finds no association of what an earlier run took back. */
export function irsaEdits({ config, selection }: PodIdentityMigration, snapshot: Snapshot): ConfigEdit[] {
  const ofAccounts = mapTogether(config.associations ?? [], ({ namespace, name, role }): ConfigEdit[] => {
    const user = { key: workloadKey(namespace, name), roleArn: "" };
    if (!isChosen(user, selection) || snapshot.get(associationFact, user.key)) return [];
    const roleArn = irsaRoleOf(user, snapshot);
    return roleArn && isDeclaredRole(role, { ...user, roleArn }, snapshot)
      ? [{ type: "use-irsa", namespace, name }]
      : [];
  });
  const ofAddons = mapTogether(config.addons ?? [], (entry): ConfigEdit[] => {
    const addon = entry.name.toLowerCase();
    const { associations = [], useDefaultAssociations } = entry;
    const isAssociated = associations.length > 0 || useDefaultAssociations || config.autoApplyAssociations;
    const live = isAssociated && !entry.irsaRole ? snapshot.get(addonFact, addon) : undefined;
    const roleArn = live?.irsaRoleArn;
    if (!roleArn || live.associations.length > 0) return [];
    const keys = associations.map(({ namespace, name }) => workloadKey(namespace, name));
    const chosen = ["", ...keys, ...knownIrsaAccounts(addon, live, snapshot)].some((key) =>
      isChosen({ key, roleArn, addon }, selection),
    );
    const user = { key: keys[0] ?? "", roleArn, addon };
    if (!chosen || !associations.every(({ role }) => isDeclaredRole(role, user, snapshot))) return [];
    const made = ownIrsaRole(user, snapshot);
    const policies = asJson(made && irsaFields(made, snapshot.get(clusterFact)));
    return [{ type: "addon-irsa", addon, roleArn, policies }];
  });
  const edits = [...ofAccounts.flat(), ...ofAddons.flat()];
  return edits.length > 0 ? [...edits, { type: "set-with-oidc" }] : [];
}

/** An entry that is only waiting for its first apply names another role than the live one. */
function isDeclaredRole(role: RoleChoice, user: Candidate, snapshot: Snapshot): boolean {
  if ("arn" in role) return samePrincipal(role.arn, user.roleArn);
  const isNamed = user.roleArn.toLowerCase().endsWith(`/${role.make.roleName?.toLowerCase()}`);
  return isNamed || ownIrsaRole(user, snapshot) !== undefined;
}

/** Drops the fields that are undefined. */
function asJson(fields: Fields | undefined): JsonObject | undefined {
  return fields && (JSON.parse(JSON.stringify(fields)) as JsonObject);
}
