import { expect, it } from "vitest";
import { admittedAccounts } from "../../src/iam/admitted.ts";
import type { Request } from "../../src/iam/evaluate.ts";
import { irsaRequest, podIdentityRequests, targetRoleRequests } from "../../src/iam/requests.ts";
import { AUDIENCE, judgeTrust, subjectOf } from "../../src/iam/trust.ts";
import type { JsonObject } from "../../src/model/json.ts";

const ACCOUNT = "111122223333";
const ISSUER = "oidc.eks.us-west-2.amazonaws.com/id/A";
const PROVIDER = `arn:aws:iam::${ACCOUNT}:oidc-provider/${ISSUER}`;
const FIRST = `arn:aws:iam::${ACCOUNT}:role/first`;
const cluster = { name: "prod", account: ACCOUNT, arn: `arn:aws:eks:us-west-2:${ACCOUNT}:cluster/prod` };
const pod = { cluster, key: "shop/web", sessionTags: true };
const [SUB, WEB] = [`${ISSUER}:sub`, subjectOf(pod.key)];

const REQUESTS = {
  irsa: [irsaRequest(PROVIDER, WEB, AUDIENCE)],
  pod: podIdentityRequests(pod),
  untagged: podIdentityRequests({ ...pod, sessionTags: false }),
  hop: targetRoleRequests(pod, { arn: FIRST, tags: {} }, `${FIRST}-target`),
} satisfies Record<string, Request[]>;

const trusting = (Condition: JsonObject): JsonObject => ({
  Effect: "Allow",
  Action: "sts:*",
  Principal: { Federated: PROVIDER, Service: "pods.eks.amazonaws.com", AWS: ACCOUNT },
  Condition,
});

it.each<[keyof typeof REQUESTS, string, string, string]>([
  ["irsa", SUB, WEB, "allow"],
  ["irsa", `https://${SUB}`, WEB, "deny"],
  ["irsa", "oidc.example.com/id/B:sub", WEB, "deny"],
  ["irsa", ISSUER, WEB, "deny"],
  ["irsa", "sts:ExternalId", "x", "deny"],
  ["irsa", "aws:SourceVpc", "vpc-1", "unknown"],
  ["pod", "aws:SourceArn", cluster.arn, "allow"],
  ["pod", "aws:SourceAccount", "444455556666", "deny"],
  ["pod", "aws:RequestTag/kubernetes-namespace", "shop", "allow"],
  ["pod", "aws:RequestTag/team", "shop", "deny"],
  ["pod", "aws:RequestTag/kubernetes-pod-name", "web-1", "unknown"],
  ["pod", "aws:SourceOrgId", "o-1", "unknown"],
  ["pod", SUB, WEB, "deny"],
  ["untagged", "aws:RequestTag/kubernetes-namespace", "shop", "deny"],
  ["hop", "sts:ExternalId", `us-west-2/${ACCOUNT}/prod/shop/web`, "allow"],
  ["hop", "sts:ExternalId", "secret", "deny"],
  ["hop", "aws:PrincipalArn", FIRST, "allow"],
  ["hop", "aws:PrincipalTag/kubernetes-service-account", "web", "allow"],
  ["hop", "aws:PrincipalOrgID", "o-1", "unknown"],
])("%s, asked for %s = %s: %s", (kind, key, value, expected) => {
  expect(judgeTrust([trusting({ StringEquals: { [key]: value } })], REQUESTS[kind]).decision).toBe(expected);
});

it.each<[keyof typeof REQUESTS, JsonObject, string]>([
  ["pod", { Service: "pods.eks.amazonaws.com" }, "allow"],
  ["pod", { Service: "ec2.amazonaws.com" }, "deny"],
  ["hop", { AWS: FIRST }, "unknown"],
])("%s, under a Deny of all but %j: %s", (kind, NotPrincipal, expected) => {
  const trust = [trusting({}), { Effect: "Deny", Action: "*", NotPrincipal }];
  expect(judgeTrust(trust, REQUESTS[kind]).decision).toBe(expected);
});

it.each<[JsonObject, object]>([
  [{ Null: { [SUB]: "false" } }, { every: true }],
  [{ StringNotEquals: { [SUB]: WEB } }, { every: true, subjects: [] }],
  [{ StringEquals: { [`${ISSUER}:aud`]: WEB } }, { every: false }],
  [{ StringEquals: { [SUB]: [WEB, subjectOf("a/*")] } }, { every: false, patterns: [], subjects: [WEB] }],
  [{ StringLike: { [SUB]: subjectOf("a/*") } }, { every: false, patterns: [subjectOf("a/*")] }],
])("%j admits %j", (condition, expected) => {
  expect(admittedAccounts([trusting(condition)], PROVIDER)).toMatchObject(expected);
});
