import { workloadKey } from "../../model/address.ts";
import { type Entry, entryOf, isNull, type Node } from "../text/tree.ts";

export const SERVICE_ACCOUNTS: string[] = ["iam", "serviceAccounts"];
export const ASSOCIATIONS: string[] = ["iam", "podIdentityAssociations"];

type Names = Record<string, string>;

/* An IRSA entry's fields, by the names that an association gives them. */
export const POLICY_FIELDS: Names = {
  attachPolicyARNs: "permissionPolicyARNs",
  attachPolicy: "permissionPolicy",
  permissionsBoundary: "permissionsBoundaryARN",
};
export const MADE_ROLE_FIELDS: Names = {
  ...POLICY_FIELDS,
  wellKnownPolicies: "wellKnownPolicies",
  roleName: "roleName",
  tags: "tags",
};
export const EXISTING_ROLE_FIELDS: Names = { attachRoleARN: "roleARN", tags: "tags" };

export function reversed(names: Names): Names {
  return Object.fromEntries(Object.entries(names).map(([from, to]) => [to, from]));
}

/** Those of a mapping's fields that have a new name, in their order. */
export function renamed(node: Node | undefined, names: Names): Entry[] {
  const entries = Object.entries(names).flatMap(([from, to]) => {
    const entry = entryOf(node, from);
    return entry && !isNull(entry.value) ? [{ key: { ...entry.key, text: to }, value: entry.value }] : [];
  });
  return entries.sort((left, right) => left.key.start - right.key.start);
}

/** Those of the keys that a mapping has, in its order and spelling. */
export function spelledIn(node: Node | undefined, keys: string[]): string[] {
  const found = keys.map((key) => entryOf(node, key));
  const written = node?.kind === "map" ? node.entries : [];
  return written.filter((entry) => found.includes(entry)).map(({ key }) => key.text);
}

export function keyOf({ namespace, name }: { namespace: string; name: string }): string {
  return workloadKey(namespace, name);
}
