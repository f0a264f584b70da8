import { addressOf, splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { attemptOr, mapTogether } from "../../model/snapshot.ts";
import { knownIrsaAccounts, mayBelongTo } from "../addon/live.ts";
import { associationFact, type LiveAssociation } from "../association/live.ts";
import { type HeldRole, irsaFields, roleMadeFor } from "../role/export.ts";
import { roleAddress } from "../role/spec.ts";
import {
  excludedManager,
  type ExportContext,
  leftOutIfForeign,
  ownerRemarks,
  userMarks,
} from "../common/export-draft.ts";
import { type Drafted, type Fields, item } from "../common/export-item.ts";
import {
  annotatedRole,
  EKSCTL,
  type LiveServiceAccount,
  MANAGED_BY,
  ORIGIN_MARK,
  ROLE_ANNOTATION,
  serviceAccountFact,
} from "./live.ts";

/** `iam.serviceAccounts`: the annotated ServiceAccounts, and the IRSA roles that have none yet. */
export function draftServiceAccounts(draft: ExportContext): Drafted[] {
  const parts = [
    ...draft.live.annotated.map((account) => () => annotatedAccount(account, draft)),
    ...[...draft.holders.values()].map((holder) => () => roleOnly(holder, draft)),
  ];
  return mapTogether(parts, (part) => part() ?? []).flat();
}

function associationOf(key: WorkloadKey, { snapshot }: ExportContext): LiveAssociation | undefined {
  return attemptOr(() => snapshot.get(associationFact, key), undefined);
}

/** An add-on writes its role into the annotation of its own ServiceAccounts. */
function belongsToAddon(account: LiveServiceAccount, { live, snapshot }: ExportContext): boolean {
  if (OWNER_MARK in account.labels) return false;
  return live.addons.some((addon) => {
    if (!samePrincipal(addon.irsaRoleArn, annotatedRole(account))) return false;
    const known = attemptOr(() => knownIrsaAccounts(addon.name, addon, snapshot), [] as WorkloadKey[]);
    if (known.length > 0) return known.includes(account.key);
    return mayBelongTo(addon, account.key) && !isMadeByFile(account);
  });
}

/** Whether its annotation is neither an add-on's nor what a migration left behind. */
function isOwnIrsa(account: LiveServiceAccount, draft: ExportContext): boolean {
  const annotated = annotatedRole(account);
  if (!annotated || belongsToAddon(account, draft)) return false;
  return !samePrincipal(associationOf(account.key, draft)?.roleArn, annotated);
}

function annotatedAccount(account: LiveServiceAccount, draft: ExportContext): Drafted | undefined {
  const { key, labels, annotations } = account;
  const address = addressOf("service-account", key);
  const roleArn = annotatedRole(account) ?? "";
  if (!isOwnIrsa(account, draft)) return undefined;
  const others = leftOutIfForeign(address, labels, draft, account.tool);
  if (others) return others;

  const { namespace, name } = splitWorkloadKey(key);
  const isOurs = isMadeByFile(account);
  const bare = { name, namespace };
  const metadata = {
    ...bare,
    labels: isOurs
      ? userMarks(labels, (label, value) => label !== MANAGED_BY || value !== EKSCTL)
      : undefined,
    annotations: userMarks(
      annotations,
      (field) => field !== ROLE_ANNOTATION && (isOurs || field.startsWith("eks.amazonaws.com/")),
    ),
  };
  // Where a chart makes the ServiceAccount, the file gave it only its role.
  const isCharts = !isOurs && MANAGED_BY in labels && !(OWNER_MARK in labels);
  const made = isCharts
    ? madeForms(key, roleArn, [bare], true, draft)
    : madeForms(key, roleArn, [metadata, bare], false, draft);
  const named = [metadata, bare].map((each) => ({ metadata: each, attachRoleARN: roleArn }));
  return item("serviceAccounts", address, [...made, ...named], {
    alsoAt: [addressOf("role", "irsa", key)],
    remarks: ownerRemarks(labels, draft.owner),
  });
}

export function isMadeByFile({ labels, annotations }: LiveServiceAccount): boolean {
  return labels[MANAGED_BY] === EKSCTL || annotations[ORIGIN_MARK] === "created";
}

function madeForms(
  key: WorkloadKey,
  roleArn: string,
  metadatas: Fields[],
  onlyRole: boolean,
  draft: ExportContext,
): Fields[] {
  const role = roleMadeFor(roleArn, (identity) => identity.purpose === "irsa" && identity.key === key, draft);
  const policies = role && irsaFields(role, draft.cluster);
  if (!role || !policies) return [];
  const { roleName, subjectPattern, tags } = role;
  const fields = { roleName, roleOnly: onlyRole || undefined, subjectPattern, ...policies };
  return [
    { metadata: metadatas[0], ...fields, tags },
    { metadata: metadatas.at(-1), ...fields },
  ];
}

/** An IRSA role that its own ServiceAccount does not name, such as one that waits for its chart. */
function roleOnly({ identity, roleArn, tags }: HeldRole, draft: ExportContext): Drafted | undefined {
  if (identity?.purpose !== "irsa") return undefined;
  const { key } = identity;
  const address = roleAddress(identity);
  const account = attemptOr(() => draft.snapshot.get(serviceAccountFact, key), undefined);
  const migrated = samePrincipal(associationOf(key, draft)?.roleArn, roleArn);
  // The role stays in the file when its ServiceAccount is left to another manager.
  const hasEntry =
    account && isOwnIrsa(account, draft) && !excludedManager(account.labels, draft, account.tool);
  if (migrated || hasEntry) return undefined;
  const { namespace, name } = splitWorkloadKey(key);
  const forms = madeForms(key, roleArn, [{ name, namespace }], true, draft);
  const remarks = ownerRemarks(tags, draft.owner);
  return forms.length > 0 ? item("serviceAccounts", address, forms, { remarks }) : undefined;
}
