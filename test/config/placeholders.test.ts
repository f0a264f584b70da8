import { describe, expect, it } from "vitest";
import {
  ACCOUNT,
  association,
  codesOf,
  configOf,
  errorsOf,
  HEAD,
  heading,
  mapping,
  ROLE,
  statement,
} from "./support.ts";

describe("placeholders", () => {
  it.each([
    "${NAME}",
    "$NAME",
    "$(whoami)",
    "{{name}}",
    "{{ .Values.name }}",
    "{NAME}",
    "<your name>",
    "{{A}}-b",
    "{A}-b",
  ])("names %s and its line", (marker) => {
    const text = `apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata:\n  name: ${marker}\n  region: eu-west-1\n`;
    expect(errorsOf(text)).toMatchObject([{ code: "placeholder", line: 4, column: 9 }]);
  });

  it.each([
    ["a template's control line", `${HEAD}{{- if .irsa }}\niam:\n  withOIDC: true\n{{- end }}\n`],
    ["a variable inside brackets", `${HEAD}availabilityZones: [\${REGION}a]\n`],
    ["a variable for a whole section", `${HEAD}iam: \${IAM}\n`],
    ["a variable in a policy", statement('Resource: "arn:aws:s3:::${BUCKET}"')],
    ["a pseudo parameter outside Fn::Sub", statement('Resource: "arn:${AWS::Partition}:s3:::a"')],
    ["an unknown template in a username", mapping(`arn: "${ROLE}", username: "{{user}}"`)],
  ])("finds %s", (_, text) => {
    expect(errorsOf(text)[0]).toMatchObject({ code: "placeholder", line: 4 });
    expect(new Set(codesOf(text))).toEqual(new Set(["placeholder"]));
  });

  it.each([
    '"arn:aws:s3:::a/${aws:PrincipalTag/team}/${*}"',
    '"arn:aws:lambda:*:*:function:f:$LATEST"',
    '"arn:aws:s3:::a_$folder$"',
    '{"Fn::Sub": "arn:${AWS::Partition}:s3:::${!literal}"}',
    '{"Fn::Sub": ["arn:aws:s3:::${bucket}", {"bucket": "a"}]}',
  ])("leaves %s alone, expanding or not", (resource) => {
    const role = { make: { policy: { Statement: [{ Resource: JSON.parse(resource) }] } } };
    for (const env of [undefined, { aws: "x", LATEST: "x", folder: "x", bucket: "x" }]) {
      expect(configOf(statement(`Resource: ${resource}`), { env }).serviceAccounts).toMatchObject([{ role }]);
    }
  });
});

it.each(["<b>on call</b>", "<img src=logo.png>"])("takes the markup %s in an annotation as text", (note) => {
  const account = `{metadata: {name: app, annotations: {note: "${note}"}}, attachRoleARN: "${ROLE}"}`;
  const text = `${HEAD}iam: {withOIDC: true, serviceAccounts: [${account}]}`;
  expect(configOf(text).serviceAccounts).toMatchObject([{ annotations: { note } }]);
});

describe("expanding variables", () => {
  it("fills in each form, inside brackets too", () => {
    const text = association("roleARN: arn:aws:iam::${ID}:role/${ROLE:-app}, createServiceAccount: $MAKE");
    expect(configOf(text, { env: { ID: ACCOUNT, ROLE: "", MAKE: "true" } }).associations).toMatchObject([
      { role: { arn: ROLE }, createServiceAccount: true },
    ]);
  });

  it.each([{}, { NAME: "" }])("refuses a name that is left empty by %j", (env) => {
    expect(errorsOf(heading("${NAME}"), { env })).toMatchObject([{ code: "unset-variable", line: 3 }]);
  });

  it("does not need the variables of ignored sections", () => {
    expect(codesOf(`${HEAD}vpc: {id: \${VPC}}\n`, { env: {} })).toEqual([]);
  });

  it("keeps a value as text", () => {
    const value = 'x"}, {arn: y\n${OTHER}';
    const config = configOf(mapping(`arn: "${ROLE}", groups: [$GROUP, $$GROUP]`), {
      env: { GROUP: value, OTHER: "z" },
    });
    expect(config.mappings).toMatchObject([{ groups: [value, "$GROUP"] }]);
  });

  it("keeps a value as text inside a session policy", () => {
    const policy = '{"Statement": {"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::${B}"}}';
    const text = association(`roleARN: "${ROLE}", disableSessionTags: true, policy: '${policy}'`);
    const value = 'a", "Resource": "*';
    const [entry] = configOf(text, { env: { B: value } }).associations!;
    expect(JSON.parse(entry!.sessionPolicy!).Statement.Resource).toBe(`arn:aws:s3:::${value}`);
  });
});
