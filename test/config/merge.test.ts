import { expect, it } from "vitest";
import { loadConfigs } from "../../src/config/load.ts";
import { addon, association, HEAD, heading, ROLE, source } from "./support.ts";

const APP = association(`roleARN: "${ROLE}"`);

function load(...texts: string[]) {
  return loadConfigs(
    texts.map((text, index) => source(text, `${index}.yaml`)),
    {},
  );
}

it("joins one cluster's documents and keeps other clusters apart", () => {
  const { clusters, errors } = load(`${APP}---\n${heading("stage")}`, APP.replace(": app,", ": other,"), APP);
  expect(errors).toEqual([]);
  expect(clusters.map(({ name, associations }) => [name, associations?.map((each) => each.name)])).toEqual([
    ["shop", ["app", "other"]],
    ["stage", undefined],
  ]);
});

it("takes an add-on's identity from the document that gives one", () => {
  const { clusters } = load(addon("version: latest"), addon(`serviceAccountRoleARN: "${ROLE}"`));
  expect(clusters[0]?.addons).toMatchObject([{ irsaRole: { arn: ROLE } }]);
});

it.each([
  ["an entry", APP, APP.replace("role/app", "role/other")],
  ["a tag", HEAD.replace("}", ", tags: {a: b}}"), HEAD.replace("}", ", tags: {a: c}}")],
  ["a setting", `${HEAD}iam: {withOIDC: true}`, `${HEAD}iam: {withOIDC: false}`],
])("names both places when %s conflicts", (_, first, second) => {
  const { clusters, errors } = load(first, second);
  expect(clusters).toEqual([]);
  expect(errors).toMatchObject([{ code: "conflict", file: "1.yaml" }]);
  expect(errors[0]?.message).toMatch(/0\.yaml:\d+:\d+/);
  expect(errors[0]?.message).toMatch(/1\.yaml:\d+:\d+/);
});

it.each([
  ["a wrong field", `${HEAD}iam: {oops: 1}`],
  ["broken YAML", `${HEAD}iam: [`],
  ["a control character", `${HEAD}# \x01`],
  ["no region", HEAD.replace(", region: eu-west-1", "")],
])("leaves out only the cluster that has a document with %s", (_, broken) => {
  const { clusters, errors } = load(APP, broken, heading("stage"));
  expect(clusters.map(({ name }) => name)).toEqual(["stage"]);
  expect(errors).toMatchObject([{ file: "1.yaml" }]);
});

it("keeps every cluster when a broken file's cannot be told", () => {
  expect(load(APP, "a: [")).toMatchObject({
    clusters: [{ name: "shop" }],
    errors: [{ code: "yaml-syntax" }],
  });
});

it("skips other files in a folder, unless it has nothing else", () => {
  const other = { ...source("iam: {{ .Values", "deploy/values.yaml"), folder: "deploy" };
  expect(loadConfigs([other, { ...source(APP), folder: "deploy" }], {}).errors).toEqual([]);
  expect(loadConfigs([other], {}).errors).toMatchObject([{ code: "no-cluster-config", file: "deploy" }]);
});

it("tells namesakes apart by account only when each document says its own", () => {
  const inAccount = (account: string) => APP.replace("}", `, annotations: {idrecon/account: "${account}"}}`);
  const [first, second] = [inAccount("111122223333"), inAccount("444455556666")];
  expect(load(first, second, first).clusters.map(({ expectAccount }) => expectAccount)).toEqual([
    "111122223333",
    "444455556666",
  ]);
  expect(load(first, second, APP)).toMatchObject({ clusters: [], errors: [{ code: "conflict" }] });
});
