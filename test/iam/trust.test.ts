import fc from "fast-check";
import { expect, it } from "vitest";
import type { JsonObject } from "../../src/model/json.ts";
import {
  admitsIrsa,
  irsaStatement,
  issuerOf,
  missingPodActions,
  podIdentityStatement,
  subjectOf,
  withoutSubjects,
} from "../../src/iam/trust.ts";

const provider = (id: string): string =>
  `arn:aws:iam::111122223333:oidc-provider/oidc.eks.us-west-2.amazonaws.com/id/${id}`;
const [OURS, THEIRS] = [provider("A"), provider("B")];
const KEYS = ["apps/a", "apps/b", "jobs/a"];
const CLUSTER = {
  name: "prod",
  arn: "arn:aws:eks:us-west-2:111122223333:cluster/prod",
  account: "111122223333",
};

it("takes away the trust of the leaving ServiceAccounts, and neither widens nor narrows any other", () => {
  const subjects = fc.subarray(KEYS.map(subjectOf), { minLength: 1 });
  const providers = fc.constantFrom(OURS, THEIRS);
  const statement = fc.oneof(
    fc
      .tuple(providers, subjects, fc.constantFrom("exact", "pattern"))
      .map((parts) => irsaStatement(...parts)),
    fc.tuple(subjects, subjects).map(
      ([ours, theirs]): JsonObject => ({
        ...irsaStatement(OURS, [], "exact"),
        Principal: { Federated: [OURS, THEIRS] },
        Condition: {
          StringEqualsIfExists: { [`${issuerOf(OURS)}:sub`]: ours, [`${issuerOf(THEIRS)}:sub`]: theirs },
        },
      }),
    ),
  );
  fc.assert(
    fc.property(fc.array(statement, { maxLength: 4 }), fc.subarray(KEYS), (trust, leaving) => {
      const after = withoutSubjects(trust, OURS, leaving);
      for (const key of [...KEYS, "other/stranger"]) {
        expect(admitsIrsa(after, OURS, key)).toBe(admitsIrsa(trust, OURS, key) && !leaving.includes(key));
        expect(admitsIrsa(after, THEIRS, key)).toBe(admitsIrsa(trust, THEIRS, key));
      }
    }),
    { seed: 20_260_101, numRuns: 300 },
  );
});

it("leaves a pattern, and trust with no subject, as they are", () => {
  const trust = [irsaStatement(OURS, [subjectOf("apps/*")], "pattern"), irsaStatement(OURS, [], "exact")];

  expect(withoutSubjects(trust, OURS, ["apps/a"])).toEqual(trust);
});

it.each<[string, JsonObject[], string[]]>([
  ["a wildcard action", [{ ...podIdentityStatement(), Action: "sts:*" }], []],
  ["no tagging", [{ ...podIdentityStatement(), Action: "sts:AssumeRole" }], ["sts:TagSession"]],
  [
    "a denial",
    [podIdentityStatement(), { Effect: "Deny", Principal: "*", Action: "sts:TagSession" }],
    ["sts:TagSession"],
  ],
  [
    "a condition that only AWS can judge",
    [{ ...podIdentityStatement(), Condition: { StringEquals: { "aws:SourceOrgId": "o-1" } } }],
    [],
  ],
  [
    "another cluster's name",
    [
      {
        ...podIdentityStatement(),
        Condition: { StringEquals: { "aws:RequestTag/eks-cluster-name": "staging" } },
      },
    ],
    ["sts:AssumeRole", "sts:TagSession"],
  ],
])("judges pod identity trust with %s", (_name, trust, missing) => {
  expect(missingPodActions(trust, CLUSTER, "apps/a")).toEqual(missing);
});
