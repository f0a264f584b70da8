import { statementsOf } from "../../iam/canonical.ts";
import { closest } from "../../model/closest.ts";
import { isJsonObject, type Json, type JsonObject } from "../../model/json.ts";
import { type Fault, quote } from "../problems.ts";

export interface PolicyFault extends Fault {
  /** The object, and the key in it, that is at fault. */
  owner: JsonObject;
  key?: string;
}

const DOCUMENT_KEYS = ["Version", "Id", "Statement"];
const STATEMENT_KEYS = ["Sid", "Effect", "Action", "NotAction", "Resource", "NotResource", "Condition"];
const VERSIONS: Json[] = ["2012-10-17", "2008-10-17"];
const ACTION_FORM = /^(?:\*|[\w*-]+:[\w*?-]+)$/;
const MAX_INLINE_CHARACTERS = 10_240;

/** A CloudFormation function, whose value is not known offline. */
function isFunction(value: Json | undefined): boolean {
  return isJsonObject(value) && Object.keys(value).some((key) => key === "Ref" || key.startsWith("Fn::"));
}

function listOf(value: Json | undefined): Json[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

function invalid(owner: JsonObject, key: string | undefined, message: string): PolicyFault {
  return { code: "invalid-policy", owner, key, message };
}

function doubtful(owner: JsonObject, key: string | undefined, message: string): PolicyFault {
  return { code: "doubtful-value", owner, key, message };
}

function unknownKeys(owner: JsonObject, known: string[], what: string): PolicyFault[] {
  return Object.keys(owner)
    .filter((key) => !known.includes(key))
    .map((key) => {
      const near = closest(key, known);
      const advice = near ? `Did you mean "${near}"?` : `Remove it, or use one of: ${known.join(", ")}.`;
      return invalid(owner, key, `IAM does not take ${quote(key)} in ${what}. ${advice}`);
    });
}

function* elementFaults(
  statement: JsonObject,
  name: string,
  form: RegExp,
  example: string,
): Generator<PolicyFault> {
  const [key, other] = [name, `Not${name}`].filter((each) => listOf(statement[each]).length > 0);
  if (key === undefined) {
    yield invalid(statement, name, `The statement has no ${name}. Add ${name} or Not${name}.`);
    return;
  }
  if (other) yield invalid(statement, other, `The statement has both ${key} and ${other}. Keep one.`);
  for (const value of listOf(statement[key]).filter((each) => !isFunction(each))) {
    if (typeof value !== "string") {
      yield invalid(
        statement,
        key,
        `${key} holds something that is not text. Quote each value, as in "${example}".`,
      );
    } else if (!form.test(value)) {
      yield doubtful(
        statement,
        key,
        `IAM is likely to refuse the ${key} ${quote(value)}. Write it like ${example}.`,
      );
    }
  }
}

/** Each well-formed action of a policy, with the statement and the key that name it. */
export function actionsIn(policy: JsonObject): { action: string; owner: JsonObject; key: string }[] {
  return statementsOf(policy).flatMap((owner) =>
    ["Action", "NotAction"].flatMap((key) =>
      listOf(owner[key]).flatMap((action) =>
        typeof action === "string" && ACTION_FORM.test(action) ? { action, owner, key } : [],
      ),
    ),
  );
}

function* statementFaults(statement: JsonObject): Generator<PolicyFault> {
  const unknown = unknownKeys(statement, STATEMENT_KEYS, "a statement of a permissions policy");
  yield* unknown;
  if (unknown.length > 0) return;

  const { Sid, Effect, Condition } = statement;
  if (Effect !== "Allow" && Effect !== "Deny" && !isFunction(Effect)) {
    yield invalid(
      statement,
      "Effect",
      "The statement's Effect must be Allow or Deny. Write it in just that way.",
    );
  }
  yield* elementFaults(statement, "Action", ACTION_FORM, "s3:GetObject");
  yield* elementFaults(statement, "Resource", /^(?:\*$|arn:|\$\{)/, "arn:aws:s3:::bucket/*");
  if (typeof Sid === "string" && /[^A-Za-z0-9]/.test(Sid)) {
    yield doubtful(
      statement,
      "Sid",
      `IAM is likely to refuse the Sid ${quote(Sid)}. Use letters and digits only.`,
    );
  }
  if (Condition === undefined || isFunction(Condition)) return;
  if (!isJsonObject(Condition) || !Object.values(Condition).every(isJsonObject)) {
    yield invalid(
      statement,
      "Condition",
      "Condition must map operators to keys and values. Check its indentation.",
    );
  }
}

/** What IAM would refuse in a permissions policy. A `doubtful-value` is only a warning. */
export function* policyFaults(policy: JsonObject): Generator<PolicyFault> {
  if (isFunction(policy)) return;
  yield* unknownKeys(policy, DOCUMENT_KEYS, "a policy document");
  const { Version, Statement } = policy;
  if (Version !== undefined && !VERSIONS.includes(Version)) {
    yield invalid(
      policy,
      "Version",
      'Version names the policy language, not a date of yours. Write "2012-10-17".',
    );
  }
  const statements = listOf(Statement);
  if (statements.length === 0) {
    yield invalid(
      policy,
      "Statement",
      "The policy has no statement. Add one under Statement, or remove the policy.",
    );
  }
  for (const statement of statements.filter((each) => !isFunction(each))) {
    if (isJsonObject(statement)) yield* statementFaults(statement);
    else
      yield invalid(
        policy,
        "Statement",
        "A statement is not a mapping. Give each one Effect, Action and Resource.",
      );
  }
  if (JSON.stringify(policy).length > MAX_INLINE_CHARACTERS) {
    yield doubtful(
      policy,
      undefined,
      "The policy is over IAM's 10,240 characters. Move some to a managed policy.",
    );
  }
}
