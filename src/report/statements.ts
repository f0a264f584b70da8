import { isRef, textsIn, valueText } from "../model/field-values.ts";
import { isJsonObject, type Json, type JsonObject } from "../model/json.ts";

/** A part of an IAM statement in words, such as `on` and its resources. */
export interface Clause {
  lead: string;
  items: string[];
}

export function isStatement(value: Json): value is JsonObject & { Effect: string } {
  return isJsonObject(value) && typeof value.Effect === "string";
}

function entriesOf(value: Json | undefined): [string, Json][] {
  return isJsonObject(value) ? Object.entries(value) : [];
}

/** Each test of a statement's Condition. */
function conditionsOf(statement: JsonObject): { operator: string; key: string; values: Json }[] {
  return entriesOf(statement.Condition).flatMap(([operator, tests]) =>
    entriesOf(tests).map(([key, values]) => ({ operator, key, values })),
  );
}

function principalTexts(principal: Json): string[] {
  if (!isJsonObject(principal) || isRef(principal)) return textsIn(principal);
  return entriesOf(principal).flatMap(([type, names]) => textsIn(names).map((name) => `${type} ${name}`));
}

/** Everything that a statement says. A key with no wording of its own is shown under its name. */
export function clausesOf(statement: JsonObject): Clause[] {
  const { Effect, Action, NotAction, Resource, NotResource, Principal, NotPrincipal, ...rest } = statement;
  const { Condition: _condition, ...others } = rest;
  const effect = valueText(Effect ?? null);
  const clauses: Clause[] = [
    NotAction === undefined
      ? { lead: effect, items: textsIn(Action) }
      : { lead: `${effect} every action except`, items: textsIn(NotAction) },
  ];
  if (Resource !== undefined) clauses.push({ lead: "on", items: textsIn(Resource) });
  if (NotResource !== undefined) clauses.push({ lead: "on everything except", items: textsIn(NotResource) });
  if (Principal !== undefined) clauses.push({ lead: "for", items: principalTexts(Principal) });
  if (NotPrincipal !== undefined)
    clauses.push({ lead: "for all except", items: principalTexts(NotPrincipal) });
  for (const { operator, key, values } of conditionsOf(statement)) {
    clauses.push({ lead: `when ${key} ${operator}`, items: textsIn(values) });
  }
  for (const [key, value] of Object.entries(others)) clauses.push({ lead: key, items: textsIn(value) });
  return clauses;
}

export function clauseText({ lead, items }: Clause): string {
  return `${lead} ${items.join(", ")}`.trim();
}
