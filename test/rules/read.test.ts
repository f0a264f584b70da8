import { expect, test } from "vitest";
import type { GrantView } from "../../src/model/rules.ts";
import { compile } from "../../src/rules/expression.ts";
import { readRules } from "../../src/rules/read.ts";
import { NO_ADMIN, rulesText } from "./support.ts";

const HEAD = "apiVersion: idrecon/v1\nkind: Rules\n";
const read = (text: string) => readRules([{ name: "rules.yaml", bytes: Buffer.from(text) }], "2027-01-31");
const TEN = "[0,1,2,3,4,5,6,7,8,9]";

test.each([
  ["grant.risks.(", "cannot be used"],
  ["grant.riscs.size() > 0", 'Did you mean "risks"?'],
  ["has(grant.boundry)", 'Did you mean "boundary"?'],
  ["grant['riscs'] == []", "riscs"],
  ["grnt.kind == 'aws'", "grnt"],
  ["grant.subject", "true or false"],
  ["'cluster_admin' in grant.risks", 'Did you mean "cluster-admin"?'],
  ["grant.risks.exists(r, r in ['escalaton'])", 'Did you mean "escalation"?'],
  ["grant.kind == 'k8s'", "kubernetes, aws"],
  ["grant.allows('PassRole')", "iam:PassRole"],
  ["grant.allows('craete', 'pods')", 'Did you mean "create"?'],
  ["grant.allows('get', 'secerts')", "Did you mean secrets?"],
  ["grant.allows('create', 'pods/exce')", "no subresource exce"],
  ["grant.subject.matches('(')", "missing closing"],
  [`grant.subject == '${"a".repeat(9000)}'`, "8192 characters"],
  [`${`${TEN}.all(x, `.repeat(6)}true${")".repeat(6)}`, "steps"],
  [`['ab']${".map(x, x + x + x + x)".repeat(12)}.size() > 0`, "steps"],
  [`cel.bind(x, 'ab', ${"cel.bind(x, x + x + x + x, ".repeat(12)}x == ''${")".repeat(13)}`, "steps"],
])("expression %# is refused at its line", (deny, says) => {
  expect(read(rulesText([{ name: "typo", deny }])).errors).toMatchObject([
    { code: "bad-rule", file: "rules.yaml", line: 5, message: expect.stringContaining(says) },
  ]);
});

test.each([
  ["", "missing-field", 1],
  ["kind: ClusterConfig\n", "invalid-value", 1],
  [`${HEAD}rule: []\n`, "unknown-key", 3],
  [`${HEAD}rules:\n- {name: a, deni: "true"}\n`, "unknown-key", 4],
  [`${HEAD}rules:\n- {name: a}\n`, "bad-rule", 4],
  [`${HEAD}rules:\n- {name: a, deny: "true", warn: "true"}\n`, "bad-rule", 4],
  [`${HEAD}rules:\n- name: a\n  deny: ! grant.unknown\n`, "bad-rule", 5],
  [`${HEAD}rules:\n- name: a\n  deny: 'escalation' in grant.risks\n`, "yaml-syntax", 5],
  [`${HEAD}rules:\n- {name: a, deny: "true"}\n- {name: a, deny: "false"}\n`, "duplicate-entry", 5],
  [`${HEAD}waivers:\n- {rule: a, address: "*"}\n`, "missing-field", 4],
  [`${HEAD}waivers:\n- {rule: a, address: "*", reason: b, until: 2027-02-30}\n`, "invalid-value", 4],
])("file %# is refused at its line", (text, code, line) => {
  expect(read(text).errors).toMatchObject([{ code, line }]);
});

test("a waiver holds through its last day, and only for a rule or a finding", () => {
  const waivers = [
    { rule: "no-admin", until: "2027-01-31" },
    { rule: "no-admin", until: "2027-01-30" },
    { rule: "unmanaged" },
    { rule: "lock-out" },
    { rule: "rule" },
  ].map((waiver) => ({ ...waiver, address: "*", reason: "Costs $5 {a} month" }));
  const inert = read(rulesText([NO_ADMIN], waivers)).waivers.map((waiver) => waiver.inert?.code);
  expect(inert).toEqual([undefined, "expired-waiver", undefined, "unused-waiver", "unused-waiver"]);
});

test("a long list is affordable, and patterns are RE2's", () => {
  const accounts = JSON.stringify(Array.from({ length: 200 }, (_, index) => String(1e11 + index)));
  const grant = { subject: "Shop/API", accounts: ["100000000007"] } as GrantView;
  expect(compile(`grant.accounts.all(a, ${accounts}.exists(b, a == b))`)(grant)).toBe(true);
  expect(compile("[grant.subject].all(s, s.matches('(?i)^shop/'))")(grant)).toBe(true);
  expect(compile("grant.subject.matches('^(a+)+$')")({ ...grant, subject: `${"a".repeat(60)}!` })).toBe(
    false,
  );
});
