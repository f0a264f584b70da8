import { beforeEach, describe, expect, it } from "vitest";
import { addIrsa, addPodIdentity, auditOf, linksOf } from "../inspect/support.ts";
import { association, type Bed, blocks, type Document, podTrust, startBed } from "../support/index.ts";
import { annotation, migrate, REMOVE } from "../workloads/support.ts";

const KEY = "shop/web";
const IN_ORGANISATION = { StringEquals: { "aws:SourceOrgId": "o-1" } };
const HOP = ["sts:AssumeRole", "sts:TagSession"];

let bed: Bed;
beforeEach(async () => {
  bed = await startBed();
});

it("shows a condition that cannot be judged as unknown, in explain and in audit", async () => {
  addPodIdentity(bed, KEY, [{ ...podTrust(), Condition: IN_ORGANISATION }]);
  expect((await linksOf(bed, KEY)).filter(({ name }) => name === "Trust")).toMatchObject([
    { status: "unknown", code: "unjudged-condition", message: expect.stringContaining("aws:SourceOrgId") },
  ]);
  expect((await auditOf(bed)).workloads.map(({ works }) => works)).toEqual([undefined]);
});

describe("a plan that sets a target role", () => {
  it.each<[string, Document | undefined, string[]]>([
    ["admits the first role", {}, []],
    ["lacks sts:TagSession", { Action: "sts:AssumeRole" }, ["target-refuses-role"]],
    [
      "wants another external id",
      { Condition: { StringEquals: { "sts:ExternalId": "x" } } },
      ["target-refuses-role"],
    ],
    [
      "asks for an organisation",
      { Condition: { StringEquals: { "aws:PrincipalOrgID": "o-1" } } },
      ["unjudged-condition"],
    ],
    ["does not exist", undefined, ["missing-role"]],
  ])("which %s", async (_name, fields, expected) => {
    const roleARN = bed.scene.addRole("first", { trust: [podTrust()] });
    const statement = { Effect: "Allow", Principal: { AWS: roleARN }, Action: HOP, ...fields };
    if (fields) bed.scene.addRole("target", { trust: [statement] });
    const targetRoleARN = bed.scene.arn("role/target");
    const run = await bed.plan({ associations: [association(KEY, { roleARN, targetRoleARN })] });
    expect(run.code).toBe(0);
    const findings = run.findings.filter(({ address }) => address === `pod-identity/${KEY}`);
    expect(findings.map(({ code }) => code)).toEqual(expected);
  });
});

describe("the move to pod identity", () => {
  it.each<[string, (irsa: Document) => Document[]]>([
    [
      "it would drop a condition",
      (irsa) => [{ ...irsa, Condition: { StringEquals: { "aws:SourceVpc": "vpc-1" } } }],
    ],
    ["a Deny refuses it", (irsa) => [irsa, { ...podTrust(), Effect: "Deny" }]],
  ])("is not made where %s", async (_name, trust) => {
    addIrsa(bed, KEY, trust(bed.prod.irsaTrust(KEY)));
    expect((await migrate(bed, REMOVE)).writes).toEqual([]);
  });

  it("keeps IRSA while it cannot be shown that pod identity works", async () => {
    const role = addIrsa(bed, KEY, [bed.prod.irsaTrust(KEY), { ...podTrust(), Condition: IN_ORGANISATION }]);
    const run = await migrate(bed, REMOVE);
    expect(run.writes.map(({ operation }) => operation)).toEqual(["CreatePodIdentityAssociation"]);
    expect(blocks(run)).toMatchObject({ [`service-account/${KEY}`]: "unjudged-trust" });
    expect(annotation(bed, KEY)).toBe(role);
  });
});
