import { describe, expect, it } from "vitest";
import { awsGrants, awsGrantsBeyond, awsRisks } from "../../src/access/workload/grants.ts";
import { awsSubjects } from "../../src/access/workload/subjects.ts";
import { workloadMay } from "../../src/access/workload/path.ts";
import { liveWorld, withEffects, type World } from "../../src/access/world.ts";
import { irsaStatement, podIdentityStatement, subjectOf } from "../../src/iam/trust.ts";
import { associationFact } from "../../src/kinds/association/live.ts";
import { clusterFact } from "../../src/kinds/cluster/live.ts";
import { roleFact } from "../../src/kinds/iam/live.ts";
import { managedPolicyFact } from "../../src/kinds/managed-policy/live.ts";
import { serviceAccountFact } from "../../src/kinds/service-account/live.ts";
import type { AwsGrant } from "../../src/model/aws-grant.ts";
import {
  type AssociationState,
  type Effect,
  indexEffects,
  type RoleContent,
} from "../../src/model/effect.ts";
import type { JsonObject } from "../../src/model/json.ts";
import { type Fact, type Snapshot, Unreadable } from "../../src/model/snapshot.ts";
import { describeAwsGrants } from "../../src/report/aws-grants.ts";

const KEY = "shop/web";
const IAM = "arn:aws:iam::111122223333";
const PROVIDER = `${IAM}:oidc-provider/oidc.eks.us-west-2.amazonaws.com/id/A`;
const CLUSTER = {
  name: "prod",
  account: "111122223333",
  partition: "aws",
  arn: "arn:aws:eks:us-west-2:111122223333:cluster/prod",
  providerArn: PROVIDER,
};

const allow = (Action: string | string[], Resource = "*"): JsonObject => ({
  Effect: "Allow",
  Action,
  Resource,
});
const deny = (Action: string): JsonObject => ({ Effect: "Deny", Action, Resource: "*" });

const [HARMLESS, MISNAMED, FENCE, REFUSED] = ["AdministratorAccess", "read-only", "fence", "refused"].map(
  (name) => `${IAM}:policy/${name}`,
) as [string, string, string, string];
const DOCUMENTS = { [HARMLESS]: [allow("s3:GetObject")], [MISNAMED]: [allow("*")], [FENCE]: [allow("s3:*")] };

/** A cluster with one role, named `app`. What is not given here is refused. */
const snapshot: Snapshot = {
  expect: () => {},
  get<T>(fact: Fact<T>, key = ""): T {
    if (fact === clusterFact) return CLUSTER as T;
    if (fact === roleFact) return { arn: `${IAM}:role/${key}` } as T;
    if (fact === associationFact || fact === serviceAccountFact) return undefined as T;
    if (fact === managedPolicyFact && key in DOCUMENTS) return DOCUMENTS[key] as T;
    throw new Unreadable("Access denied.", { denied: true });
  },
};

interface Setup extends Partial<RoleContent> {
  statements?: JsonObject[];
  /** `false` for none. */
  association?: Partial<AssociationState> | false;
}

function effectsOf({ statements = [], association, ...content }: Setup): Effect[] {
  const inline = { own: { Version: "2012-10-17", Statement: statements } };
  const after = { trust: [podIdentityStatement()], managed: [], inline, ...content };
  const role: Effect = { type: "role", name: "app", before: after, after };
  if (association === false) return [role];
  return [role, { type: "association", key: KEY, after: { role: `${IAM}:role/app`, ...association } }];
}

const worldOf = (setup: Setup): World => withEffects(liveWorld(snapshot), indexEffects(effectsOf(setup)));

function grantsIn(setup: Setup, subject = KEY): AwsGrant[] {
  const world = worldOf(setup);
  return awsGrants(subject, world, world);
}

const giving = (...statements: JsonObject[]): Setup => ({ statements });
const sessionPolicy = JSON.stringify({ Version: "2012-10-17", Statement: allow("sqs:*") });
const IN_ORGANISATION = { Condition: { StringEquals: { "aws:SourceOrgId": "o-1" } } };

