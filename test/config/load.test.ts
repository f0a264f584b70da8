import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import {
  ACCOUNT,
  accessEntry,
  addon,
  association,
  codesOf,
  configOf,
  errorsOf,
  EVERY_FIELD,
  HEAD,
  meaning,
  POLICY,
  ROLE,
  serviceAccount,
  statement,
  VIEW,
} from "./support.ts";

describe("a file with every field", () => {
  const config = configOf(EVERY_FIELD);
  const iam = `arn:aws:iam::${ACCOUNT}`;

  it("gives the cluster's settings, with no findings", () => {
    expect(config).toMatchObject({
      name: "shop",
      region: "eu-west-1",
      tags: { team: "platform" },
      expectAccount: ACCOUNT,
      assumeRoleArn: `${iam}:role/deploy`,
      withOidc: true,
      authenticationMode: "API_AND_CONFIG_MAP",
      managedNodeGroups: ["general"],
      fargateProfiles: ["batch"],
      findings: [],
    });
  });

  it("gives each workload its role", () => {
    expect(config.serviceAccounts).toMatchObject([
      {
        at: { file: "cluster.yaml", line: 19, column: 7 },
        namespace: "store",
        name: "catalogue",
        labels: { tier: "web" },
        role: { make: { roleName: "shop-catalogue", boundary: `${iam}:policy/boundary` } },
      },
      { name: "dns", roleOnly: true, role: { make: { wellKnown: ["externalDNS"], policyArns: [] } } },
      { namespace: "default", role: { arn: `${iam}:role/legacy` } },
      { subjectPattern: "runner-*" },
    ]);
    expect(config.associations).toMatchObject([
      {
        name: "orders",
        createServiceAccount: true,
        disableSessionTags: true,
        sessionPolicy: expect.stringContaining("sqs:"),
      },
    ]);
    expect(config.addons?.[2]?.irsaRole).toMatchObject({ make: { wellKnown: ["ebsCSIController"] } });
  });

  it("gives access entries and mappings", () => {
    expect(config.accessEntries).toMatchObject([
      {
        groups: ["developers"],
        username: "dev:{{SessionName}}",
        policies: [{ namespaces: ["store", "dev-*"] }],
      },
      { type: "EC2_LINUX", groups: undefined, policies: undefined },
    ]);
    expect(config.mappings).toMatchObject([
      { type: "principal", groups: ["system:masters"] },
      { type: "account", account: "044455556666" },
      { type: "emr-containers", namespace: "spark" },
    ]);
  });

  it.each<[string, string | Uint8Array]>([
    ["CRLF", EVERY_FIELD.replaceAll("\n", "\r\n")],
    ["CR", EVERY_FIELD.replaceAll("\n", "\r")],
    ["a byte-order mark", `\uFEFF${EVERY_FIELD}`],
    ["UTF-16LE", Buffer.from(`\uFEFF${EVERY_FIELD}`, "utf-16le")],
    ["UTF-16BE with no mark", Buffer.from(EVERY_FIELD, "utf-16le").swap16()],
    ["JSON with tabs", JSON.stringify(parse(EVERY_FIELD), null, "\t")],
    ["YAML 1.1 booleans", EVERY_FIELD.replaceAll(": true", ": yes").replaceAll(": false", ": Off")],
    ["unquoted ids, dates and numbers", EVERY_FIELD.replace(/"([\d.-]+)"/g, "$1")],
    ["keys in another case", EVERY_FIELD.replaceAll("ARN", "Arn").replace("withOIDC", "withOidc")],
    ["spaces around an ARN", EVERY_FIELD.replace(`"${iam}:policy/ci"`, `" ${iam}:policy/ci "`)],
    ["an overridden merge key", EVERY_FIELD.replace("{name: dns,", "{<<: &base {name: other}, name: dns,")],
    ["an unindented list in brackets", EVERY_FIELD.replace("[developers]", "[\ndevelopers,\n]")],
    ["an unindented quoted line", EVERY_FIELD.replace("echo ", "echo\n")],
    ["a comment against a quote", EVERY_FIELD.replace('"1.33"', '"1.33"# soon')],
    [
      "other documents",
      `---\nkind: Namespace\napiVersion: v1\n---\n${EVERY_FIELD}---\nkind: Job\nspec: {{ x }}: [\n`,
    ],
    ["odd ignored sections", `${EVERY_FIELD}vpc: {a: 1, a: !odd 2, b: "\${X}"}\n`],
  ])("means the same with %s", (_, content) => {
    expect(meaning(configOf(content))).toEqual(meaning(config));
  });
});

