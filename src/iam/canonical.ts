import { setField } from "../model/fields.ts";
import { isJsonObject, type Json, type JsonObject, sortedSet, stableJson } from "../model/json.ts";
import { memoize } from "../model/memoize.ts";
import type { Field } from "../model/plan.ts";

const POLICY_VERSION = "2012-10-17";

export function policyOf(statements: JsonObject[]): JsonObject {
  return { Version: POLICY_VERSION, Statement: statements };
}

/** A document's statements as written. */
export function statementsOf(document: Json | undefined): JsonObject[] {
  if (!isJsonObject(document)) return [];
  return asList(document.Statement).filter(isJsonObject);
}

export function asList(value: Json | undefined): Json[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

export function textList(value: Json | undefined): string[] {
  return sortedSet(asList(value).map((item) => (typeof item === "object" ? stableJson(item) : String(item))));
}

/** One spelling for a statement: no Sid, and every value a sorted list of text. */
export function canonicalStatement(statement: JsonObject): JsonObject {
  const canonical: JsonObject = {};
  for (const [key, value] of Object.entries(statement)) {
    if (key === "Sid") continue;
    if (key === "Principal" || key === "NotPrincipal") {
      canonical[key] = canonicalPrincipal(value);
    } else if (key === "Condition" && isJsonObject(value)) {
      if (Object.keys(value).length > 0)
        canonical[key] = mapValues(value, (tests) => mapValues(tests, textList));
    } else {
      canonical[key] = /^(Not)?(Action|Resource)$/.test(key) ? textList(value) : value;
    }
  }
  return canonical;
}

function canonicalPrincipal(principal: Json): Json {
  if (principal === "*") return { AWS: ["*"] };
  const shorten = (name: string): string => /^arn:[^:]+:iam::(\d{12}):root$/.exec(name)?.[1] ?? name;
  return mapValues(principal, (names) => sortedSet(textList(names).map(shorten)));
}

function mapValues(map: Json, change: (value: Json) => Json): Json {
  if (!isJsonObject(map)) return map;
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value)]));
}

/** Equal for statements that mean the same. IAM ignores the case of actions and of condition keys. */
export function statementKey(statement: JsonObject): string {
  // Thousands of roles have the same few statements, and each is compared many times.
  return keyOfSpelling(JSON.stringify(statement));
}

const keyOfSpelling = memoize((spelling) => workOutKey(JSON.parse(spelling)), 2000);

function workOutKey(statement: JsonObject): string {
  const canonical = canonicalStatement(statement);
  for (const key of ["Action", "NotAction"]) {
    if (key in canonical)
      canonical[key] = sortedSet(textList(canonical[key]).map((name) => name.toLowerCase()));
  }
  if (canonical.Condition) canonical.Condition = mapValues(canonical.Condition, lowerCaseKeys);
  return stableJson(canonical);
}

function lowerCaseKeys(tests: Json): Json {
  if (!isJsonObject(tests)) return tests;
  // Two spellings of one key are two tests, and both must hold.
  return sortedSet(Object.entries(tests).map(([key, values]) => stableJson([key.toLowerCase(), values])));
}

/** A document's statements for comparing. `${...}` is a variable only in the current policy language. */
export function meaningOf(document: Json | undefined): JsonObject[] {
  const variablesAreText = isJsonObject(document) && document.Version !== POLICY_VERSION;
  return statementsOf(document).map((statement) => {
    const affected = variablesAreText && JSON.stringify(statement).includes("${");
    return affected ? { ...statement, Version: "2008-10-17" } : statement;
  });
}

export function sameStatements(left: JsonObject[], right: JsonObject[]): boolean {
  return missingStatements(left, right).length === 0 && missingStatements(right, left).length === 0;
}

export function samePolicy(left: Json | undefined, right: Json | undefined): boolean {
  return sameStatements(meaningOf(left), meaningOf(right));
}

/** The statements of `wanted` that `present` does not have in any spelling. */
export function missingStatements(wanted: JsonObject[], present: JsonObject[]): JsonObject[] {
  const keys = new Set(present.map(statementKey));
  return wanted.filter((statement) => !keys.has(statementKey(statement)));
}

/** A statement that is on both sides is spelled the same on both, so that only real changes show. */
export function statementsField(
  path: string,
  from: JsonObject[] | undefined,
  to: JsonObject[] | undefined,
): Field[] {
  const spellings = new Map<string, JsonObject>();
  const spell = (statement: JsonObject): JsonObject => {
    const key = statementKey(statement);
    const spelling = spellings.get(key) ?? canonicalStatement(statement);
    spellings.set(key, spelling);
    return spelling;
  };
  const after = to?.map(spell);
  return setField(path, from?.map(spell), after);
}

export function parsePolicy(text: string | undefined): JsonObject | undefined {
  try {
    const document: unknown = JSON.parse(text ?? "");
    return isJsonObject(document) ? document : undefined;
  } catch {
    return undefined;
  }
}
