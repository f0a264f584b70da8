import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { parse } from "yaml";
import * as z from "zod";
import { configJsonSchema } from "../../src/config/json-schema.ts";
import { loadConfigs } from "../../src/config/load.ts";
import { ownEdits } from "../../src/config/shared/edits.ts";
import { inputOf } from "../../src/engine/input.ts";
import { renderClusters } from "../../src/engine/render.ts";
import { configOf, EVERY_FIELD, errorsOf, HEAD, meaning, source } from "../config/support.ts";
import { accessEntry, clusterConfig, irsa, roleArn } from "../support/config.ts";
import { sharedIdentity, stream } from "./support.ts";

const FLEET = readFileSync("fixtures/fleet/fleet.yaml", "utf8");
const inGroup = (group: string) => ({
  accessEntries: [accessEntry(roleArn("people"), { kubernetesGroups: [group] })],
});
const inputFor = (text: string, cluster?: string[]) =>
  inputOf({ sources: [source(text)], errors: [] }, { cluster }, {});
const rendered = (text: string) => renderClusters(inputFor(text)).clusters.map(({ config }) => config);
const thirty = Array.from({ length: 30 }, (_, at) => clusterConfig({ name: `c${at}` }));

it("fills in a selected cluster's variables, and keeps the sections that only eksctl reads", () => {
  const [live = "", other = ""] = rendered(FLEET);
  expect(parse(live)).toMatchObject({
    metadata: { name: "prod-eu", version: "1.30" },
    managedNodeGroups: [{ name: "workers", desiredCapacity: 3, spot: true }],
    accessConfig: {
      accessEntries: [
        { principalARN: "arn:aws:iam::012345670123:role/oncall", kubernetesGroups: ["oncall-eu-west-1"] },
      ],
    },
  });
  expect(live).toContain("arn:aws:s3:::logs-prod-eu/*");
  expect(Object.keys(parse(other))).toEqual(["apiVersion", "kind", "metadata"]);
});

it("renders a file that means what its source means", () => {
  const config = { ...configOf(EVERY_FIELD), namedActions: [] };
  expect(meaning({ ...configOf(rendered(EVERY_FIELD).join("")), namedActions: [] })).toEqual(meaning(config));
});

it.each(["a: b", "- x", "true", "007"])("keeps the tag %j as text", (value) => {
  const text = stream(
    sharedIdentity("base", inGroup("${cluster.tags.team}")),
    clusterConfig({ metadata: { tags: { team: value } } }),
  );
  expect(parse(rendered(text).join("")).accessConfig.accessEntries[0].kubernetesGroups).toEqual([value]);
});

it("lets a cluster's own item and setting settle what two shared documents dispute", () => {
  const shared = [
    sharedIdentity("a", { ...inGroup("a"), mode: "API" }),
    sharedIdentity("b", { ...inGroup("b"), mode: "API_AND_CONFIG_MAP" }),
  ];
  expect(errorsOf(stream(...shared, ...thirty)).map(({ code }) => code)).toEqual(["conflict", "conflict"]);
  const own = {
    accessEntries: [accessEntry(roleArn("path/People"), { kubernetesUsername: "me" })],
    mode: "API",
  };
  expect(parse(rendered(stream(...shared, clusterConfig(own))).join("")).accessConfig).toEqual({
    authenticationMode: "API",
    accessEntries: own.accessEntries,
  });
});

it("reports a fault once, at the shared line, and leaves out only the clusters that it fails for", () => {
  const base = sharedIdentity("base", inGroup("${cluster.tags.team}"));
  const text = stream(base, clusterConfig({ metadata: { tags: { team: "x" } } }), ...thirty);
  const { clusters, errors } = loadConfigs([source(text)]);
  expect(clusters.map(({ name }) => name)).toEqual(["prod"]);
  const line = base.split("\n").findIndex((each) => each.includes("tags.team")) + 1;
  expect(errors).toMatchObject([
    { code: "unset-variable", line, message: expect.stringMatching(/c0, .* and 25 more/) },
  ]);
  expect(renderClusters(inputFor(text)).clusters).toEqual([]);
});

const BASE = sharedIdentity("base", inGroup("a"));

it.each([
  ["a misspelt kind", BASE.replace("SharedIdentity", "SharedIdentiy"), "invalid-value"],
  ["no kind", BASE.replace(/kind.*\n/, ""), "missing-field"],
  ["broken YAML", `${BASE}iam: "\n`, "yaml-syntax"],
  ["no selector", BASE.replace(/clusters:\n.*\n.*\n/, ""), "missing-field"],
  ["a selector that lost its names", BASE.replace('    - "*"\n', ""), "missing-field"],
  [
    "an unknown variable",
    sharedIdentity("base", inGroup("${cluster.nmae}"), { names: ["none"] }),
    "placeholder",
  ],
  ["a name that is taken", stream(BASE, BASE), "conflict"],
])("does not pass over a shared file in a folder with %s", (_what, text, code) => {
  const sources = [source(text, "base.yaml"), source(HEAD)].map((file) => ({ ...file, folder: "." }));
  expect(loadConfigs(sources).errors).toMatchObject([{ code, file: "base.yaml" }]);
});

it("warns once of a selector that matches nothing", () => {
  const { configs } = inputFor(
    stream(sharedIdentity("base", inGroup("${cluster.name}"), { tags: { env: "x" } }), ...thirty),
    ["c2*"],
  );
  expect(configs.flatMap(({ findings }) => findings.map(({ code }) => code))).toEqual(["selects-nothing"]);
});

it("picks clusters by several globs, and refuses one that matches none", () => {
  expect(inputFor(stream(...thirty), ["c?9", "c3"]).configs.map(({ name }) => name)).toEqual([
    "c3",
    "c19",
    "c29",
  ]);
  expect(() => inputFor(stream(...thirty), ["c3", "d*"])).toThrow("--cluster d* matches no cluster");
});

it("keeps a migration's edits away from shared items", () => {
  const config = configOf(
    stream(sharedIdentity("base", { serviceAccounts: [irsa("a/shared")] }), clusterConfig()),
  );
  const edits = ["shared", "own"].map((name) => ({
    type: "use-pod-identity" as const,
    namespace: "a",
    name,
    roleArn: roleArn(name),
  }));
  expect(ownEdits(config, edits)).toEqual({ own: [edits[1]], outdated: [config.serviceAccounts?.[0]?.at] });
});

it("is covered by the schema", () => {
  const accepts = (text: string) =>
    z.fromJSONSchema(configJsonSchema() as never).safeParse(parse(text)).success;
  expect([BASE, BASE.replace("clusters:", "cluster:"), BASE.replace("names:", "name:")].map(accepts)).toEqual(
    [true, false, false],
  );
});
