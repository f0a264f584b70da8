import { samePrincipal } from "../../model/arn.ts";
import type { ConfigEdit, MovedAccount } from "../../model/config-edit.ts";
import { hasIdentity } from "../../model/config-items.ts";
import type { AddonConfig, AssociationConfig, ServiceAccountConfig } from "../../model/config.ts";
import { type Entry, entryOf, type MapNode, type Node } from "../text/tree.ts";
import type { Operation, Path } from "./editable-file.ts";
import { flowEntry, type ListItem } from "./render.ts";
import {
  ASSOCIATIONS,
  EXISTING_ROLE_FIELDS,
  keyOf,
  MADE_ROLE_FIELDS,
  POLICY_FIELDS,
  renamed,
  SERVICE_ACCOUNTS,
  spelledIn,
} from "./role-fields.ts";
import { type EditTarget, firstWith, nodeAt } from "./target.ts";
import { entriesOf, mapOf, nodeOf } from "./values.ts";

type UsePodIdentity = Extract<ConfigEdit, { type: "use-pod-identity" }>;
type AddonPodIdentity = Extract<ConfigEdit, { type: "addon-pod-identity" }>;

const ADDON_IRSA_FIELDS = [...Object.keys(POLICY_FIELDS), "wellKnownPolicies", "serviceAccountRoleARN"];

/** eksctl empties a stack whose role the file names by ARN, so the ARN is the last resort. */
function liveRoleFields({ policies, roleArn }: MovedAccount): Entry[] {
  return entriesOf(policies ?? { roleARN: roleArn });
}

function namedRoleFields(entry: Node | undefined, arn: string, edit: MovedAccount | undefined): Entry[] {
  if (!edit?.policies || !samePrincipal(arn, edit.roleArn)) return renamed(entry, EXISTING_ROLE_FIELDS);
  return [...liveRoleFields(edit), ...renamed(entry, { tags: "tags" })];
}

function movedItem(
  { file, document, root }: EditTarget,
  account: ServiceAccountConfig,
  index: number,
  edit: UsePodIdentity | undefined,
): ListItem {
  const entry = nodeAt(root, [...SERVICE_ACCOUNTS, index]);
  const metadata = entryOf(entry, "metadata")?.value;
  const namespace = renamed(metadata, { namespace: "namespace" }).filter(
    ({ value }) => value.kind === "scalar" && value.text,
  );
  const node = mapOf([
    ...(namespace.length > 0 ? namespace : entriesOf({ namespace: account.namespace })),
    ...renamed(metadata, { name: "serviceAccountName" }),
    ...entriesOf({ createServiceAccount: account.roleOnly || edit?.madeElsewhere ? undefined : true }),
    ...("arn" in account.role
      ? namedRoleFields(entry, account.role.arn, edit)
      : renamed(entry, MADE_ROLE_FIELDS)),
  ]);
  const item = file.carry(document, SERVICE_ACCOUNTS, [index], node);
  // An association has no field for these. They stay on the live ServiceAccount, and a comment records them.
  const notes = renamed(metadata, { labels: "labels", annotations: "annotations" }).map(
    (field) => `# The ServiceAccount had ${flowEntry(field, { json: false })}`,
  );
  return { ...item, heading: [...(item.heading ?? []), ...notes] };
}

export function usePodIdentity(
  target: EditTarget,
  targets: EditTarget[],
  edits: UsePodIdentity[],
): Operation[] {
  const associated = new Set(targets.flatMap(({ part }) => part.associations ?? []).map(keyOf));
  const wanted = new Map(
    edits.filter((edit) => !associated.has(keyOf(edit))).map((edit) => [keyOf(edit), edit]),
  );
  // A role with a subject pattern serves other ServiceAccounts too.
  const moves = (account: ServiceAccountConfig) =>
    wanted.has(keyOf(account)) && account.subjectPattern === undefined;

  const moved = [...(target.part.serviceAccounts ?? []).entries()].filter(([, account]) => moves(account));
  const items = moved.map(([index, account]) =>
    movedItem(target, account, index, wanted.get(keyOf(account))),
  );
  if (target === firstWith(targets, "associations", "serviceAccounts")) {
    const listed = new Set(
      targets.flatMap(({ part }) => part.serviceAccounts?.filter(moves) ?? []).map(keyOf),
    );
    for (const [key, edit] of wanted) {
      if (!listed.has(key)) items.push({ node: associationNode(edit, liveRoleFields(edit)) });
    }
  }

  const operations: Operation[] = [];
  const members = moved.map(([index]) => index);
  if (members.length > 0) operations.push({ type: "remove", path: SERVICE_ACCOUNTS, members, moving: true });
  if (items.length > 0) operations.push({ type: "put", path: ASSOCIATIONS, content: items });
  return operations;
}

