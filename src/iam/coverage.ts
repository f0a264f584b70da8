/* Compares statements as wholes, never by listing actions. What cannot be shown to be covered is not. */
import type { JsonObject } from "../model/json.ts";
import { textList } from "./canonical.ts";
import { parseOperator } from "./conditions.ts";
import { patternCovers, patternsMayOverlap } from "./patterns.ts";
import { type ConditionTest, conditionsOf, type Listed, listed } from "./statement.ts";

const ELEMENTS = ["Action", "Resource"] as const;

function coversAll(outer: string[], inner: string[]): boolean {
  return inner.every((item) => outer.some((pattern) => patternCovers(pattern, item)));
}

function anyOverlap(left: string[], right: string[]): boolean {
  return left.some((one) => right.some((other) => patternsMayOverlap(one, other)));
}

function listCovers(outer: Listed, inner: Listed): boolean {
  if (!outer.negated) return coversAll(outer.patterns, inner.negated ? ["*"] : inner.patterns);
  return inner.negated
    ? coversAll(inner.patterns, outer.patterns)
    : !anyOverlap(outer.patterns, inner.patterns);
}

function implies(test: ConditionTest, other: ConditionTest): boolean {
  if (test.operator !== other.operator || test.key.toLowerCase() !== other.key.toLowerCase()) return false;
  const [fewer, more] = parseOperator(test.operator).negated ? [other, test] : [test, other];
  return fewer.values.every((value) => more.values.includes(value));
}

/** Whether `outer` applies to every request that `inner` applies to, whatever their effects and principals. */
export function statementCovers(outer: JsonObject, inner: JsonObject): boolean {
  if (outer.Effect === undefined) return false;
  if (outer.Version !== inner.Version && JSON.stringify(outer).includes("${")) return false;
  return (
    ELEMENTS.every((element) => listCovers(listed(outer, element), wholeIfUnknown(inner, element))) &&
    conditionsOf(outer).every((test) => conditionsOf(inner).some((other) => implies(other, test)))
  );
}

/** A statement that is itself a CloudFormation function may turn out to be about anything. */
function wholeIfUnknown(statement: JsonObject, element: "Action" | "Resource"): Listed {
  return statement.Effect === undefined ? { patterns: ["*"], negated: false } : listed(statement, element);
}

/** False only if no request can concern both statements. */
export function statementsMayOverlap(left: JsonObject, right: JsonObject): boolean {
  return ELEMENTS.every((element) => {
    const [one, other] = [wholeIfUnknown(left, element), wholeIfUnknown(right, element)];
    if (one.negated) return other.negated || !coversAll(one.patterns, other.patterns);
    return other.negated
      ? !coversAll(other.patterns, one.patterns)
      : anyOverlap(one.patterns, other.patterns);
  });
}

/** A statement as one for each of its actions on each of its resources. */
export function partsOf(statement: JsonObject): JsonObject[] {
  const split = (whole: JsonObject, element: string): JsonObject[] =>
    element in whole ? textList(whole[element]).map((value) => ({ ...whole, [element]: value })) : [whole];
  return split(statement, "Action").flatMap((part) => split(part, "Resource"));
}

/** The statement, cut down to the actions and resources that these parts of it name. */
export function narrowedTo(statement: JsonObject, parts: JsonObject[]): JsonObject {
  const narrowed = { ...statement };
  for (const element of ELEMENTS.filter((name) => name in statement)) {
    narrowed[element] = textList(parts.flatMap((part) => textList(part[element])));
  }
  return narrowed;
}
