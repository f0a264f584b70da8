import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { editSources } from "../../src/config/edit-targets.ts";
import { editConfig } from "./edit-config.ts";
import type { ConfigEdit } from "../../src/model/config-edit.ts";
import { Failure } from "../../src/model/failure.ts";
import {
  ACCOUNT,
  addon,
  association,
  configOf,
  EVERY_FIELD,
  HEAD,
  heading,
  meaning,
  POLICY,
  ROLE,
  serviceAccount,
  SHOP,
  source,
  VIEW,
} from "./support.ts";

const move = (name: string, namespace = "default"): ConfigEdit => ({
  type: "use-pod-identity",
  namespace,
  name,
  roleArn: ROLE,
});
const moveAddon = (name: string): ConfigEdit => ({
  type: "addon-pod-identity",
  addon: name,
  namespace: "kube-system",
  name: "sa",
  roleArn: ROLE,
});
const TO_API: ConfigEdit = { type: "set-authentication-mode", mode: "API" };
const EVERY_EDIT: ConfigEdit[] = [
  move("catalogue", "store"),
  move("legacy"),
  move("runner", "ci"),
  move("new"),
  moveAddon("vpc-cni"),
  moveAddon("aws-ebs-csi-driver"),
  moveAddon("unlisted"),
  { type: "list-addon", addon: "coredns" },
  TO_API,
  {
    type: "add-access-entry",
    entry: { principalArn: ROLE, groups: ["no"], policies: [{ policyArn: VIEW, namespaces: ["a"] }] },
  },
  { type: "remove-mapping", principalOrAccount: `arn:aws:iam::${ACCOUNT}:role/path/Admins` },
  { type: "remove-mapping", principalOrAccount: "044455556666" },
];

function edited(text: string, ...edits: ConfigEdit[]): string {
  return Buffer.from(editConfig(source(text), SHOP, edits)).toString();
}

describe("moving a service account", () => {
  it("takes its comments along and leaves the rest byte for byte", () => {
    const before = `${HEAD}iam:
  serviceAccounts: # IRSA
  # The app.
  - metadata:
      name: app   # see the chart
    # Reviewed.
    attachPolicyARNs: ['${POLICY}']
    roleOnly: true
vpc:   {cidr: 10.0.0.0/16}  # keep`;
    expect(edited(before, move("app"))).toBe(`${HEAD}iam:
  serviceAccounts: [] # IRSA
  podIdentityAssociations:
  # The app.
  - namespace: default
    serviceAccountName: app   # see the chart
    # Reviewed.
    permissionPolicyARNs: ['${POLICY}']
vpc:   {cidr: 10.0.0.0/16}  # keep`);
  });

  it("leaves behind the fields that attachRoleARN overrode", () => {
    const after = edited(
      serviceAccount(`attachRoleARN: "${ROLE}", attachPolicyARNs: ["${POLICY}"]`),
      move("app"),
    );
    expect(configOf(after).associations).toMatchObject([{ role: { arn: ROLE }, createServiceAccount: true }]);
  });

  const sharing = `${HEAD}iam:
  serviceAccounts:
    - metadata: {name: a}
      attachPolicyARNs: &shared ["${POLICY}"]
    - metadata: {name: b}
      attachPolicyARNs: *shared
`;

  it("refuses to take an anchor away from another entry", () => {
    expect(() => edited(sharing, move("a"))).toThrow(Failure);
  });

  it("moves entries that share an anchor together", () => {
    const role = { make: { policyArns: [POLICY] } };
    expect(configOf(edited(sharing, move("b"), move("a"))).associations).toMatchObject([{ role }, { role }]);
  });
});

