import { describe, expect, it } from "vitest";
import type { Action, Change, Field } from "../../src/model/plan.ts";
import { uncovered } from "../../src/planner/reviewed-plan.ts";
import { departureText } from "../../src/report/departures.ts";
import {
  allow,
  change,
  deny,
  type Fields,
  irsaTrust,
  mixedPlan,
  role,
  UNREADABLE,
} from "../report/samples.ts";

const ADDRESS = "role/irsa/apps/web";
const GET = allow(["s3:GetObject"]);
const NO_DELETE = deny(["s3:DeleteObject"]);

const planned = (action: Action, fields: Fields = {}): Change => change(action, ADDRESS, fields);
const updating = (field: Field): Change => change("update", ADDRESS, {}, { fields: [field] });

function after(reviewed: Change, cases: [action: Action, fields: Fields, extra: string[]][]): void {
  it.each(cases)("%s %j leaves uncovered %j", (action, fields, extra) => {
    expect(uncovered(reviewed, planned(action, fields)).map(departureText)).toEqual(extra);
  });
}

it("covers each change by itself", () => {
  const changes = mixedPlan().clusters.flatMap((cluster) => cluster.changes);
  expect(changes.map((item) => uncovered(item, item))).toEqual(Array.from({ length: 8 }, () => []));
});

it("needs no review for what writes nothing", () => {
  expect([planned("none"), UNREADABLE].flatMap((fresh) => uncovered(undefined, fresh))).toEqual([]);
});

it.each([
  [undefined, "not in the plan"],
  [planned("none"), "unchanged"],
  [UNREADABLE, "unreadable"],
])("covers no write with a review that showed none (%#)", (reviewed, shown) => {
  const fresh = planned("update", { username: ["x", "y"], groups: [[], ["a"]] });
  expect(uncovered(reviewed, fresh).map(departureText)).toEqual([
    `be updated in username, groups (reviewed: ${shown})`,
  ]);
});

describe("a reviewed rename that lists only what differs", () => {
  const roleName: Fields[string] = ["old", "new"];
  after(planned("replace", { roleName }), [
    ["replace", { roleName, managedPolicies: [["a"], ["a"]] }, []],
    [
      "replace",
      { roleName, managedPolicies: [["a"], ["a", "b"]] },
      ["add a to managedPolicies", "add b to managedPolicies"],
    ],
  ]);
});

describe("a reviewed update", () => {
  after(
    planned("update", {
      groups: [
        ["a", "b"],
        ["b", "c"],
      ],
      username: ["x", "y"],
    }),
    [
      [
        "update",
        {
          groups: [
            ["a", "b", "c"],
            ["b", "c"],
          ],
        },
        [],
      ],
      ["update", { groups: [["a"], ["b", "c"]] }, ["add b to groups"]],
      [
        "update",
        {
          groups: [
            ["a", "b", "d"],
            ["b", "c"],
          ],
        },
        ["remove d from groups"],
      ],
      ["update", { username: ["w", "y"] }, ["change username from w to y (reviewed: from x to y)"]],
      ["update", { username: [null, "y"] }, ["change username from (unset) to y (reviewed: from x to y)"]],
      ["update", { username: ["y", "x"] }, ["change username from y to x (reviewed: from x to y)"]],
      ["update", { "tags.t": [null, "v"] }, ["change tags.t from (unset) to v (reviewed: no change)"]],
      ["create", {}, ["be created (reviewed: updated)"]],
      ["replace", {}, ["be replaced (reviewed: updated)"]],
      ["delete", {}, ["be deleted (reviewed: updated)"]],
    ],
  );
});

describe("a reviewed create", () => {
  after(
    planned("create", {
      groups: [null, ["a", "b"]],
      disableSessionTags: [null, true],
      username: [null, "x"],
    }),
    [
      ["update", { groups: [["a"], ["a", "b"]], disableSessionTags: [false, true] }, []],
      ["update", { groups: [["z"], ["a", "b"]] }, ["remove z from groups"]],
      [
        "update",
        { username: ["other", "x"] },
        ["change username from other to x (reviewed: from (unset) to x)"],
      ],
      ["create", { groups: [null, ["a", "c"]] }, ["add c to groups"]],
    ],
  );
});

