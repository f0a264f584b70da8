import { expect, it } from "vitest";
import { parseSavedPlan, planJsonSchema } from "../../src/report/saved-plan.ts";
import { mixedPlan, mixedResult } from "./samples.ts";

const saved = JSON.stringify(mixedPlan());

it.each([mixedPlan(), mixedResult()])("reads back what was printed (%#)", (report) => {
  expect(parseSavedPlan(JSON.stringify(report), "plan.json")).toEqual(report);
});

it("takes unknown keys", () => {
  const extended = saved.replaceAll('"reason":', '"later":1,"reason":');
  expect(parseSavedPlan(extended, "plan.json")).toEqual(mixedPlan());
});

it.each([
  ["it is empty", "\n"],
  ["it is not JSON", "Plan: 1 to create"],
  ["it is not JSON", saved.slice(0, 200)],
  ["the document", "[]"],
  ["formatVersion", "{}"],
  ["Upgrade idrecon", '{"formatVersion":2}'],
  ["clusters[0].changes[0].action", saved.replace('"action":"update"', '"action":"move"')],
  ["clusters[0].changes[3].fields[0].from", saved.replace('"from":"CONFIG_MAP",', "")],
  ["nested more than", saved.replace('"CONFIG_MAP"', "[".repeat(20_000) + "]".repeat(20_000))],
])("refuses a file and says: %s", (cause, text) => {
  const parse = (): unknown => parseSavedPlan(text, "plan.json");
  expect(parse).toThrow(cause);
  expect(parse).toThrow(
    expect.objectContaining({ code: "bad-plan-file", message: expect.stringMatching(/^plan\.json /) }),
  );
});

// `npx vitest run test/report/saved-plan.test.ts -u` writes the file anew.
it("publishes the schema that it reads by", async () => {
  await expect(`${JSON.stringify(planJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    "../../docs/plan.schema.json",
  );
});
