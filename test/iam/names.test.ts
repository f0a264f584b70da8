import fc from "fast-check";
import { expect, it } from "vitest";
import { directRoleName, eksctlStackName, hashedStackName } from "../../src/kinds/role/names.ts";
import type { RoleIdentity } from "../../src/kinds/role/spec.ts";

const SEED = { seed: 20_260_101, numRuns: 500 };
const REGION = "us-west-2";

// Few letters and many separators, so that joined names collide; and a long prefix, so that cut ones do.
const word = (...separators: string[]): fc.Arbitrary<string> =>
  fc
    .tuple(
      fc.constantFrom("a", "a".repeat(58)),
      fc.string({ unit: fc.constantFrom("a", ...separators), maxLength: 3 }),
    )
    .map((parts) => `${parts.join("")}a`);
const place = fc.record({
  cluster: word("-", "_", "A"),
  identity: fc.record({
    purpose: fc.constantFrom<RoleIdentity["purpose"]>("irsa", "pod-identity"),
    key: fc.tuple(word("-"), word("-", ".")).map((parts) => parts.join("/")),
  }),
});

it("derives legal names, and never one name for two roles", () => {
  fc.assert(
    fc.property(
      fc.uniqueArray(place, { minLength: 20, maxLength: 20, selector: (item) => JSON.stringify(item) }),
      (places) => {
        const stacks = places.map(({ cluster, identity }) => hashedStackName(cluster, identity));
        const roles = places.map(({ cluster, identity }) =>
          directRoleName({ name: cluster, region: REGION }, identity),
        );
        expect(stacks.filter((name) => !/^[A-Za-z][A-Za-z0-9-]{0,127}$/.test(name))).toEqual([]);
        expect(roles.filter((name) => !/^[\w+=,.@-]{1,64}$/.test(name))).toEqual([]);
        expect(new Set(stacks).size).toBe(places.length);
        expect(new Set(roles.map((name) => name.toLowerCase())).size).toBe(places.length);
      },
    ),
    SEED,
  );
});

it("keeps the names by which existing stacks and roles are found", () => {
  const identity: RoleIdentity = { purpose: "irsa", key: "apps/with.dots" };
  const ofAddon: RoleIdentity = {
    purpose: "addon-pod-identity",
    key: "kube-system/aws-node",
    addon: "vpc-cni",
  };

  expect([
    eksctlStackName("prod", ofAddon),
    hashedStackName("prod", identity),
    directRoleName({ name: "prod", region: REGION }, identity),
    directRoleName({ name: "prod", region: "eu-west-1" }, identity),
  ]).toEqual([
    "eksctl-prod-addon-vpc-cni-podidentityrole-aws-node",
    "eksctl-prod-addon-iamserviceaccount-apps-with-dots-e0f5e6d199",
    "idrecon-prod-apps-with-dots-aa63d2e37e",
    "idrecon-prod-apps-with-dots-74f57d94f8",
  ]);
});
