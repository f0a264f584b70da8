import { isDeny } from "../iam/statement.ts";
import { kindOf } from "../model/address.ts";
import { difference, elements, isRef, isSetField, isUnreadable, objectsIn } from "../model/field-values.ts";
import { isJsonObject, type Json, stableJson } from "../model/json.ts";
import type { Action, Change, Field } from "../model/plan.ts";

/** Something that a change would do and that the reviewed one did not show. */
export type Departure =
  | { type: "action"; action: Action; paths: string[]; reviewed?: Change }
  | { type: "add" | "remove" | "omit" | "keep"; path: string; element: Json }
  | { type: "change"; path: string; from: Json; to: Json; shown?: Field }
  | { type: "unset"; path: string };

/** The reviewed actions of which each fresh action can be the whole, or what is left. */
const COVERED_BY: Record<Exclude<Action, "none">, Action[]> = {
  create: ["create", "replace"],
  update: ["update", "create", "replace", "delete"],
  replace: ["replace"],
  delete: ["delete"],
};

/** Fields that allow more when they are unset. */
const LIMITS = new Set(["permissionsBoundary", "policy"]);

/** Equality, except that a reviewed `{ ref }` also stands for the ARN that has since come from there. */
function standsFor(reviewed: Json | undefined, fresh: Json | undefined, source?: string): boolean {
  if (isRef(reviewed) && typeof fresh === "string") return reviewed.ref === source;
  if (Array.isArray(reviewed) && Array.isArray(fresh)) {
    return (
      reviewed.length === fresh.length && reviewed.every((item, at) => standsFor(item, fresh[at], source))
    );
  }
  if (isJsonObject(reviewed) && isJsonObject(fresh)) {
    const keys = [...Object.keys(reviewed), ...Object.keys(fresh)];
    return keys.every((key) => standsFor(reviewed[key], fresh[key], source));
  }
  return reviewed === fresh;
}

function isUnset(value: Json): boolean {
  return value === null || value === false;
}

/** A replacement also lists what it makes again as it was. */
function differs({ from, to }: Field): boolean {
  return stableJson(from) !== stableJson(to);
}

function makesAnew({ action }: Change): boolean {
  return action === "create" || action === "replace";
}

function uncoveredElements(reviewed: Change, shown: Field, fresh: Change, field: Field): Departure[] {
  const mayAdd = makesAnew(reviewed) ? elements(shown.to) : difference(shown.to, shown.from);
  const adds = makesAnew(fresh) ? elements(field.to) : difference(field.to, field.from);
  const added = difference(adds, mayAdd).filter(
    (element) => !mayAdd.some((allowed) => standsFor(allowed, element, field.source)),
  );
  const removed = difference(difference(field.from, field.to), difference(shown.from, shown.to));
  return [
    ...added.map((element): Departure => ({ type: "add", path: field.path, element })),
    ...removed.map((element): Departure => ({ type: "remove", path: field.path, element })),
  ];
}

function coversScalar(reviewed: Change, shown: Field, field: Field): boolean {
  const route = [shown.from, ...(shown.via ?? []), shown.to];
  const startsEmpty = isUnset(field.from) && (makesAnew(reviewed) || isUnset(shown.from));
  let position = startsEmpty ? 0 : route.findIndex((value) => standsFor(value, field.from));
  for (const step of [...(field.via ?? []), field.to]) {
    if (position < 0) return false;
    const reached = position;
    position = route.findIndex((value, at) => at > reached && standsFor(value, step, field.source));
  }
  return position >= 0;
}

function uncoveredInField(reviewed: Change, fresh: Change, field: Field): Departure[] {
  const { path, from, to } = field;
  const listed = reviewed.fields.find((candidate) => candidate.path === path);
  // A stack's renamed role, and any in a plan of the first release, lists only what differs.
  if (!listed && !differs(field) && kindOf(fresh.address) === "role") return [];
  const shown = listed ?? { path, from: null, to: null };
  if (isSetField(field)) return uncoveredElements(reviewed, shown, fresh, field);
  if ((isUnset(from) && isUnset(to)) || coversScalar(reviewed, shown, field)) return [];
  return [{ type: "change", path, from, to, shown: listed }];
}

/** Doing less than was reviewed can grant more: the same role, but without its boundary or its Deny. */
function droppedLimits(reviewed: Change, fresh: Change): Departure[] {
  return reviewed.fields.flatMap(({ path, from, to }): Departure[] => {
    const field = fresh.fields.find((candidate) => candidate.path === path);
    // An update lists only what differs, so a limit that it does not list may be in place already.
    if (!field && !makesAnew(fresh)) return [];
    const after = field?.to ?? null;
    if (LIMITS.has(path) && to !== null && after === null) return [{ type: "unset", path }];
    const promised = makesAnew(reviewed) ? elements(to) : difference(to, from);
    return difference(objectsIn(promised).filter(isDeny), after).map((element) => ({
      type: "omit",
      path,
      element,
    }));
  });
}

/** What the reviewed update took out of a set, and the whole fresh one would leave in it. A single step may. */
export function keptElements(reviewed: Change | undefined, fresh: Change): Departure[] {
  if (reviewed?.action !== "update" || fresh.action !== "update") return [];
  return fresh.fields.filter(isSetField).flatMap(({ path, to }) => {
    const shown = reviewed.fields.find((candidate) => candidate.path === path);
    const removed = difference(shown?.from, shown?.to);
    const kept = difference(removed, difference(removed, to));
    return kept.map((element): Departure => ({ type: "keep", path, element }));
  });
}

function coversAction(reviewed: Change, fresh: Change, allowed: Action[]): boolean {
  if (isUnreadable(reviewed) || !allowed.includes(reviewed.action)) return false;
  if (reviewed.action !== "delete" || fresh.action === "delete") return true;
  // Taking a limit off an object that stays is a grant, not a part of deleting it.
  return !fresh.fields.some(({ path, from, to }) =>
    LIMITS.has(path) ? from !== null : objectsIn(difference(from, to)).some(isDeny),
  );
}

/**
 * What the fresh change would do that the reviewed one did not show. Empty when it is covered, as is
 * whatever a partial failure leaves of the reviewed change.
 */
export function uncovered(reviewed: Change | undefined, fresh: Change): Departure[] {
  if (fresh.action === "none" || isUnreadable(fresh)) return [];
  if (!reviewed || !coversAction(reviewed, fresh, COVERED_BY[fresh.action])) {
    const paths = fresh.fields.filter(differs).map(({ path }) => path);
    return [{ type: "action", action: fresh.action, paths, reviewed }];
  }
  return [
    ...fresh.fields.flatMap((field) => uncoveredInField(reviewed, fresh, field)),
    ...droppedLimits(reviewed, fresh),
  ];
}
