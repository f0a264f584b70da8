import { allTrue, anyTrue, not, type Truth } from "../model/truth.ts";
import { inAddressRange } from "./ip-range.ts";
import { isUnresolved, matchesValue, type Matching, type RequestContext } from "./patterns.ts";
import type { ConditionTest } from "./statement.ts";

type Comparator = (expected: string, actual: string, variables?: RequestContext) => Truth;

function text(matching: Matching): Comparator {
  return (expected, actual, variables) => matchesValue(expected, actual, matching, variables);
}

const ORDERS: Record<string, (difference: number) => boolean> = {
  Equals: (difference) => difference === 0,
  LessThan: (difference) => difference < 0,
  LessThanEquals: (difference) => difference <= 0,
  GreaterThan: (difference) => difference > 0,
  GreaterThanEquals: (difference) => difference >= 0,
};

function ordered(family: string, read: (value: string) => number): [string, Comparator][] {
  return Object.entries(ORDERS).map(([order, holds]) => [
    family + order,
    (expected, actual) => (isUnresolved(expected) ? undefined : holds(read(actual) - read(expected))),
  ]);
}

/** A date is in ISO 8601, or in seconds since 1970. */
function timeOf(value: string): number {
  return /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value);
}

/** By the operator's name, without `Not`, `IfExists` and the set prefixes. */
const COMPARISONS = new Map<string, Comparator>([
  ["StringEquals", text("exact")],
  ["StringEqualsIgnoreCase", text("ignore-case")],
  ["StringLike", text("glob")],
  ["ArnEquals", text("arn")],
  ["ArnLike", text("arn")],
  ["Bool", text("ignore-case")],
  ["BinaryEquals", text("exact")],
  ["IpAddress", inAddressRange],
  ...ordered("Numeric", Number),
  ...ordered("Date", timeOf),
]);

export interface Operator {
  name: string;
  set?: "ForAnyValue" | "ForAllValues";
  negated: boolean;
  ifExists: boolean;
}

export function parseOperator(operator: string): Operator {
  const set = (["ForAnyValue", "ForAllValues"] as const).find((prefix) => operator.startsWith(`${prefix}:`));
  return {
    name: operator.replace(/^For(?:AnyValue|AllValues):|Not|IfExists$/g, ""),
    set,
    negated: operator.includes("Not"),
    ifExists: operator.endsWith("IfExists"),
  };
}

/** Whether a request passes one test of a Condition. An operator that IAM lacks today is unknown. */
export function passes(test: ConditionTest, context: RequestContext, variables?: RequestContext): Truth {
  const { name, set, negated, ifExists } = parseOperator(test.operator);
  const actual = context(test.key.toLowerCase());
  if (!actual) return undefined;
  if (name === "Null") {
    return anyTrue(test.values.map((value) => matchesValue(value, `${actual.length === 0}`, "ignore-case")));
  }
  const compare = COMPARISONS.get(name);
  if (!compare) return undefined;
  if (actual.length === 0) return ifExists || (set ? set === "ForAllValues" : negated);

  const matches = actual.map((value) =>
    anyTrue(test.values.map((expected) => compare(expected, value, variables))),
  );
  if (!set) return negated ? not(anyTrue(matches)) : anyTrue(matches);
  const outcomes = negated ? matches.map(not) : matches;
  return set === "ForAllValues" ? allTrue(outcomes) : anyTrue(outcomes);
}
