import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { editAwsAuth } from "../../src/kinds/aws-auth/edit.ts";
import { type AwsAuthEdit, type ConfigMap, effectiveRow } from "../../src/kinds/aws-auth/live.ts";
import { parseAwsAuth } from "../../src/kinds/aws-auth/parse.ts";
import { roleArn } from "../support/config.ts";

const SETTINGS = { numRuns: Number(process.env.FUZZ_RUNS ?? 250), seed: Number(process.env.FUZZ_SEED ?? 1) };

const configMap = (data: Record<string, string>): ConfigMap => ({ metadata: { name: "aws-auth" }, data });

/** As the authenticator reads it: YAML 1.1, in which `no` and `010` are not text. */
function readAsEks(text: string | undefined): Record<string, unknown>[] {
  return parse(text ?? "", { version: "1.1", uniqueKeys: false, logLevel: "error" }) ?? [];
}

const name = fc.constantFrom("a", "b", "c", "d");

const ROW_FORMS: ((arn: string) => string)[] = [
  (arn) => `- rolearn: ${arn}\n  username: plain\n  groups:\n  - dev\n`,
  (arn) => `- groups: [dev, "on"]\n  rolearn: "${arn}"\n  username: '{{SessionName}}' # why\n`,
  (arn) => `# a note\n- {rolearn: "${arn}", username: flow}\n`,
  (arn) => `- rolearn: ${arn}\n  username:\n  groups:\n`,
  (arn) => `- rolearn: ${arn}\n  username: ~\n  groups: null\n  extra: {kept: true, count: 3}\n`,
  (arn) => `- rolearn: ${arn}\n  username: ""\n  groups: []\n  note: "true"\n`,
  (arn) => `-   RoleARN: ${arn}\n    Groups:\n        - dev\n\n`,
  (arn) => `- rolearn: >-\n    ${arn}\n  username: !!str 123\n`,
  (arn) =>
    `- &base\n  rolearn: ${arn}\n  groups: &shared [dev, "007"]\n- rolearn: ${arn}-twin\n  groups: *shared\n- <<: *base\n  rolearn: ${arn}-merged\n`,
  (arn) => `- rolearn: ${arn.replace("role/", "role/org/")}\n  groups: [system:masters]\n`,
  () => "-\n",
];

const rolesText = fc
  .tuple(
    fc.constantFrom("", "---\n", "# head\n", "\n"),
    fc.array(fc.tuple(fc.constantFrom(...ROW_FORMS), name), { maxLength: 5 }),
    fc.boolean(),
  )
  .map(([head, rows, crlf]) =>
    (head + rows.map(([form, role]) => form(roleArn(role))).join("")).replaceAll("\n", crlf ? "\r\n" : "\n"),
  );

const hostileText = fc.oneof(
  fc.constantFrom(
    "no",
    "010",
    "1e3",
    "12:30",
    "null",
    "~",
    "{{SessionName}}",
    "a: b",
    "a #b",
    "*x",
    "<<",
    "2024-01-01",
    "é\u2028",
    "a\u0085b",
  ),
  fc.string({ unit: "binary", minLength: 1 }),
);

const edit = fc
  .tuple(name, fc.option(fc.tuple(hostileText, fc.array(hostileText, { minLength: 1, maxLength: 2 }))))
  .map(([role, put]): AwsAuthEdit => {
    const arn = roleArn(role);
    return put
      ? { type: "put-row", key: arn, row: { arn, username: put[0], groups: put[1] } }
      : { type: "remove", key: arn };
  });

