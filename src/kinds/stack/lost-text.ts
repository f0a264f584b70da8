import { asList, statementKey } from "../../iam/canonical.ts";
import { isJsonObject, type Json, type JsonObject } from "../../model/json.ts";

/*
 * GetTemplate gives `?` for each character that is not ASCII, and in a policy `?` is a wildcard. So a statement
 * with a `?` is believed only if IAM or the file has it too.
 */

/** Stands for a `?` that nothing vouches for. A write that has it is never sent. */
export const LOST = "\ufffd";

/** Free-text keys, where a `?` does no harm. */
const PROSE = ["Description", "ConstraintDescription", "Metadata"];

export interface Originals {
  /** Works out CloudFormation's functions. */
  resolve(value: Json): Json;
  /** The statements that the trust policy may have been, the likeliest first. */
  trust: JsonObject[];
  /** The same for the inline policy of that name. */
  inline(name: string): JsonObject[];
}

export function mayHaveLostText(template: JsonObject): boolean {
  return JSON.stringify(template).includes("?");
}

/** The template with each `?` confirmed, put back to what it was, or turned into `LOST`. */
export function restoreText(template: JsonObject, originals: Originals): JsonObject {
  const visit = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(visit);
    if (!isJsonObject(value)) return markLost(value);
    const entries = Object.entries(value).map(([key, item]) => {
      if (PROSE.includes(key)) return [key, item];
      if (key === "AssumeRolePolicyDocument") return [key, restorePolicy(item, originals.trust, originals)];
      const name = key === "PolicyDocument" && originals.resolve(value.PolicyName ?? null);
      if (typeof name === "string") return [key, restorePolicy(item, originals.inline(name), originals)];
      return [markLost(key), visit(item)];
    });
    return Object.fromEntries(entries);
  };
  return visit(template) as JsonObject;
}

function restorePolicy(document: Json, candidates: JsonObject[], originals: Originals): Json {
  if (!isJsonObject(document) || !document.Statement) return markLost(document);
  if (!mayHaveLostText(document)) return document;
  // Two statements can differ in nothing but what was lost, so each candidate serves once.
  const unused = [...candidates];
  const Statement = asList(document.Statement).map((statement) => {
    if (!isJsonObject(statement) || !mayHaveLostText(statement)) return markLost(statement);
    const resolved = originals.resolve(statement) as JsonObject;
    const at = unused.findIndex((candidate) => couldBe(resolved, candidate));
    const [original] = at < 0 ? [] : unused.splice(at, 1);
    if (!original) return markLost(statement);
    return statementKey(original) === statementKey(resolved) ? statement : original;
  });
  return { ...document, Statement };
}

function couldBe(statement: JsonObject, candidate: JsonObject): boolean {
  if (!/\P{ASCII}/u.test(JSON.stringify(candidate)))
    return statementKey(statement) === statementKey(candidate);
  // How many `?` one character becomes is not documented.
  const blurred = (item: JsonObject): string =>
    statementKey(JSON.parse(JSON.stringify(item).replace(/[?\P{ASCII}]+/gu, "?")));
  return blurred(statement) === blurred(candidate);
}

function markLost(value: Json): Json {
  return JSON.parse(JSON.stringify(value).replaceAll("?", LOST));
}