function associationNode({ namespace, name }: MovedAccount, role: Entry[]): MapNode {
  return mapOf([...entriesOf({ namespace, serviceAccountName: name }), ...role]);
}

/** The user's own text is kept where an association can say the same. An add-on's has no well-known policies. */
function addonRole({ irsaRole }: AddonConfig, entry: Node | undefined, edit: MovedAccount): Entry[] {
  if (irsaRole && "make" in irsaRole && irsaRole.make.wellKnown.length === 0)
    return renamed(entry, POLICY_FIELDS);
  const keepsArn = irsaRole && "arn" in irsaRole && !edit.policies;
  return keepsArn ? renamed(entry, { serviceAccountRoleARN: "roleARN" }) : liveRoleFields(edit);
}

function addonOperations(
  target: EditTarget,
  addon: AddonConfig,
  index: number,
  edits: AddonPodIdentity[],
): Operation[] {
  const listed = new Set(addon.associations?.map(({ name }) => name));
  const [first, ...others] = new Map(
    edits.filter(({ name }) => !listed.has(name)).map((edit) => [edit.name, edit]),
  ).values();
  if (!first || addon.useDefaultAssociations) return [];

  const path = ["addons", index];
  const entry = nodeAt(target.root, path);
  const members = spelledIn(entry, ADDON_IRSA_FIELDS);
  // The add-on had one role, which associations with the same policies go on sharing.
  const content = [
    target.file.carry(target.document, path, members, associationNode(first, addonRole(addon, entry, first))),
    ...others.map((edit) => ({ node: associationNode(edit, liveRoleFields(edit)) })),
  ];
  return [
    { type: "remove", path, members, moving: true },
    { type: "put", path: [...path, "podIdentityAssociations"], content },
  ];
}

export function addonPodIdentity(
  target: EditTarget,
  targets: EditTarget[],
  edits: AddonPodIdentity[],
): Operation[] {
  const all = targets.flatMap(({ part }) => part.addons ?? []);
  return (target.part.addons ?? []).flatMap((addon, index) => {
    const isThis = (name: string) => name.toLowerCase() === addon.name.toLowerCase();
    const listings = all.filter(({ name }) => isThis(name));
    const withIdentity = listings.filter(hasIdentity);
    const holdsIt = withIdentity.length > 0 ? withIdentity.includes(addon) : addon === listings[0];
    if (!holdsIt) return [];
    const ownEdits = edits.filter((edit) => isThis(edit.addon));
    return addonOperations(target, addon, index, ownEdits);
  });
}

/** Gives its policies to each association that names the role of its own stack by ARN. */
export function statePolicies(
  { part, root }: EditTarget,
  targets: EditTarget[],
  edits: MovedAccount[],
): Operation[] {
  const byKey = new Map(edits.map((edit) => [keyOf(edit), edit]));
  // While its IRSA entry is in the file, that one gives the policies.
  for (const account of targets.flatMap((target) => target.part.serviceAccounts ?? []))
    byKey.delete(keyOf(account));
  const inList = (associations: AssociationConfig[] | undefined, list: Path): Operation[] =>
    (associations ?? []).flatMap((association, index): Operation[] => {
      const edit = byKey.get(keyOf(association));
      const { role } = association;
      if (!edit?.policies || !("arn" in role) || !samePrincipal(role.arn, edit.roleArn)) return [];
      const path = [...list, index];
      const members = spelledIn(nodeAt(root, path), ["roleARN", ...Object.keys(edit.policies)]);
      return [
        { type: "remove", path, members, moving: false },
        { type: "put", path, content: mapOf(liveRoleFields(edit)) },
      ];
    });
  const ofAddons = (part.addons ?? []).flatMap(({ associations }, index) =>
    inList(associations, ["addons", index, "podIdentityAssociations"]),
  );
  return [...inList(part.associations, ASSOCIATIONS), ...ofAddons];
}

export function listAddons(
  target: EditTarget,
  targets: EditTarget[],
  edits: { addon: string }[],
): Operation[] {
  const listed = new Set(
    targets.flatMap(({ part }) => part.addons ?? []).map(({ name }) => name.toLowerCase()),
  );
  const names = new Set(edits.map(({ addon }) => addon).filter((name) => !listed.has(name.toLowerCase())));
  if (names.size === 0 || target !== firstWith(targets, "addons")) return [];
  return [
    { type: "put", path: ["addons"], content: Array.from(names, (name) => ({ node: nodeOf({ name }) })) },
  ];
}
