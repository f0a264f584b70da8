import { expect, test } from "vitest";
import * as idrecon from "../../src/index.ts";
import { load, optionsFor, refusals } from "../rules/support.ts";
import {
  accessEntry,
  association,
  type Bed,
  type ConfigSpec,
  customerPolicy,
  type Fields,
  grant,
  roleArn,
  startBed,
} from "../support/index.ts";
import { blocksOf } from "./examples.ts";
import { follow } from "./follow.ts";
import { runScript } from "./scripts.ts";

const PAGE = "docs/guides/guardrails.md";
const [RULES = ""] = blocksOf(PAGE, "yaml");
const TEAM = "clusters/teams/search.yaml";

const person = (policy: Fields, arn = roleArn("people")): ConfigSpec => ({
  accessEntries: [accessEntry(arn, { accessPolicies: [policy] })],
});
const pod = (key: string, Action: string, fields: Fields = {}): ConfigSpec => ({
  associations: [
    association(key, {
      permissionPolicy: { Version: "2012-10-17", Statement: [{ Effect: "Allow", Action, Resource: "*" }] },
      permissionsBoundaryARN: customerPolicy("workload-boundary"),
      ...fields,
    }),
  ],
});

async function guideBed(): Promise<Bed> {
  const bed = await startBed();
  bed.scene.addRole("people");
  const document = { Version: "2012-10-17", Statement: [{ Effect: "Allow", Action: "*", Resource: "*" }] };
  bed.scene.addPolicy("workload-boundary", { document });
  return bed;
}

test.each<[string, string, ConfigSpec]>([
  ["", TEAM, { ...person(grant("Edit", "search")), ...pod("search/api", "s3:GetObject") }],
  ["", "clusters/platform/prod.yaml", person(grant("ClusterAdmin"))],
  ["", TEAM, person(grant("View", "search"), "arn:aws:iam::444455556666:role/partner")],
  ["no-admin,own-namespace", TEAM, person(grant("ClusterAdmin"))],
  ["no-admin", TEAM, pod("search/api", "iam:Put*")],
  ["own-namespace", TEAM, person(grant("View", "search*"))],
  ["own-namespace", TEAM, pod("pay/api", "s3:GetObject")],
  ["boundary", TEAM, pod("search/api", "s3:GetObject", { permissionsBoundaryARN: undefined })],
  ["known-accounts", TEAM, person(grant("View", "search"), "arn:aws:iam::999999999999:role/stranger")],
  ["forbidden-actions", TEAM, pod("search/api", "kms:Sched*")],
  ["forbidden-actions", TEAM, pod("search/api", "organizations:LeaveOrganization")],
])("the rules answer %j to change %#", async (names, file, spec) => {
  const report = await idrecon.plan(await load({ [file]: spec }), optionsFor(await guideBed(), RULES));
  expect(report.errors).toEqual([]);
  expect([...new Set(Object.values(refusals(report)))].join()).toBe(names);
});

test("the commands check, apply, and notice an intruder", async () => {
  const bed = await guideBed();
  const nightly = blocksOf(PAGE, "sh").at(-1) ?? "";
  bed.write(person(grant("ClusterAdmin"), roleArn("deployer")), "clusters/platform/prod.yaml");
  bed.write(pod("search/api", "s3:GetObject"), TEAM);
  bed.prod.addEntry(bed.scene.addRole("break-glass"));
  await follow(bed, PAGE);
  expect(bed.prod.association("search/api")).toBeDefined();
  bed.prod.addEntry(roleArn("people"));
  expect(await runScript(bed, nightly)).toBe(2);
});
