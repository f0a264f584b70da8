import { isJsonObject, type JsonObject } from "../model/json.ts";
import { textList } from "./canonical.ts";

export interface ConditionTest {
  operator: string;
  key: string;
  values: string[];
}

export function isAllow(statement: JsonObject): boolean {
  return statement.Effect === "Allow";
}

export function isDeny(statement: JsonObject): boolean {
  return statement.Effect === "Deny";
}

/** `"Principal": "*"` is short for `{ "AWS": "*" }`. */
export function principalsOf(
  statement: JsonObject,
  type: string,
  element: "Principal" | "NotPrincipal" = "Principal",
): string[] {
  const principal = statement[element];
  if (principal === "*") return type === "AWS" ? ["*"] : [];
  return isJsonObject(principal) ? textList(principal[type]) : [];
}

export function conditionsOf(statement: JsonObject): ConditionTest[] {
  if (!isJsonObject(statement.Condition)) return [];
  return Object.entries(statement.Condition).flatMap(([operator, tests]) =>
    Object.entries(isJsonObject(tests) ? tests : {}).map(([key, values]) => ({
      operator,
      key,
      values: textList(values),
    })),
  );
}

/** What a statement lists under an element, or under its `Not` form. */
export interface Listed {
  patterns: string[];
  negated: boolean;
}

/** Actions come in lower case, as IAM ignores theirs. A trust statement has no resource, and so fits any. */
export function listed(statement: JsonObject, element: "Action" | "Resource"): Listed {
  const excluded = statement[`Not${element}`];
  const patterns = textList(excluded ?? statement[element] ?? (element === "Resource" ? "*" : []));
  return {
    patterns: element === "Action" ? patterns.map((pattern) => pattern.toLowerCase()) : patterns,
    negated: excluded !== undefined,
  };
}