describe("a reviewed replace", () => {
  after(planned("replace", { type: ["A", "B"], username: ["x", "x"], groups: [["a", "b"], ["b"]] }), [
    ["create", { type: [null, "B"], username: [null, "x"], groups: [null, ["b"]] }, []],
    ["update", { groups: [[], ["b"]] }, []],
    ["create", { groups: [null, ["a"]] }, ["add a to groups"]],
    [
      "replace",
      {
        groups: [
          ["b", "z"],
          ["b", "z"],
        ],
      },
      ["add z to groups"],
    ],
    ["delete", {}, ["be deleted (reviewed: replaced)"]],
  ]);
});

describe("a reviewed delete", () => {
  after(planned("delete", { managedPolicies: [["a", "b"], null], permissionsBoundary: ["limit", null] }), [
    ["delete", { managedPolicies: [["b"], null] }, []],
    ["delete", {}, []],
    ["update", { managedPolicies: [["b"], []] }, []],
    ["delete", { managedPolicies: [["b", "new"], null] }, ["remove new from managedPolicies"]],
    [
      "update",
      { permissionsBoundary: ["limit", null] },
      ["be updated in permissionsBoundary (reviewed: deleted)"],
    ],
  ]);
});

describe("doing less does not cover dropping a limit", () => {
  const whole: Fields = {
    permissionsBoundary: [null, "limit"],
    "inlinePolicies.p": [null, [GET, NO_DELETE]],
  };
  after(planned("create", whole), [
    ["create", { "inlinePolicies.p": [null, [GET, NO_DELETE]] }, ["leave permissionsBoundary unset"]],
    [
      "create",
      { ...whole, "inlinePolicies.p": [null, [GET]] },
      ["leave Deny s3:DeleteObject on * out of inlinePolicies.p"],
    ],
    ["update", { "inlinePolicies.p": [null, [GET, NO_DELETE]] }, []],
  ]);
  after(planned("update", { policy: [[GET], [allow(["sqs:SendMessage"])]] }), [
    ["update", { policy: [[GET], null] }, ["leave policy unset"]],
  ]);
});

it("covers each leg of a double step, and no double step by one leg", () => {
  const both = updating({ path: "mode", from: "A", to: "C", via: ["B"] });
  const first = updating({ path: "mode", from: "A", to: "B" });
  expect(uncovered(both, first)).toEqual([]);
  expect(uncovered(both, updating({ path: "mode", from: "B", to: "C" }))).toEqual([]);
  expect(uncovered(first, both).map(departureText)).toEqual([
    "change mode from A to C (reviewed: from A to B)",
  ]);
});

it("covers an ARN by a reference only when it comes from there", () => {
  const reviewed = planned("create", { roleARN: [null, { ref: "role/a" }] });
  const known = { path: "roleARN", from: null, to: role("a") };
  expect(uncovered(reviewed, updating({ ...known, source: "role/a" }))).toEqual([]);
  expect(uncovered(reviewed, updating({ ...known, source: "role/b" }))).toHaveLength(1);
  expect(uncovered(reviewed, updating(known))).toHaveLength(1);
  expect(uncovered(reviewed, updating({ ...known, to: { ref: "role/b" } }))).toHaveLength(1);
});

it("follows a reference inside a statement", () => {
  const reviewed = planned("create", { trust: [null, [irsaTrust("apps:web")]] });
  const known = (subject: string): Change => {
    const statement = { ...irsaTrust(subject), Principal: { Federated: ["arn:aws:iam::1:oidc-provider/x"] } };
    return updating({ path: "trust", from: null, to: [statement], source: "oidc-provider" });
  };
  expect(uncovered(reviewed, known("apps:web"))).toEqual([]);
  expect(uncovered(reviewed, known("apps:*"))).toHaveLength(1);
});
