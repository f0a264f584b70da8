import { compareText, type Json, type StringMap, stableJson } from "./json.ts";
import type { Field } from "./plan.ts";

/* Each builder gives no field when both sides mean the same, so that their results can be spread. */

export function scalarField(path: string, from: Json | undefined, to: Json | undefined): Field[] {
  const field = { path, from: from ?? null, to: to ?? null };
  if (field.from === field.to) return [];
  return stableJson(field.from) === stableJson(field.to) ? [] : [field];
}

export function setField(path: string, from: Json[] | undefined, to: Json[] | undefined): Field[] {
  const [before, after] = [asSet(from ?? []), asSet(to ?? [])];
  if (before.size === after.size && [...before.keys()].every((key) => after.has(key))) return [];
  return [{ path, from: from ? [...before.values()] : null, to: to ? [...after.values()] : null }];
}

function asSet(items: Json[]): Map<string, Json> {
  const keyed = items.map((item) => [stableJson(item), item] as const);
  return new Map(keyed.sort(([left], [right]) => compareText(left, right)));
}

/** The wanted keys whose live value differs. Live keys that are not wanted stay. */
export function differingKeys(live: StringMap, wanted: StringMap): StringMap {
  return Object.fromEntries(Object.entries(wanted).filter(([key, value]) => ownValue(live, key) !== value));
}

export function mapFields(prefix: string, live: StringMap, wanted: StringMap): Field[] {
  return Object.entries(wanted)
    .sort(([left], [right]) => compareText(left, right))
    .flatMap(([key, value]) => scalarField(`${prefix}.${key}`, ownValue(live, key), value));
}

export function ownValue(map: StringMap, key: string): string | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

export function isEmpty(map: object): boolean {
  return Object.keys(map).length === 0;
}

/** EKS refuses an empty tag map, and an export leaves out an empty field. */
export function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return isEmpty(value) ? undefined : value;
}

/** The whole of an object before and after it is replaced, from its fields as deleted and as created. */
export function replacementFields(deleted: Field[], created: Field[]): Field[] {
  const fields = new Map(deleted.map((field) => [field.path, field]));
  for (const field of created) {
    fields.set(field.path, { ...field, from: fields.get(field.path)?.from ?? null });
  }
  return [...fields.values()];
}
