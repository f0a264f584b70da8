import { describe, expect, it } from "vitest";
import type { Action } from "../../src/model/plan.ts";
import { accessNotes } from "../../src/planner/access-notes.ts";
import {
  allow,
  awsPolicy,
  change,
  deny,
  type Fields,
  grant,
  irsaTrust,
  role,
  UNREADABLE,
} from "../report/samples.ts";

function told(action: Action, address: string, fields: Fields): string[] {
  return accessNotes([change(action, address, fields)]).map(({ subject, direction, what, risks }) =>
    [subject, direction, what, ...risks.map((risk) => `[${risk}]`)].join(" "),
  );
}

type Case = [name: string, fields: Fields, notes: string[]];

function updatesOf(address: string, subject: string, cases: Case[]): void {
  it.each(cases)("%s", (_name, fields, notes) => {
    expect(told("update", address, fields)).toEqual(notes.map((note) => `${subject} ${note}`));
  });
}

const GET = allow(["s3:GetObject"]);
const NO_DELETE = deny(["s3:DeleteObject"]);

describe("a role", () => {
  updatesOf("role/irsa/apps/web", "apps/web", [
    [
      "marks a broad managed policy",
      { managedPolicies: [[awsPolicy("AmazonS3ReadOnlyAccess")], [awsPolicy("AdministratorAccess")]] },
      ["gains policy AdministratorAccess [wildcard-action]", "loses policy AmazonS3ReadOnlyAccess"],
    ],
    [
      "gains by losing AWSDenyAll",
      { managedPolicies: [[awsPolicy("AWSDenyAll")], []] },
      ["gains what policy AWSDenyAll denies"],
    ],
    [
      "gains only the new action of a statement",
      { "inlinePolicies.p": [[GET], [allow(["s3:GetObject", "s3:PutObject"])]] },
      ["gains s3:PutObject on *"],
    ],
    [
      "loses nothing to a wider wildcard",
      { "inlinePolicies.p": [[GET], [allow(["s3:*"])]] },
      ["gains s3:* on * [wildcard-action]"],
    ],
    [
      "marks NotAction",
      { "inlinePolicies.p": [null, [{ Effect: "Allow", NotAction: ["iam:CreateUser"], Resource: ["*"] }]] },
      ["gains every action except iam:CreateUser on * [wildcard-action]"],
    ],
    [
      "gains when a condition goes",
      { "inlinePolicies.p": [[{ ...GET, Condition: { Bool: { "aws:SecureTransport": ["true"] } } }], [GET]] },
      ["gains s3:GetObject on *", "loses s3:GetObject on * when aws:SecureTransport Bool true"],
    ],
    [
      "is unchanged when a statement moves",
      { "inlinePolicies.a": [[GET], null], "inlinePolicies.b": [null, [GET]], "tags.x": [null, "y"] },
      [],
    ],
    [
      "gains when a Deny goes",
      { "inlinePolicies.p": [[GET, NO_DELETE], [GET]] },
      ["gains what a removed Deny covered: s3:DeleteObject on *"],
    ],
    [
      "loses to a new Deny",
      { "inlinePolicies.p": [[GET], [GET, NO_DELETE]] },
      ["loses what a new Deny covers: s3:DeleteObject on *"],
    ],
    [
      "gains and loses when its boundary is swapped",
      { permissionsBoundary: ["old", "next"] },
      [
        "gains whatever the removed boundary old does not allow",
        "loses whatever the new boundary next does not allow",
      ],
    ],
    [
      "sums up many statements, but never a wildcard",
      { "inlinePolicies.p": [null, ["a:W", "a:X", "b:Y", "b:Z", "c:*"].map((action) => allow([action]))] },
      ["gains c:* on * [wildcard-action]", "gains 4 actions of a, b, in 4 statements"],
    ],
  ]);

  it("gives nothing when deleted with its limits", () => {
    const fields: Fields = { "inlinePolicies.p": [[GET, NO_DELETE], null], permissionsBoundary: ["b", null] };
    expect(told("delete", "role/irsa/apps/web", fields)).toEqual(["apps/web loses s3:GetObject on *"]);
  });

  it("names whom it trusts beyond its own workload", () => {
    const anyone = { Effect: "Allow", Action: ["sts:AssumeRole"], Principal: { AWS: ["*"] } };
    const trust = [irsaTrust("apps:web"), irsaTrust("apps:*"), { ...irsaTrust(""), Condition: {} }, anyone];
    expect(told("create", "role/irsa/apps/web", { trust: [null, trust] })).toEqual([
      "apps/* gains sts:AssumeRoleWithWebIdentity on role/irsa/apps/web",
      "every identity of oidc-provider gains sts:AssumeRoleWithWebIdentity on role/irsa/apps/web",
      "anyone gains sts:AssumeRole on role/irsa/apps/web",
    ]);
  });
});