describe("values", () => {
  it("keeps an empty list apart from a null or missing one", () => {
    const config = configOf(`${HEAD}iam:\n  serviceAccounts: []\n  podIdentityAssociations:\n`);
    expect([config.serviceAccounts, config.associations, config.mappings]).toEqual([
      [],
      undefined,
      undefined,
    ]);
    const [entry] = configOf(accessEntry("kubernetesGroups: [], accessPolicies: null")).accessEntries!;
    expect([entry?.groups, entry?.policies]).toEqual([[], undefined]);
    expect(configOf(addon("podIdentityAssociations: []")).addons?.[0]?.associations).toEqual([]);
  });

  it("keeps the empty strings that clear an association's fields", () => {
    const [entry] = configOf(association(`roleARN: "${ROLE}", targetRoleARN: "", policy: ""`)).associations!;
    expect(entry).toMatchObject({ targetRoleArn: "", sessionPolicy: "" });
  });

  it("makes a role with no policy from an empty attachPolicy", () => {
    const [entry] = configOf(serviceAccount("attachPolicy: {}")).serviceAccounts!;
    expect(entry?.role).toEqual({ make: { policyArns: [], wellKnown: [] } });
  });

  it("keeps account ids in a policy as text, and other scalars as their type", () => {
    const text = statement(
      'Resource: "*", Condition: {Null: {ids: [012345670123, 111122223333], age: 30, tls: yes}}',
    );
    const Condition = { Null: { ids: ["012345670123", "111122223333"], age: 30, tls: true } };
    expect(configOf(text).serviceAccounts?.[0]?.role).toMatchObject({
      make: { policy: { Statement: [{ Condition }] } },
    });
  });

  it("joins the scopes of one access policy, the cluster's winning", () => {
    const scoped = (scope: string) => `{policyARN: "${VIEW}", accessScope: {${scope}}}`;
    const joinedWith = (scope: string) =>
      configOf(
        accessEntry(`accessPolicies: [${scoped("type: namespace, namespaces: [a]")}, ${scoped(scope)}]`),
      ).accessEntries?.[0]?.policies;
    expect(joinedWith("type: namespace, namespaces: [b, a]")).toEqual([
      { policyArn: VIEW, namespaces: ["a", "b"] },
    ]);
    expect(joinedWith("type: cluster")).toEqual([{ policyArn: VIEW }]);
  });

  it("takes __proto__ as a tag like any other", () => {
    const [entry] = configOf(association(`roleARN: "${ROLE}", tags: {__proto__: x}`)).associations!;
    expect(Object.entries(entry!.tags)).toEqual([["__proto__", "x"]]);
  });
});

describe("accepted oddities", () => {
  it.each([
    ["key-case", association(`roleArn: "${ROLE}"`)],
    ["ignored-field", serviceAccount(`attachRoleARN: "${ROLE}", attachPolicyARNs: ["${POLICY}"]`)],
    ["ignored-field", addon("futureField: 1")],
    ["misplaced-key", `${HEAD}nodeGroups: [{name: a, serviceAccounts: []}]`],
    ["placeholder", `${HEAD}managedNodeGroups: [{name: "\${TEAM}-nodes"}]`],
    ["short-form-function", statement('Resource: !Sub "arn:${AWS::Partition}:s3:::a"')],
    ["doubtful-value", statement("Resource: my-bucket")],
    ["no-access-granted", accessEntry("type: STANDARD")],
    ["oidc-not-enabled", serviceAccount("attachPolicy: {}").replace("withOIDC: true,", "")],
  ])("reports %s with its position", (code, text) => {
    expect(configOf(text).findings).toEqual([
      {
        code,
        severity: "warning",
        message: expect.stringMatching(/^cluster\.yaml:4:\d+: /),
        file: "cluster.yaml",
        line: 4,
        column: expect.any(Number),
      },
    ]);
  });
});

