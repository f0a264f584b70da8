import { addressOf, splitWorkloadKey } from "../../model/address.ts";
import { AGENT } from "../../model/config-parts.ts";
import { compareText } from "../../model/json.ts";
import { mapTogether } from "../../model/snapshot.ts";
import { associationFields, irsaFields, roleMadeFor } from "../role/export.ts";
import type { RoleIdentity } from "../role/spec.ts";
import { type ExportContext, leftOutIfForeign } from "../common/export-draft.ts";
import { type Drafted, type Fields, item } from "../common/export-item.ts";
import { accountName } from "./diff.ts";
import type { LiveAddon } from "./live.ts";

/** The agent is listed too, as eksctl asks for it beside associations. */
export function draftAddons(draft: ExportContext): Drafted[] {
  const relevant = draft.live.addons.filter(
    ({ name, irsaRoleArn, associations }) => name === AGENT || irsaRoleArn || associations.length > 0,
  );
  return mapTogether(relevant, (addon) => {
    const address = addressOf("addon", addon.name);
    const others = leftOutIfForeign(address, addon.tags, draft);
    if (others) return others;
    return addon.associations.length > 0 ? withAssociations(addon, draft) : withIrsaRole(addon, draft);
  });
}

function isFor({ name }: LiveAddon, identity: RoleIdentity): boolean {
  return identity.addon?.toLowerCase() === name;
}

function withIrsaRole(addon: LiveAddon, draft: ExportContext): Drafted {
  const { name, irsaRoleArn } = addon;
  const made = irsaRoleArn
    ? roleMadeFor(irsaRoleArn, (identity) => isFor(addon, identity), draft)
    : undefined;
  const policies = made && irsaFields(made, draft.cluster);
  const forms = [policies && { name, ...policies }, { name, serviceAccountRoleARN: irsaRoleArn }];
  return item("addons", addressOf("addon", name), forms, { alsoAt: [addressOf("role", "addon", name)] });
}

function withAssociations(addon: LiveAddon, draft: ExportContext): Drafted {
  const { name, irsaRoleArn } = addon;
  const sorted = addon.associations.toSorted((left, right) => compareText(left.key, right.key));
  const entries = mapTogether(sorted, ({ key, roleArn }): { named: Fields; made?: Fields } => {
    const account = { namespace: splitWorkloadKey(key).namespace, serviceAccountName: accountName(key) };
    const isEntry = (identity: RoleIdentity): boolean =>
      isFor(addon, identity) && (identity.key === "" || accountName(identity.key) === accountName(key));
    const role = roleMadeFor(roleArn, isEntry, draft);
    const policies = role && associationFields(role, draft.cluster, true);
    return { named: { ...account, roleARN: roleArn }, made: policies && { ...account, ...policies } };
  });
  const forms = [
    { name, podIdentityAssociations: entries.map(({ made, named }) => made ?? named) },
    { name, podIdentityAssociations: entries.map(({ named }) => named) },
  ];
  return item("addons", addressOf("addon", name), forms, {
    alsoAt: sorted.flatMap(({ key }) => [
      addressOf("role", "addon", name, accountName(key)),
      addressOf("pod-identity", key),
    ]),
    remarks: irsaRoleArn
      ? [`It also has the IRSA role ${irsaRoleArn}, which its associations override.`]
      : [],
  });
}