it.each<[string, Setup, boolean | undefined]>([
  ["a managed policy", { managed: [HARMLESS] }, true],
  ["no binding", { managed: [HARMLESS], association: false }, false],
  ["a trust that refuses", { managed: [HARMLESS], trust: [] }, false],
  [
    "a trust in doubt",
    { managed: [HARMLESS], trust: [{ ...podIdentityStatement(), ...IN_ORGANISATION }] },
    undefined,
  ],
  [
    "a session policy",
    { managed: [HARMLESS], association: { sessionPolicy, disableSessionTags: true } },
    false,
  ],
  ["a policy that cannot be read", { managed: [REFUSED] }, undefined],
  ["a boundary that cannot be read", { managed: [HARMLESS], boundary: REFUSED }, undefined],
  ["a session tag", giving(allow("s3:*", "arn:aws:s3:::${aws:PrincipalTag/kubernetes-namespace}/*")), true],
])("may a workload read an object, with %s", (_name, setup, expected) => {
  expect(workloadMay(KEY, "s3:GetObject", "arn:aws:s3:::shop/a", worldOf(setup)).allowed).toBe(expected);
});

it.each<[string, Setup, string[]]>([
  ["a harmless policy with an alarming name", { managed: [HARMLESS] }, []],
  ["everything, under a harmless name", { managed: [MISNAMED] }, ["aws-admin", "wildcard-action"]],
  ["everything, within a boundary", { managed: [MISNAMED], boundary: FENCE }, ["wildcard-action"]],
  [
    "everything, within an unread boundary",
    { managed: [MISNAMED], boundary: REFUSED },
    ["aws-admin", "wildcard-action"],
  ],
  ["everything on one bucket", giving(allow("*", "arn:aws:s3:::shop/*")), ["wildcard-action"]],
  ["writing policies", giving(allow("iam:PutRolePolicy")), ["escalation"]],
  ["passing any role", giving(allow("iam:PassRole")), ["escalation"]],
  ["passing any role of any account", giving(allow("iam:PassRole", "arn:aws:iam::*:role/*")), ["escalation"]],
  ["passing one role", giving(allow("iam:PassRole", `${IAM}:role/jobs`)), []],
  [
    "a target role elsewhere",
    { ...giving(allow("sts:*")), association: { targetRoleArn: "arn:aws:iam::444455556666:role/far" } },
    ["other-account"],
  ],
])("the risks of %s", (_name, setup, expected) => {
  const risks = grantsIn(setup).flatMap((grant) => awsRisks(grant, worldOf(setup)));
  expect([...new Set(risks)]).toEqual(expected);
});

describe("what one world gives beyond another", () => {
  const S3 = giving(allow("s3:*"));

  it.each<[string, Setup, Setup, RegExp[]]>([
    ["the same", S3, S3, []],
    ["a narrower action", S3, giving(allow("s3:GetObject", "arn:aws:s3:::shop/*")), []],
    ["the same from another policy", S3, { managed: [HARMLESS] }, []],
    ["a new boundary", S3, { ...S3, boundary: FENCE }, []],
    ["a new Deny", S3, giving(allow("s3:*"), deny("s3:Delete*")), []],
    ["what a Deny takes back", {}, giving(allow("s3:GetObject"), deny("s3:*")), []],
    ["one more action", S3, giving(allow(["s3:GetObject", "sqs:SendMessage"])), [/^sqs:SendMessage/]],
    ["a dropped condition", giving({ ...allow("s3:*"), ...IN_ORGANISATION }), S3, [/^s3:\*/]],
    ["a dropped Deny", giving(allow("s3:*"), deny("s3:Delete*")), S3, [/Deny withholds: s3:Delete\*/]],
    [
      "a dropped boundary",
      { managed: [MISNAMED], boundary: FENCE },
      { managed: [MISNAMED] },
      [/boundary .*fence withholds/],
    ],
    ["a mended trust", { ...S3, trust: [] }, S3, [/^use of role/, /^s3:\*/]],
    [
      "a policy that cannot be read",
      S3,
      { ...S3, managed: [REFUSED] },
      [/refused \(unknown: Access denied\)/],
    ],
  ])("%s", (_name, before, after, expected) => {
    const lines = describeAwsGrants(awsGrantsBeyond(grantsIn(after), grantsIn(before)));
    expect(lines.map(({ what }) => what)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });
});

it("counts those whom a trust admits with no binding", () => {
  const outsider = { Effect: "Allow", Action: "sts:AssumeRole", Principal: { AWS: "444455556666" } };
  const trust = [irsaStatement(PROVIDER, [subjectOf("jobs/*")], "pattern"), outsider];
  const setup: Setup = { trust, managed: [HARMLESS], association: false };
  const world = worldOf(setup);
  expect(awsSubjects(effectsOf(setup), world)).toEqual(["444455556666", "jobs/*"]);
  expect(grantsIn(setup, "jobs/*").map(({ policy }) => policy)).toContain(HARMLESS);
  expect(grantsIn(setup, "444455556666").flatMap((grant) => awsRisks(grant, world))).toContain(
    "other-account",
  );
});
