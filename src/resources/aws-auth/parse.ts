import { type Document, parseDocument } from "yaml";
import type { Row } from "../../model/access.ts";
import { messageOf } from "../../model/failure.ts";
import { isJsonObject, type JsonObject } from "../../model/json.ts";
import { type ConfigMap, type LiveAwsAuth, OWNERS_MARK, rowKey } from "./live.ts";

/** The key that holds each list's ARN. EKS tries roles before users, so they come last here, and win. */
export const ARN_KEYS: { mapUsers: string; mapRoles: string } = { mapUsers: "userarn", mapRoles: "rolearn" };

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

  const rows = new Map<string, Row[]>();
  for (const [part, arnKey] of Object.entries(ARN_KEYS)) {
    for (const row of read(part, (value) => toRow(value, arnKey))) {
      if (row.arn) rows.set(rowKey(row.arn), [...(rows.get(rowKey(row.arn)) ?? []), row]);
    }
  }
  const accounts = read("mapAccounts", (value) => toText(value, "an account")).filter(
    (id) => id !== undefined,
  );
  return { object, rows, accounts, owners: parseOwners(object?.metadata.annotations?.[OWNERS_MARK]), faults };
}

/** Every scalar stays text, so that an account id keeps its leading zeros. */
export function parsePart(text: string): Document {
  return parseDocument(text, { schema: "failsafe", merge: true, uniqueKeys: false, logLevel: "error" });
}

export function itemsOf(document: Document): unknown[] {
  const [error] = document.errors;
  if (error) throw error;
  const value: unknown = document.toJS();
  if (isNull(value)) return [];
  if (!Array.isArray(value)) throw new Error("it is not a list");
  return value;
}

export function toRow(value: unknown, arnKey: string): Row {
  if (isNull(value)) return { arn: "", groups: [] };
  if (!isJsonObject(value)) throw new Error("a row is not a mapping");
  const groups = property(value, "groups");
  if (!isNull(groups) && !Array.isArray(groups)) throw new Error("a row's groups are not a list");
  return {
    arn: toText(property(value, arnKey), arnKey) ?? "",
    username: toText(property(value, "username"), "a username"),
    groups: Array.isArray(groups) ? groups.flatMap((group) => toText(group, "a group") ?? []) : [],
  };
}

/** EKS ignores the case of keys. */
function property(row: JsonObject, name: string): unknown {
  return Object.entries(row).findLast(([key]) => key.toLowerCase() === name)?.[1];
}

function toText(value: unknown, what: string): string | undefined {
  if (isNull(value)) return undefined;
  if (typeof value !== "string") throw new Error(`${what} is not text`);
  return value;
}

function isNull(value: unknown): boolean {
  return value === null || value === undefined || value === "" || value === "null" || value === "~";
}

/** A record that cannot be read marks nothing, so nothing is pruned on its word. */
function parseOwners(text: string | undefined): Map<string, string> {
  try {
    const record: unknown = JSON.parse(text ?? "{}");
    const entries = isJsonObject(record) ? Object.entries(record) : [];
    return new Map(entries.filter((entry): entry is [string, string] => typeof entry[1] === "string"));
  } catch {
    return new Map();
  }
}
