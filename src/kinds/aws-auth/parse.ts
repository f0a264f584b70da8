import { type Document, isCollection, parseDocument, visit } from "yaml";
import { rowKey } from "../../model/arn.ts";
import { messageOf } from "../../model/failure.ts";
import { groupBy } from "../../model/group.ts";
import { isJsonObject, type JsonObject, type StringMap } from "../../model/json.ts";
import { SHARED_MARK } from "../../model/ownership.ts";
import { type ConfigMap, listFor, type LiveAwsAuth, type LiveRow, OWNERS_MARK } from "./live.ts";

/** The key that holds each list's ARN. */
export const ARN_KEYS: { mapUsers: string; mapRoles: string } = { mapUsers: "userarn", mapRoles: "rolearn" };

export type RowList = keyof typeof ARN_KEYS;

export const ROW_LISTS: RowList[] = ["mapUsers", "mapRoles"];

export function parseAwsAuth(object: ConfigMap | undefined): LiveAwsAuth {
  const faults: string[] = [];
  function read<Item>(part: string, toItem: (value: unknown) => Item): Item[] {
    try {
      return itemsOf(parsePart(object?.data?.[part] ?? "")).map(toItem);
    } catch (error) {
      faults.push(`${part}: ${messageOf(error).split("\n")[0]?.replace(/:$/, "")}`);
      return [];
    }
  }

  const listed = ROW_LISTS.flatMap((part) => read(part, (value) => toRow(value, part)));
  const named = listed.filter(({ arn }) => arn);
  const rows = groupBy(named, ({ arn }) => rowKey(arn));
  const accounts = read("mapAccounts", toText).filter((id) => id !== undefined);
  return {
    object,
    rows,
    accounts,
    owners: parseOwners(object?.metadata.annotations?.[OWNERS_MARK]),
    shared: parseOwners(object?.metadata.annotations?.[SHARED_MARK]),
    faults,
    misnamed: misnamedLists(object?.data ?? {}),
  };
}

function misnamedLists(data: StringMap): LiveAwsAuth["misnamed"] {
  const lists = Object.entries(data).flatMap(([key, text]) => {
    const meant = ROW_LISTS.find((part) => part !== key && part.toLowerCase() === key.toLowerCase());
    if (!meant) return [];
    const { rows } = parseAwsAuth({ metadata: { name: key }, data: { [meant]: text } });
    return [[key, [...rows.values()].flat()] as const];
  });
  return new Map(lists);
}

/** Every scalar but null stays text, so that an account id keeps its leading zeros. */
export function parsePart(text: string): Document {
  // The authenticator takes a pair of backticks for an empty list, as it does a pair of quotes.
  return parseDocument(text.trim() === "``" ? "" : text, {
    schema: "failsafe",
    customTags: ["null"],
    merge: true,
    uniqueKeys: false,
    logLevel: "error",
  });
}

export function itemsOf(document: Document): unknown[] {
  const [error] = document.errors;
  if (error) throw error;
  visit(document, {
    // The authenticator turns the YAML into JSON first, and JSON has no such key.
    Pair(_key, { key }) {
      if (isCollection(key)) throw new Error("a value that starts with {{ is not in quotes");
    },
    Alias(_key, alias, path) {
      const target = alias.resolve(document);
      if (path.some((node) => node === target)) throw new Error("an anchor contains itself");
    },
  });
  const value: unknown = document.toJS();
  if (isNull(value) || value === "") return [];
  if (!Array.isArray(value)) throw new Error("it is not a list");
  return value;
}

/** A field of the wrong type spoils only itself, as in the authenticator. */
export function toRow(value: unknown, part: RowList): LiveRow {
  if (!isJsonObject(value)) return { arn: "", groups: [] };
  const arn = toText(property(value, ARN_KEYS[part])) ?? "";
  const username = property(value, "username");
  const groups = property(value, "groups") ?? [];
  const isText = (item: unknown): boolean => isNull(item) || typeof item === "string";
  const mistyped = [
    ...(isText(username) ? [] : ["username"]),
    ...(Array.isArray(groups) && groups.every(isText) ? [] : ["groups"]),
  ];
  return {
    arn,
    ...(part === "mapRoles" && listFor(arn) !== part && { misfiled: true }),
    ...(mistyped.length > 0 && { mistyped }),
    username: toText(username),
    groups: Array.isArray(groups) ? groups.flatMap((group) => toText(group) ?? []) : [],
  };
}

/** EKS ignores the case of a row's keys. */
function property(row: JsonObject, name: string): unknown {
  return Object.entries(row).findLast(([key]) => key.toLowerCase() === name)?.[1];
}

function toText(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

function isNull(value: unknown): boolean {
  return value === null || value === undefined;
}

/** An unparsable record gives no owners, so no row is pruned because of it. */
function parseOwners(text: string | undefined): Map<string, string> {
  try {
    const record: unknown = JSON.parse(text ?? "{}");
    const entries = isJsonObject(record) ? Object.entries(record) : [];
    return new Map(entries.filter((entry): entry is [string, string] => typeof entry[1] === "string"));
  } catch {
    return new Map();
  }
}
