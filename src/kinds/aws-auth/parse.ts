import { type Document, parseDocument, visit } from "yaml";
import { parsePrincipal, rowKey } from "../../model/arn.ts";
import { messageOf } from "../../model/failure.ts";
import { groupBy } from "../../model/group.ts";
import { isJsonObject, type JsonObject } from "../../model/json.ts";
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
  const accounts = read("mapAccounts", (value) => toText(value, "an account")).filter(
    (id) => id !== undefined,
  );
  return { object, rows, accounts, owners: parseOwners(object?.metadata.annotations?.[OWNERS_MARK]), faults };
}

/** Every scalar but null stays text, so that an account id keeps its leading zeros. */
export function parsePart(text: string): Document {
  return parseDocument(text, {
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

export function toRow(value: unknown, part: RowList): LiveRow {
  if (isNull(value)) return { arn: "", groups: [] };
  if (!isJsonObject(value)) throw new Error("a row is not a mapping");
  const groups = property(value, "groups");
  if (!isNull(groups) && !Array.isArray(groups)) throw new Error("a row's groups are not a list");
  const arn = toText(property(value, ARN_KEYS[part]), ARN_KEYS[part]) ?? "";
  return {
    arn,
    ...(parsePrincipal(arn) && listFor(arn) !== part && { misfiled: true }),
    username: toText(property(value, "username"), "a username"),
    groups: Array.isArray(groups) ? groups.flatMap((group) => toText(group, "a group") ?? []) : [],
  };
}

/** EKS ignores the case of keys. */
function property(row: JsonObject, name: string): unknown {
  return Object.entries(row).findLast(([key]) => key.toLowerCase() === name)?.[1];
}

function toText(value: unknown, what: string): string | undefined {
  if (isNull(value) || value === "") return undefined;
  if (typeof value !== "string") throw new Error(`${what} is not text`);
  return value;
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
