import { describe, expect, it } from "vitest";
import { meaningOf } from "../../src/iam/canonical.ts";
import { evaluate, type Policy, type Request } from "../../src/iam/evaluate.ts";
import type { Json, JsonObject } from "../../src/model/json.ts";

const OBJECT = "arn:aws:s3:::ledger/shop/a.csv";
/** A key that is not listed here cannot be known. */
const KEYS: Record<string, string[]> = {
  team: ["shop"],
  tags: ["a", "b"],
  absent: [],
  count: ["10"],
  time: ["2026-01-01T00:00:00Z"],
  secure: ["true"],
  ip: ["10.1.2.3"],
  arn: ["arn:aws:eks:us-west-2:111122223333:cluster/prod"],
};
const READ: Request = { action: "s3:GetObject", resource: OBJECT, context: (key) => KEYS[key] };

const allow = (fields: JsonObject = {}): JsonObject => ({
  Effect: "Allow",
  Action: "*",
  Resource: "*",
  ...fields,
});
const deny = (fields: JsonObject = {}): JsonObject => allow({ ...fields, Effect: "Deny" });
const policy = (type: Policy["type"], ...statements: JsonObject[]): Policy => ({ type, statements });
const decide = (...statements: JsonObject[]): string =>
  evaluate([policy("identity", ...statements)], READ).decision;
const UNKNOWABLE = { Condition: { StringEquals: { vpc: "vpc-1" } } };

it.each<[string, string, Json, string]>([
  ["StringEquals", "TEAM", ["other", "shop"], "allow"],
  ["StringEquals", "team", "Shop", "deny"],
  ["StringEquals", "team", "sh*", "deny"],
  ["StringEqualsIgnoreCase", "team", "Shop", "allow"],
  ["StringNotEqualsIgnoreCase", "team", "Shop", "deny"],
  ["StringNotEquals", "team", ["other", "shop"], "deny"],
  ["StringLike", "team", "s?o*", "allow"],
  ["StringNotLike", "team", "x*", "allow"],
  ["ArnLike", "arn", "arn:aws:eks:*:*:cluster/*", "allow"],
  ["ArnEquals", "arn", "arn:aws:eks:*:444455556666:cluster/*", "deny"],
  ["ArnNotLike", "arn", "arn:aws:eks:*:*:cluster/dev", "allow"],
  ["NumericLessThan", "count", 9, "deny"],
  ["NumericGreaterThanEquals", "count", "10", "allow"],
  ["NumericNotEquals", "count", "10.0", "deny"],
  ["DateLessThan", "time", "2027-01-01T00:00:00Z", "allow"],
  ["DateGreaterThan", "time", "1900000000", "deny"],
  ["Bool", "secure", true, "allow"],
  ["Bool", "secure", "false", "deny"],
  ["IpAddress", "ip", "10.0.0.0/8", "allow"],
  ["NotIpAddress", "ip", "10.1.2.0/24", "deny"],
  ["Null", "team", "false", "allow"],
  ["Null", "absent", "true", "allow"],
  ["Null", "absent", "false", "deny"],
  ["StringEquals", "absent", "x", "deny"],
  ["StringNotEquals", "absent", "x", "allow"],
  ["StringEqualsIfExists", "absent", "x", "allow"],
  ["StringEqualsIfExists", "team", "x", "deny"],
  ["ForAllValues:StringEquals", "absent", "x", "allow"],
  ["ForAllValues:StringEquals", "tags", "a", "deny"],
  ["ForAllValues:StringEquals", "tags", ["a", "b", "c"], "allow"],
  ["ForAllValues:StringNotEquals", "tags", "a", "deny"],
  ["ForAnyValue:StringEquals", "tags", "a", "allow"],
  ["ForAnyValue:StringNotEquals", "tags", "a", "allow"],
  ["ForAnyValue:StringNotEquals", "absent", "a", "deny"],
  ["StringEquals", "team", "${team}", "allow"],
  ["StringEquals", "vpc", "vpc-1", "unknown"],
  ["StringNotEqualsIfExists", "vpc", "vpc-1", "unknown"],
  ["Null", "vpc", "true", "unknown"],
  ["StringRhymesWith", "team", "top", "unknown"],
  ["StringEquals", "team", { Ref: "Team" }, "unknown"],
])("%s on %s with %j: %s", (operator, key, values, expected) => {
  expect(decide(allow({ Condition: { [operator]: { [key]: values } } }))).toBe(expected);
});

