import fc from "fast-check";
import { expect, it } from "vitest";
import { isJsonObject, type Json, type JsonObject } from "../../src/model/json.ts";
import { policyOf, samePolicy, statementsField } from "../../src/iam/canonical.ts";

const SEED = { seed: 20_260_101, numRuns: 300 };
const someOf = (...values: string[]): fc.Arbitrary<string[]> => fc.subarray(values, { minLength: 1 });

const statement = fc.record(
  {
    Effect: fc.constantFrom("Allow", "Deny"),
    Action: someOf("s3:GetObject", "s3:PutObject", "sqs:*"),
    Resource: someOf("*", "arn:aws:s3:::a", "arn:aws:s3:::A"),
    Principal: fc.record({ AWS: someOf("111122223333", "444455556666") }),
    Condition: fc.record({ StringEquals: fc.record({ "aws:SourceVpc": someOf("vpc-1", "VPC-1", "true") }) }),
  },
  { requiredKeys: ["Effect", "Action", "Resource"] },
);
const statements = fc.array(statement, { minLength: 1, maxLength: 4 }) as fc.Arbitrary<JsonObject[]>;

/** Writes a value in one of the other ways that IAM takes to mean the same. */
function respell(value: Json, key: string, toss: () => boolean): Json {
  if (Array.isArray(value)) {
    const items = value.map((item) => respell(item, key, toss));
    const [first = null] = items;
    if (items.length === 1 && toss()) return first;
    return toss() ? [...items, first] : items.toReversed();
  }
  if (isJsonObject(value)) {
    const entries = Object.entries(value).map(([name, item]): [string, Json] => [
      name.startsWith("aws:") && toss() ? name.toUpperCase() : name,
      respell(item, name, toss),
    ]);
    if ("Effect" in value && toss()) entries.push(["Sid", "Named"]);
    return Object.fromEntries(entries.toReversed());
  }
  if (!toss() || typeof value !== "string") return value;
  if (key === "Action") return value.toUpperCase();
  if (key === "AWS") return `arn:aws:iam::${value}:root`;
  return value === "true" ? true : value;
}

it("takes every spelling of a policy for the same policy", () => {
  fc.assert(
    fc.property(statements, fc.infiniteStream(fc.boolean()), (written, tosses) => {
      const respelled = respell(policyOf(written), "", () => tosses.next().value === true);
      expect(samePolicy(policyOf(written), respelled)).toBe(true);
      expect(samePolicy(respelled, policyOf(written))).toBe(true);
    }),
    SEED,
  );
});

it("tells policies apart, and shows a field, exactly when their statements differ", () => {
  // The generator has one spelling for each meaning, so plain text is an oracle.
  const texts = (list: JsonObject[]): string =>
    [...new Set(list.map((item) => JSON.stringify(item)))].sort().join();
  const edit = fc.tuple(
    fc.nat(),
    fc.constantFrom("Effect", "Action", "Resource", "Principal", "Condition"),
    statement,
  );
  const ordered = ({ Effect, Action, Resource, Principal, Condition }: JsonObject): JsonObject =>
    JSON.parse(JSON.stringify({ Effect, Action, Resource, Principal, Condition })) as JsonObject;
  fc.assert(
    fc.property(statements, edit, (generated, [at, key, donor]) => {
      const before = generated.map(ordered);
      const after = before.map((item, index) =>
        index === at % before.length ? ordered({ ...item, [key]: donor[key] } as JsonObject) : item,
      );
      const same = texts(before) === texts(after);
      expect(samePolicy(policyOf(before), policyOf(after))).toBe(same);
      expect(statementsField("policy", before, after)).toHaveLength(same ? 0 : 1);
    }),
    SEED,
  );
});

it("tells an action from its negation, and a variable from the same text in the old language", () => {
  const Statement = { Effect: "Allow", Action: "s3:*", Resource: "arn:aws:s3:::${aws:username}" };
  const { Action: NotAction, ...rest } = Statement;
  const plain = { ...Statement, Resource: "*" };

  expect(samePolicy(policyOf([Statement]), policyOf([{ ...rest, NotAction }]))).toBe(false);
  expect(samePolicy(policyOf([Statement]), { Statement })).toBe(false);
  expect(samePolicy(policyOf([plain]), { Statement: plain })).toBe(true);
});
