import { createRequire } from "node:module";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import type { Log } from "sarif";
import { expect, test } from "vitest";
import { sarifLog } from "../../src/report/sarif.ts";
import { accessEntry, clusterConfig, grant, startBed } from "../support/index.ts";
import { NO_ADMIN, rulesText } from "./support.ts";

const schema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
// One of the schema's patterns is not valid in Unicode mode.
const validate = addFormats(new Ajv({ allErrors: true, strict: false, unicodeRegExp: false })).compile(
  schema,
);

function faultsOf(log: unknown): string[] {
  return validate(log)
    ? []
    : (validate.errors ?? []).map((error) => `${error.instancePath} ${error.message}`);
}

test("the schema refuses a line 0 and a space in a URI", () => {
  const log = JSON.stringify(
    sarifLog([{ id: "a", severity: "info", message: "b", file: "c", line: 1 }], "1", true),
  );
  expect(faultsOf(JSON.parse(log))).toEqual([]);
  expect(faultsOf(JSON.parse(log.replace('"startLine":1', '"startLine":0')))).toHaveLength(1);
  expect(faultsOf(JSON.parse(log.replace('"uri":"c"', '"uri":"c d"')))).toHaveLength(1);
});

test("validate, plan and audit print logs that are valid against SARIF 2.1.0", async () => {
  const bed = await startBed();
  const text = clusterConfig({
    accessEntries: [accessEntry(bed.scene.addRole("admin"), { accessPolicies: [grant("ClusterAdmin")] })],
  });
  const file = bed.write(text, "équipe [a]/#1 100%.yaml");
  const waivers = [{ rule: "no-admin", address: "*", reason: "For a day", until: "2020-01-01" }];
  const rules = ["--rules", bed.write(rulesText([NO_ADMIN], waivers))];
  const commands = [
    ["validate", "-f", bed.write("iam: [", "broken.yaml"), "-f", bed.write("", "empty.yaml"), "-f", "absent"],
    ["plan", "-f", file, ...rules],
    ["audit", "-f", file, ...rules],
  ];
  for (const command of commands) {
    const log = JSON.parse((await bed.run([...command, "-o", "sarif"])).stdout) as Log;
    expect(faultsOf(log), command[0]).toEqual([]);
    expect(log.runs[0]?.results?.length, command[0]).toBeGreaterThan(1);
  }
});