it.each<[JsonObject, string]>([
  [{ Action: "S3:get*", Resource: "*" }, "allow"],
  [{ Action: "s3:Put*", Resource: "*" }, "deny"],
  [{ NotAction: "iam:*", Resource: "*" }, "allow"],
  [{ NotAction: "s3:*", Resource: "*" }, "deny"],
  [{ Action: "*", Resource: "arn:aws:s3:::Ledger/*" }, "deny"],
  [{ Action: "*", NotResource: "arn:aws:s3:::ledger/*" }, "deny"],
  [{ Action: "*", NotResource: "arn:aws:s3:::other/*" }, "allow"],
  [{ Action: "*", Resource: "arn:aws:s3:::ledger/${team}/*" }, "allow"],
  [{ Action: "*", Resource: "arn:aws:s3:::ledger/${absent}*" }, "deny"],
  [{ Action: "*", Resource: "arn:aws:s3:::ledger/${absent, 'shop'}/*" }, "allow"],
  [{ Action: "*", Resource: "arn:aws:s3:::ledger/${*}" }, "deny"],
  [{ Action: "*", Resource: "arn:aws:s3:::ledger/${vpc}/*" }, "unknown"],
  [{ Action: "*", Resource: "arn:aws:s3:::other/${vpc}/*" }, "deny"],
  [{ Action: "*", Resource: { "Fn::Sub": "${Bucket}" } }, "unknown"],
])("an Allow of %j: %s", (fields, expected) => {
  expect(decide({ Effect: "Allow", ...fields })).toBe(expected);
});

it("takes a variable for text in the policy language of 2008", () => {
  const Statement = [allow({ Resource: "arn:aws:s3:::ledger/${team}/*" })];
  expect(decide(...meaningOf({ Version: "2008-10-17", Statement }))).toBe("deny");
});

describe("policies together", () => {
  const unread: Policy = { type: "identity", statements: [], unreadable: "refused" };
  const all = policy("identity", allow());
  const queues = allow({ Action: "sqs:*" });

  it.each<[string, Policy[], string]>([
    ["no policy", [], "deny"],
    ["a Deny in another policy", [all, policy("identity", deny())], "deny"],
    ["a Deny that may apply", [all, policy("identity", deny(UNKNOWABLE))], "unknown"],
    ["a Deny that may apply, and no Allow", [policy("identity", deny(UNKNOWABLE))], "deny"],
    ["a sure Allow beside a doubtful one", [policy("identity", allow(UNKNOWABLE)), all], "allow"],
    ["a boundary alone", [policy("boundary", allow())], "deny"],
    ["a narrower boundary", [all, policy("boundary", queues)], "deny"],
    ["a narrower session policy", [all, policy("boundary", allow()), policy("session", queues)], "deny"],
    ["an unreadable policy, which may deny", [all, unread], "unknown"],
    ["an unreadable policy under a narrow boundary", [unread, policy("boundary", queues)], "deny"],
  ])("%s", (_name, policies, expected) => {
    expect(evaluate(policies, READ).decision).toBe(expected);
  });

  it("names the statement that decides, and the tests that stay open", () => {
    expect(evaluate([all, policy("session", allow(), deny())], READ)).toMatchObject({
      policy: { type: "session" },
      statement: deny(),
    });
    const Condition = { StringEquals: { team: "shop", vpc: "vpc-1" } };
    expect(evaluate([policy("identity", allow({ Condition }))], READ).unjudged).toEqual([
      { operator: "StringEquals", key: "vpc", values: ["vpc-1"] },
    ]);
  });

  it("is not sure of an action on anything when policy and boundary name different resources", () => {
    const on = (type: Policy["type"], path: string): Policy =>
      policy(type, allow({ Resource: `arn:aws:s3:::${path}` }));
    const anywhere = (...policies: Policy[]): string =>
      evaluate(policies, { ...READ, resource: undefined }).decision;
    expect(anywhere(on("identity", "a/*"), on("boundary", "a/b/*"))).toBe("allow");
    expect(anywhere(on("identity", "a/*"), on("boundary", "b/*"))).toBe("unknown");
  });
});