describe("an association", () => {
  updatesOf("pod-identity/apps/web", "apps/web", [
    [
      "swaps roles",
      { roleARN: [role("a"), role("b")] },
      [`gains use of role ${role("b")}`, `loses use of role ${role("a")}`],
    ],
    [
      "gains when its session policy goes",
      { policy: [[GET], null] },
      ["gains whatever the removed session policy does not allow"],
    ],
    [
      "loses to a new session policy",
      { policy: [null, [GET]] },
      ["loses whatever the new session policy does not allow"],
    ],
    [
      "gains by a wider session policy",
      { policy: [[GET], [GET, allow(["s3:PutObject"])]] },
      ["gains s3:PutObject on * (session policy)"],
    ],
  ]);
});

describe("an access entry", () => {
  const address = `access-entry/${role("ops")}`;
  updatesOf(address, role("ops"), [
    [
      "loses nothing when a scope widens",
      { accessPolicies: [[grant("ClusterAdmin", "a")], [grant("ClusterAdmin")]] },
      ["gains AmazonEKSClusterAdminPolicy cluster-wide [cluster-admin]"],
    ],
    [
      "gains nothing when a scope narrows",
      { accessPolicies: [[grant("Edit")], [grant("Edit", "a")]] },
      ["loses AmazonEKSEditPolicy cluster-wide, except in namespace a"],
    ],
    [
      "is no cluster admin in namespaces",
      { accessPolicies: [[], [grant("ClusterAdmin", "a"), grant("ClusterAdmin", "b")]] },
      ["gains AmazonEKSClusterAdminPolicy in namespaces a, b"],
    ],
  ]);

  it("is granted everything anew by a replacement", () => {
    expect(
      told("replace", address, { accessPolicies: [[grant("ClusterAdmin")], [grant("ClusterAdmin")]] }),
    ).toEqual([
      `${role("ops")} loses access until its access entry has been made again [replacement]`,
      `${role("ops")} gains AmazonEKSClusterAdminPolicy cluster-wide [cluster-admin]`,
    ]);
  });
});

it.each<[Action, string, Fields, string]>([
  [
    "update",
    `aws-auth/${role("a")}`,
    { groups: [[], ["system:masters"]] },
    `${role("a")} gains Kubernetes group system:masters through aws-auth [cluster-admin]`,
  ],
  [
    "create",
    "aws-auth/444455556666",
    { account: [null, "444455556666"] },
    "444455556666 gains sign-in for every principal of the account through aws-auth",
  ],
  [
    "delete",
    `access-entry/${role("a")}`,
    { type: ["STANDARD", null] },
    `${role("a")} loses sign-in through an access entry`,
  ],
  [
    "update",
    "auth-mode",
    { authenticationMode: ["API_AND_CONFIG_MAP", "API"] },
    "the cluster loses sign-in through aws-auth [one-way]",
  ],
  [
    "update",
    "auth-mode",
    { authenticationMode: ["CONFIG_MAP", "API_AND_CONFIG_MAP"] },
    "the cluster gains sign-in through access entries [one-way]",
  ],
  [
    "update",
    "addon/vpc-cni",
    { "podIdentityAssociations.aws-node": [null, role("a")] },
    `add-on vpc-cni gains use of role ${role("a")} for aws-node`,
  ],
  [
    "create",
    "rbac/jobs/emr",
    { subjects: [null, [{ kind: "User", name: "emr" }]] },
    "User emr gains Role jobs/emr",
  ],
  [
    "update",
    "rbac/jobs/emr",
    { rules: [[], [{ verbs: ["get"], resources: ["pods"] }]] },
    "whoever holds Role jobs/emr gains get on pods",
  ],
])("tells of %s %s", (action, address, fields, note) => {
  expect(told(action, address, fields)).toEqual([note]);
});

it("says nothing of what is unchanged or unreadable", () => {
  expect(accessNotes([UNREADABLE, change("none", `access-entry/${role("a")}`)])).toEqual([]);
});