test("an edit changes its own principal's rows, and every other keeps its meaning and order", () => {
  const property = fc.property(rolesText, edit, (mapRoles, change) => {
    const live = parseAwsAuth(configMap({ mapRoles, other: "kept" }));
    expect(live.faults).toEqual([]);
    const edited = editAwsAuth(live, [change]);
    const isOther = (row: Record<string, unknown> | null): boolean =>
      String(row?.rolearn ?? row?.RoleARN).replace("/org/", "/") !== change.key;
    expect(readAsEks(edited.data?.mapRoles).filter(isOther)).toEqual(readAsEks(mapRoles).filter(isOther));
    expect(edited.data?.other).toBe("kept");
    expect(edited.data?.mapRoles ?? "").not.toMatch(/[\u007f-\u009f\u2028]/);

    const wanted = change.type === "put-row" ? change.row : undefined;
    expect(effectiveRow(parseAwsAuth(edited), change.key)).toEqual(wanted);
    const stored = readAsEks(edited.data?.mapRoles).findLast(
      (row) => (row?.rolearn ?? row?.RoleARN) === change.key,
    );
    expect([stored?.username, stored?.groups ?? stored?.Groups]).toEqual([wanted?.username, wanted?.groups]);
  });
  fc.assert(property, SETTINGS);
});

test("damaged text either gives a fault, or can be edited without losing a row", () => {
  const damage = fc.tuple(
    fc.nat(),
    fc.nat(3),
    fc.constantFrom("", "\t", ":", "- ", "[", "}", "*", "&a ", "!", "|", '"', "#", "\n", "---\n", "? ", "\0"),
  );
  const property = fc.property(rolesText, fc.array(damage, { maxLength: 3 }), (text, damages) => {
    let mapRoles = text;
    for (const [position, cut, inserted] of damages) {
      const at = position % (mapRoles.length + 1);
      mapRoles = mapRoles.slice(0, at) + inserted + mapRoles.slice(at + cut);
    }
    const live = parseAwsAuth(configMap({ mapRoles }));
    if (live.faults.length > 0) {
      expect(live.rows.size).toBe(0);
      return;
    }
    const row = { arn: roleArn("new"), username: "new", groups: [] };
    const after = parseAwsAuth(editAwsAuth(live, [{ type: "put-row", key: row.arn, row }]));
    expect([...after.rows]).toEqual([...live.rows, [row.arn, [row]]]);
  });
  fc.assert(property, SETTINGS);
});

test.for(["", "  \n", '""', "''", "[]\n", "null", "# nobody yet\n"])(
  "%j is an empty list that takes an account",
  (mapAccounts) => {
    const edited = editAwsAuth(parseAwsAuth(configMap({ mapAccounts })), [
      { type: "put-account", key: "012345670123" },
    ]);
    expect(readAsEks(edited.data?.mapAccounts)).toEqual(["012345670123"]);
  },
);

test("YAML that cannot be written back as it was is written plainly", () => {
  const live = parseAwsAuth(
    configMap({
      mapRoles: `- rolearn: ${roleArn("a")}\n  groups: [&empty , dev]\n- rolearn: ${roleArn("b")}\n`,
    }),
  );
  const edited = editAwsAuth(live, [{ type: "remove", key: roleArn("b") }]);
  expect(readAsEks(edited.data?.mapRoles)).toEqual([{ rolearn: roleArn("a"), groups: ["dev"] }]);
});

test("a bomb or a circle of aliases is a fault", () => {
  expect(parseAwsAuth(configMap({ mapRoles: "- &a {x: *a}" })).faults).toHaveLength(1);
  const levels = Array.from(
    { length: 12 },
    (_, at) => `- x: &a${at + 1} [${Array(9).fill(`*a${at}`).join(", ")}]\n`,
  );
  expect(parseAwsAuth(configMap({ mapRoles: `- x: &a0 y\n${levels.join("")}` })).faults).toHaveLength(1);
});

test("a record whose row is gone is dropped by the next write, so that it marks nobody else's row", () => {
  const annotations = { "idrecon/owners": JSON.stringify({ [roleArn("a")]: "default" }) };
  const live = parseAwsAuth({ metadata: { name: "aws-auth", annotations } });
  const edited = editAwsAuth(live, [
    { type: "put-row", key: roleArn("a"), row: { arn: roleArn("a"), groups: ["dev"] } },
  ]);
  expect(edited.metadata.annotations).toEqual({});
});
