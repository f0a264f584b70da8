import { expect, it } from "vitest";
import { parse } from "yaml";
import * as z from "zod";
import { configJsonSchema } from "../../src/config/json-schema.ts";
import { EVERY_FIELD, HEAD } from "./support.ts";

const schema = configJsonSchema();
const accepts = (text: string) => z.fromJSONSchema(schema as never).safeParse(parse(text)).success;

it("accepts a full file, null sections and sections that idrecon ignores", () => {
  expect(accepts(EVERY_FIELD)).toBe(true);
  expect(accepts(`${HEAD}iam:\nvpc: {cidr: 10.0.0.0/16}\nfutureSection: []\n`)).toBe(true);
});

it.each(["iam: {serviceAccount: []}", "accessConfig: {authenticationMode: api}", "addons: [{version: x}]"])(
  "refuses %s",
  (section) => {
    expect(accepts(HEAD + section)).toBe(false);
  },
);

it("describes every property", () => {
  const descriptions: unknown[] = [];
  JSON.stringify(schema, (key, value) => {
    if (key === "properties")
      descriptions.push(...Object.values<{ description?: string }>(value).map((each) => each.description));
    return value;
  });
  expect(descriptions.length).toBeGreaterThan(100);
  expect(descriptions).not.toContain(undefined);
});
