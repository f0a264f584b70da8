/* The items of a config's lists: which are one object, and which say the same. */
import { workloadKey } from "./address.ts";
import { principalKey } from "./arn.ts";
import type { AddonConfig, ClusterConfig, MappingConfig } from "./config.ts";
import { isJsonObject, stableJson } from "./json.ts";

export const LISTS = ["serviceAccounts", "associations", "accessEntries", "mappings", "addons"] as const;

export type ItemList = (typeof LISTS)[number];
export type ConfigItem = NonNullable<ClusterConfig[ItemList]>[number];

export function itemsIn(config: Pick<ClusterConfig, ItemList>): ConfigItem[] {
  return LISTS.flatMap((list): ConfigItem[] => config[list] ?? []);
}

function mappingName(mapping: MappingConfig): string {
  if (mapping.type === "principal") return mapping.arn;
  return mapping.type === "account" ? mapping.account : `${mapping.type} in ${mapping.namespace}`;
}

export function nameOfItem(item: ConfigItem): string {
  if ("principalArn" in item) return item.principalArn;
  if ("type" in item) return mappingName(item);
  return "namespace" in item ? workloadKey(item.namespace, item.name) : item.name;
}

/** Within one list, equal for every spelling of an item's name. */
export function keyOfItem(item: ConfigItem): string {
  return principalKey(nameOfItem(item));
}

/** A value with no positions in it, and its lists of names in order. */
function meaningOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => stableJson(meaningOf(item))).sort();
  if (!isJsonObject(value)) return value;
  const fields = Object.entries(value).filter(([key, field]) => key !== "at" || !isJsonObject(field));
  return Object.fromEntries(fields.map(([key, field]) => [key, key === "policy" ? field : meaningOf(field)]));
}

export function sameMeaning(left: unknown, right: unknown): boolean {
  return stableJson(meaningOf(left)) === stableJson(meaningOf(right));
}

export function hasIdentity({ irsaRole, associations, useDefaultAssociations }: AddonConfig): boolean {
  return irsaRole !== undefined || associations !== undefined || useDefaultAssociations;
}
