import type { ConfigEdit } from "../../model/config-edit.ts";
import type { AssociationConfig } from "../../model/config.ts";
import type { Entry } from "../text/tree.ts";
import type { Operation } from "./editable-file.ts";
import type { ListItem } from "./render.ts";
import {
  ASSOCIATIONS,
  EXISTING_ROLE_FIELDS,
  keyOf,
  MADE_ROLE_FIELDS,
  POLICY_FIELDS,
  renamed,
  reversed,
  SERVICE_ACCOUNTS,
  spelledIn,
} from "./role-fields.ts";
import { type EditTarget, firstWith, nodeAt } from "./target.ts";
import { entriesOf, mapOf, nodeOf, scalarOf } from "./values.ts";

type UseIrsa = Extract<ConfigEdit, { type: "use-irsa" }>;
type AddonIrsa = Extract<ConfigEdit, { type: "addon-irsa" }>;

function movedItem(
  { file, document, root }: EditTarget,
  association: AssociationConfig,
  index: number,
): ListItem {
  const entry = nodeAt(root, [...ASSOCIATIONS, index]);
  const isMade = "make" in association.role;
  const metadata = mapOf(renamed(entry, { namespace: "namespace", serviceAccountName: "name" }));
  // A ServiceAccount that the file did not create is left to whoever did.
  const roleOnly = isMade && !association.createServiceAccount;
  const node = mapOf([
    { key: scalarOf("metadata"), value: metadata },
    ...entriesOf({ roleOnly: roleOnly || undefined }),
    ...renamed(entry, reversed(isMade ? MADE_ROLE_FIELDS : EXISTING_ROLE_FIELDS)),
  ]);
  return file.carry(document, ASSOCIATIONS, [index], node);
}

function positionsOf({ part }: EditTarget, edits: UseIrsa[]): [number, AssociationConfig][] {
  const leaving = new Set(edits.map(keyOf));
  return [...(part.associations ?? []).entries()].filter(([, item]) => leaving.has(keyOf(item)));
}

/** One whose IRSA entry is still in the file only loses its association. */
export function dropAssociations(target: EditTarget, targets: EditTarget[], edits: UseIrsa[]): Operation[] {
  const listed = new Set(targets.flatMap(({ part }) => part.serviceAccounts ?? []).map(keyOf));
  const members = positionsOf(target, edits).flatMap(([index, item]) =>
    listed.has(keyOf(item)) ? index : [],
  );
  return members.length > 0 ? [{ type: "remove", path: ASSOCIATIONS, members, moving: false }] : [];
}

export function useIrsa(target: EditTarget, edits: UseIrsa[]): Operation[] {
  const moved = positionsOf(target, edits);
  if (moved.length === 0) return [];
  const content = moved.map(([index, item]) => movedItem(target, item, index));
  return [
    { type: "remove", path: ASSOCIATIONS, members: moved.map(([index]) => index), moving: true },
    { type: "put", path: SERVICE_ACCOUNTS, content },
  ];
}

export function addonIrsa({ part, root }: EditTarget, edits: AddonIrsa[]): Operation[] {
  return (part.addons ?? []).flatMap((addon, index): Operation[] => {
    const edit = edits.find((item) => item.addon === addon.name.toLowerCase());
    if (!edit || addon.irsaRole) return [];
    const path = ["addons", index];
    const entry = nodeAt(root, path);
    // IRSA has no field for a policy's name, but a well-known policy that was written out can be named again.
    const describing =
      addon.associations?.findIndex(
        ({ role }) => "make" in role && !(role.make.policyName && edit.policies),
      ) ?? -1;
    const association = nodeAt(root, [...path, "podIdentityAssociations", describing]);
    const fields: Entry[] = association
      ? renamed(association, reversed(POLICY_FIELDS))
      : entriesOf(edit.policies ?? { serviceAccountRoleARN: edit.roleArn });
    const members = spelledIn(entry, ["podIdentityAssociations", "useDefaultPodIdentityAssociations"]);
    return [
      { type: "remove", path, members, moving: false },
      { type: "put", path, content: mapOf(fields) },
    ];
  });
}

export function setWithOidc(target: EditTarget, targets: EditTarget[]): Operation[] {
  const isSet = targets.some(({ part }) => part.withOidc?.value);
  if (isSet || target !== firstWith(targets, "withOidc", "serviceAccounts")) return [];
  return [{ type: "put", path: ["iam", "withOIDC"], content: nodeOf(true) }];
}