describe("every edit at once", () => {
  const after = edited(EVERY_FIELD, ...EVERY_EDIT);

  it("says what is now true", () => {
    const [before, now] = [configOf(EVERY_FIELD), configOf(after)];
    expect(now.serviceAccounts?.map(({ name }) => name)).toEqual(["dns", "runner"]);
    expect(now.associations).toMatchObject([
      { name: "orders" },
      {
        name: "catalogue",
        role: before.serviceAccounts?.[0]?.role,
        tags: { cost: "1.10" },
        createServiceAccount: true,
      },
      { name: "legacy", role: before.serviceAccounts?.[2]?.role },
      { name: "runner", role: { arn: ROLE } },
      { name: "new", role: { arn: ROLE }, createServiceAccount: false },
    ]);
    expect(now.addons).toMatchObject([
      { name: "eks-pod-identity-agent" },
      { version: "latest", irsaRole: undefined, associations: [{ role: before.addons?.[1]?.irsaRole }] },
      { irsaRole: undefined, associations: [{ role: { arn: ROLE } }] },
      { name: "coredns" },
    ]);
    expect(now.authenticationMode).toBe("API");
    expect(now.accessEntries?.at(-1)).toMatchObject({ groups: ["no"], policies: [{ namespaces: ["a"] }] });
    expect(now.mappings).toMatchObject([{ type: "emr-containers" }]);
  });

  it("keeps every comment, and changes nothing the second time", () => {
    for (const comment of EVERY_FIELD.match(/# .*/g)!) expect(after).toContain(comment);
    expect(edited(after, ...EVERY_EDIT)).toBe(after);
  });

  it.each<[string, (text: string) => Uint8Array]>([
    ["CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
    ["CR", (text) => Buffer.from(text.replaceAll("\n", "\r"))],
    ["a byte-order mark", (text) => Buffer.from(`\uFEFF${text}`)],
    ["UTF-16", (text) => Buffer.from(`\uFEFF${text}`, "utf-16le").swap16()],
    ["other documents", (text) => Buffer.from(`${heading("stage")}iam:   {}\n---\n${text}---\nkind:  Job\n`)],
  ])("keeps %s", (_, save) => {
    expect(editConfig(source(save(EVERY_FIELD)), SHOP, EVERY_EDIT)).toEqual(save(after));
  });

  it.each(["", "  ", "\t"])("keeps JSON as JSON with the indentation %j", (indent) => {
    const text = edited(JSON.stringify(parse(EVERY_FIELD), null, indent), ...EVERY_EDIT);
    expect(meaning(configOf(JSON.stringify(JSON.parse(text))))).toEqual(meaning(configOf(after)));
    if (indent) expect(text).toBe(JSON.stringify(JSON.parse(text), null, indent));
  });

  it.each([
    { collectionStyle: "flow" },
    { indent: 4 },
    { indentSeq: false },
    { sortMapEntries: true },
  ] as const)("means the same in the style %j", (style) => {
    const text = edited(stringify(parse(EVERY_FIELD), style), ...EVERY_EDIT);
    expect(meaning(configOf(text))).toEqual(meaning(configOf(after)));
  });
});

it.each(["", "accessConfig:\n", "accessConfig: {}\n", "accessConfig: null\n"])(
  "adds a section after %j",
  (section) => {
    expect(edited(HEAD + section, TO_API)).toBe(`${HEAD}accessConfig:\n  authenticationMode: API\n`);
  },
);

it("leaves an add-on that has the association already", () => {
  const text = addon(
    `podIdentityAssociations: [{namespace: kube-system, serviceAccountName: sa, roleARN: "${ROLE}"}]`,
  );
  expect(edited(text, moveAddon("vpc-cni"))).toBe(text);
});

it("keeps variables as they are written", () => {
  const text = `${heading("${NAME}")}iam:\n  serviceAccounts:\n    - {metadata: {name: $APP}, attachRoleARN: $ROLE}\n`;
  const options = { env: { NAME: "shop", APP: "app", ROLE } };
  const after = Buffer.from(editConfig(source(text), SHOP, [move("app")], options)).toString();
  expect(after).not.toContain(ROLE);
  expect(configOf(after, options).associations).toMatchObject([{ name: "app", role: { arn: ROLE } }]);
});

it.each([
  ["is for another cluster", heading("stage")],
  ["has a broken piece after a stray ---", `${HEAD}---\niam: [\n`],
  ["has an error", `${HEAD}iam: {oops: 1}\n`],
  [
    "shares the section through an anchor",
    `${HEAD}accessConfig: &a {authenticationMode: CONFIG_MAP}\nx-copy: *a\n`,
  ],
])("refuses a file that %s", (_, text) => {
  expect(() => edited(text, TO_API)).toThrow(Failure);
});

it("sends each edit to the file that holds its entry, and returns only those that changed", () => {
  const sources = [
    source(HEAD, "base.yaml"),
    source(association(`roleARN: "${ROLE}"`), "pods.yaml"),
    source(serviceAccount(`attachRoleARN: "${ROLE}"`, "name: old"), "irsa.yaml"),
  ];
  const changed = editSources(sources, SHOP, [move("old"), move("new")]);
  expect(
    changed.map(({ name, bytes }) => [name, configOf(bytes).associations?.map((each) => each.name)]),
  ).toEqual([
    ["pods.yaml", ["app", "new"]],
    ["irsa.yaml", ["old"]],
  ]);
});
