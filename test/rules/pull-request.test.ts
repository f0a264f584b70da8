import type { Log } from "sarif";
import { expect, test } from "vitest";
import { githubAnnotations } from "../../src/report/annotations.ts";
import type { Remark } from "../../src/report/remarks.ts";
import { sarifLog } from "../../src/report/sarif.ts";
import { accessEntry, clusterConfig, grant, startBed } from "../support/index.ts";
import { NO_ADMIN, rulesText } from "./support.ts";

const resultsOf = (stdout: string) => (JSON.parse(stdout) as Log).runs[0]?.results ?? [];

test("refusals and risks are on the item's line, and keep their fingerprints when it moves", async () => {
  const bed = await startBed();
  const text = clusterConfig({
    accessEntries: [accessEntry(bed.scene.addRole("admin"), { accessPolicies: [grant("ClusterAdmin")] })],
  });
  const flags = ["--rules", bed.write(rulesText([NO_ADMIN])), "-o", "sarif", "--annotate", "github"];
  const first = await bed.plan(bed.write(text, "my teams/a.yaml"), ...flags);
  const moved = await bed.plan(bed.write(`\n\n${text}`, "my teams/a.yaml"), ...flags);
  const at = (startLine: number) => [
    { physicalLocation: { artifactLocation: { uri: "my%20teams/a.yaml" }, region: { startLine } } },
  ];
  expect(resultsOf(first.stdout).slice(0, 2)).toMatchObject([
    { ruleId: "no-admin", level: "error", locations: at(8) },
    { ruleId: "cluster-admin", level: "warning", locations: at(8) },
  ]);
  expect(resultsOf(moved.stdout)[0]).toMatchObject({ locations: at(10) });
  const prints = [first, moved].map(({ stdout }) =>
    resultsOf(stdout).map((result) => result.partialFingerprints),
  );
  expect(prints[1]).toEqual(prints[0]);
  expect(first.stderr.match(/^::.*?::/gm)).toEqual([
    "::error file=my teams/a.yaml,line=8,col=7,title=no-admin::",
    "::warning file=my teams/a.yaml,line=8,col=7,title=cluster-admin::",
  ]);
});

test.each(["validate", "plan", "audit"])("%s reports a broken rule as SARIF", async (command) => {
  const bed = await startBed();
  const rules = bed.write(rulesText([{ name: "typo", deny: "grant.riscs == []" }]), "rules.yaml");
  const run = await bed.command(command, {}, "--rules", rules, "-o", "sarif", "--annotate", "github");
  expect([run.code, run.calls]).toEqual([1, []]);
  expect(resultsOf(run.stdout)).toMatchObject([{ ruleId: "bad-rule", level: "error" }]);
  expect(run.stderr.match(/^::error file=rules.yaml,line=5,/gm)).toHaveLength(1);
});

test("a user's text stays text", () => {
  const remark: Remark = {
    id: "a",
    severity: "error",
    file: "a,b:c.yaml",
    line: 1,
    message: "100%0A\n::stop-commands::x {0} [a](b)",
  };
  expect(githubAnnotations([remark])).toBe(
    "::error file=a%2Cb%3Ac.yaml,line=1,title=a::100%250A%0A::stop-commands::x {0} [a](b)\n",
  );
  expect(sarifLog([remark], "1", true).runs[0]?.results?.[0]?.message.text).toContain(
    String.raw`{{0}} \[a\](b)`,
  );
});

test("rules can be validated with no config", async () => {
  const bed = await startBed();
  const waivers = [{ rule: "no-admin", address: "*", reason: "For a day", until: "2020-01-01" }];
  const run = await bed.run(["validate", "--rules", bed.write(rulesText([NO_ADMIN], waivers))]);
  expect([run.code, run.stdout, run.stderr]).toEqual([
    0,
    "Valid.\n",
    expect.stringContaining("expired-waiver"),
  ]);
});
