import type { ConfigEdit } from "../../model/config-edit.ts";
import type { AddonConfig, ServiceAccountConfig } from "../../model/config.ts";
import { type Entry, entryOf, type Node } from "../text/tree.ts";
import type { Operation } from "./editable-file.ts";
import { flowEntry, type Item } from "./render.ts";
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
import { firstWith, nodeAt, type Target } from "./target.ts";
import { entriesOf, mapOf, nodeOf } from "./values.ts";

type UsePodIdentity = Extract<ConfigEdit, { type: "use-pod-identity" }>;
type AddonPodIdentity = Extract<ConfigEdit, { type: "addon-pod-identity" }>;

const ADDON_IRSA_FIELDS = [...Object.keys(POLICY_FIELDS), "wellKnownPolicies", "serviceAccountRoleARN"];

function movedItem(
  { file, document, root }: Target,
  account: ServiceAccountConfig,
  index: number,
  edit: UsePodIdentity | undefined,
): Item {
  const entry = nodeAt(root, [...SERVICE_ACCOUNTS, index]);
  const metadata = entryOf(entry, "metadata")?.value;
  const namespace = renamed(metadata, { namespace: "namespace" }).filter(
    ({ value }) => value.kind === "scalar" && value.text,
  );
  const node = mapOf([
    ...(namespace.length > 0 ? namespace : entriesOf({ namespace: account.namespace })),
    ...renamed(metadata, { name: "serviceAccountName" }),
    ...entriesOf({ createServiceAccount: account.roleOnly || edit?.madeElsewhere ? undefined : true }),
    ...renamed(entry, "arn" in account.role ? EXISTING_ROLE_FIELDS : MADE_ROLE_FIELDS),
  ]);
  const item = file.carry(document, SERVICE_ACCOUNTS, [index], node);
  // An association has no field for these. They stay on the live ServiceAccount, and here as a note.
  const notes = renamed(metadata, { labels: "labels", annotations: "annotations" }).map(
    (field) => `# The ServiceAccount had ${flowEntry(field, { json: false })}`,
  );
  return { ...item, heading: [...(item.heading ?? []), ...notes] };
}

export function usePodIdentity(target: Target, targets: Target[], edits: UsePodIdentity[]): Operation[] {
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
    for (const [key, { namespace, name, roleArn }] of wanted) {
      if (!listed.has(key))
        items.push({ node: nodeOf({ namespace, serviceAccountName: name, roleARN: roleArn }) });
    }
  }

  const operations: Operation[] = [];
  const members = moved.map(([index]) => index);
  if (members.length > 0) operations.push({ type: "remove", path: SERVICE_ACCOUNTS, members, moving: true });
  if (items.length > 0) operations.push({ type: "put", path: ASSOCIATIONS, content: items });
  return operations;
}

function addonRole({ irsaRole }: AddonConfig, entry: Node | undefined, roleArn: string): Entry[] {
  if (irsaRole && "arn" in irsaRole) return renamed(entry, { serviceAccountRoleARN: "roleARN" });
  // An add-on's association cannot have well-known policies.
  if (!irsaRole || irsaRole.make.wellKnown.length > 0) return entriesOf({ roleARN: roleArn });
  return renamed(entry, POLICY_FIELDS);
}

function addonOperations(
  target: Target,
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
  const association = ({ namespace, name }: AddonPodIdentity, role: Entry[]) =>
    mapOf([...entriesOf({ namespace, serviceAccountName: name }), ...role]);
  // The add-on had one role: the first association describes it, and the others name it.
  const content = [
    target.file.carry(
      target.document,
      path,
      members,
      association(first, addonRole(addon, entry, first.roleArn)),
    ),
    ...others.map((edit) => ({ node: association(edit, entriesOf({ roleARN: edit.roleArn })) })),
  ];
  return [
    { type: "remove", path, members, moving: true },
    { type: "put", path: [...path, "podIdentityAssociations"], content },
  ];
}

export function addonPodIdentity(target: Target, targets: Target[], edits: AddonPodIdentity[]): Operation[] {
  const all = targets.flatMap(({ part }) => part.addons ?? []);
  return (target.part.addons ?? []).flatMap((addon, index) => {
    const isThis = (name: string) => name.toLowerCase() === addon.name.toLowerCase();
    const listings = all.filter(({ name }) => isThis(name));
    const withIdentity = listings.filter(
      (each) => each.irsaRole || each.associations || each.useDefaultAssociations,
    );
    const holdsIt = withIdentity.length > 0 ? withIdentity.includes(addon) : addon === listings[0];
    return holdsIt
      ? addonOperations(
          target,
          addon,
          index,
          edits.filter((edit) => isThis(edit.addon)),
        )
      : [];
  });
}

export function listAddons(target: Target, targets: Target[], edits: { addon: string }[]): Operation[] {
  const listed = new Set(
    targets.flatMap(({ part }) => part.addons ?? []).map(({ name }) => name.toLowerCase()),
  );
  const names = new Set(edits.map(({ addon }) => addon).filter((name) => !listed.has(name.toLowerCase())));
  if (names.size === 0 || target !== firstWith(targets, "addons")) return [];
  return [
    { type: "put", path: ["addons"], content: Array.from(names, (name) => ({ node: nodeOf({ name }) })) },
  ];
}