describe("files that cannot be read", () => {
  const aliases = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]\n`);
  const chain = Array.from({ length: 70 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}]\n`);

  it.each<[string, string, string | Uint8Array]>([
    ["nothing", "no-cluster-config", ""],
    [
      "another tool's ClusterConfig",
      "no-cluster-config",
      "apiVersion: k0s.k0sproject.io/v1\nkind: ClusterConfig\n",
    ],
    ["binary data", "not-text", Uint8Array.from([1, 2, 3, 200])],
    ["Latin-1", "not-text", Buffer.from(`${HEAD}# Zoë\n`, "latin1")],
    ["a tab as indentation", "yaml-syntax", `${HEAD}iam:\n\twithOIDC: true\n`],
    ["an alias with no anchor", "yaml-syntax", statement("Resource: *all")],
    ["a long run of stray tokens", "yaml-syntax", HEAD + "]".repeat(100_000)],
    ["17 MiB", "too-large", new Uint8Array(17 * 1024 * 1024)],
    ["too many values", "too-large", `${HEAD}vpc: [${"1,".repeat(1_000_001)}]`],
    ["too many documents", "too-large", HEAD + "---\n".repeat(20_001)],
    [
      "too many entries",
      "too-many-entries",
      `${HEAD}iamIdentityMappings:\n${"- account: 1\n".repeat(20_001)}`,
    ],
    ["deep nesting", "too-deep", `${HEAD}vpc: ${"[".repeat(100_000)}`],
    ["deep nesting through aliases", "too-deep", `${HEAD}a0: &a0 x\n${chain.join("")}`],
    ["an alias bomb", "alias-expansion", `${HEAD}a0: &a0 x\n${aliases.join("")}`],
    ["an alias inside its anchor", "alias-expansion", `${HEAD}vpc: &a [*a]`],
  ])("refuses %s as %s", (_, code, content) => {
    expect(codesOf(content)).toEqual([code]);
  });

  it.each([
    ["no-break", HEAD.replace("kind: ", "kind:\u00a0")],
    ["tab", `${HEAD}iam:\n\twithOIDC: true\n`],
    ["// or /* comment", `// ours\n${JSON.stringify(parse(HEAD), null, 2)}`],
    ["code fence", `\`\`\`yaml\n${HEAD}\`\`\`\n`],
    ["merge conflict", `${HEAD}<<<<<<< HEAD\niam: {}\n=======\n>>>>>>> main\n`],
  ])("names the slip: %s", (words, text) => {
    expect(errorsOf(text)[0]).toMatchObject({ code: "yaml-syntax", message: expect.stringContaining(words) });
  });

  it("does not skip a section that a stray --- cut off", () => {
    expect(errorsOf(`${HEAD}---\niam: {withOIDC: true}\n`)[0]).toMatchObject({
      code: "missing-field",
      line: 5,
    });
  });

  it("lists the first thousand warnings of a kind, and those of other kinds", () => {
    const keys = Array.from({ length: 1200 }, (_, index) => `unknown${index}: 1\n`).join("");
    const { findings } = configOf(`${HEAD}${keys}IAM: {}\n`);
    const ignored = findings.filter(({ code }) => code === "ignored-field");
    expect([ignored.length, findings.length]).toEqual([1000, 1001]);
    expect(ignored.at(-1)?.message).toContain("not listed");
  });

  it("lists the first thousand errors and counts the rest", () => {
    const errors = errorsOf(`${HEAD}iamIdentityMappings:\n${"- account: 1\n".repeat(1200)}`);
    expect(errors).toHaveLength(1001);
    expect(errors.at(-1)).toMatchObject({
      code: "too-many-errors",
      message: expect.stringContaining("200 more"),
    });
  });
});
