import { parse, stringify } from "yaml";
import type { Cluster, KubeObject } from "../core/state.ts";
import { asList, fieldAt, isDocument } from "../core/values.ts";
import { findObject, mergeObject, putObject } from "./store.ts";

export interface AuthRow {
  rolearn?: string;
  userarn?: string;
  username?: string;
  groups?: string[];
}

/** Each key is rows, or the exact text to store. */
export interface AwsAuthSpec {
  mapRoles?: AuthRow[] | string;
  mapUsers?: AuthRow[] | string;
  mapAccounts?: string[] | string;
}

export interface AwsAuth {
  mapRoles: AuthRow[];
  mapUsers: AuthRow[];
  mapAccounts: string[];
}

const parsed = new WeakMap<KubeObject, AwsAuth>();

/** As in the authenticator, a key that does not parse maps nobody. */
function itemsUnder(configMap: KubeObject | undefined, key: string): unknown[] {
  const text = fieldAt(configMap, `data.${key}`);
  if (typeof text !== "string") return [];
  try {
    const items: unknown = parse(text, { schema: "failsafe", logLevel: "error" });
    return Array.isArray(items) ? items : [];
  } catch {
    return [];
  }
}

function rowsUnder(configMap: KubeObject | undefined, key: string): AuthRow[] {
  return itemsUnder(configMap, key)
    .filter(isDocument)
    .map((item) => {
      const row: AuthRow = {};
      for (const [field, value] of Object.entries(item)) {
        const name = field.toLowerCase();
        if (name === "groups") row.groups = asList(value).map(String);
        if (name === "rolearn" || name === "userarn" || name === "username") row[name] = String(value);
      }
      return row;
    });
}

export function readAwsAuth(cluster: Cluster): AwsAuth {
  const configMap = findObject(cluster, "configmaps", "kube-system", "aws-auth");
  const auth = (configMap && parsed.get(configMap)) ?? {
    mapRoles: rowsUnder(configMap, "mapRoles"),
    mapUsers: rowsUnder(configMap, "mapUsers"),
    mapAccounts: itemsUnder(configMap, "mapAccounts").map(String),
  };
  if (configMap) parsed.set(configMap, auth);
  return auth;
}

/** Replaces the keys that are given and keeps the others. */
export function writeAwsAuth(cluster: Cluster, spec: AwsAuthSpec): void {
  const metadata = { namespace: "kube-system", name: "aws-auth" };
  const current = findObject(cluster, "configmaps", metadata.namespace, metadata.name) ?? { metadata };
  const texts = Object.entries(spec).map(([key, value]: [string, unknown]) => [
    key,
    typeof value === "string" ? value : stringify(value, { aliasDuplicateObjects: false, lineWidth: 0 }),
  ]);
  putObject(cluster, "configmaps", mergeObject(current, { data: Object.fromEntries(texts) }));
}
