import { isJsonObject, type Json, type JsonObject, stableJson } from "./json.ts";
import type { Change, Field, Ref } from "./plan.ts";

export function isRef(value: Json | undefined): value is Ref {
  return isJsonObject(value) && typeof value.ref === "string" && Object.keys(value).length === 1;
}

/** The object's state is unknown: whatever its action says, it is neither changed nor unchanged. */
export function isUnreadable(change: Change): boolean {
  return change.blocked?.code === "unreadable";
}

export function isSetField(field: Field): boolean {
  return Array.isArray(field.from) || Array.isArray(field.to);
}

/** A value as a set: nothing when unset, one element when it is a scalar. */
export function elements(value: Json | undefined): Json[] {
  if (value === null || value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}

export function objectsIn(value: Json | undefined): JsonObject[] {
  return elements(value).filter(isJsonObject);
}

/** The elements of `left` that `right` lacks. */
export function difference(left: Json | undefined, right: Json | undefined): Json[] {
  const others = new Set(elements(right).map(stableJson));
  return elements(left).filter((element) => !others.has(stableJson(element)));
}

/** A value in a few words. Text is quoted only where it could be misread. */
export function valueText(value: Json): string {
  if (value === null) return "(unset)";
  if (isRef(value)) return `(ARN of ${value.ref}, known after apply)`;
  if (typeof value === "string" && /^[^\s,"(][^\s,"]*$/.test(value)) return value;
  return stableJson(value);
}

export function textsIn(value: Json | undefined): string[] {
  return elements(value).map(valueText);
}
