import { expect, test } from "vitest";
import { awsRequests } from "../../src/doctor/aws-rights.ts";
import { allows } from "../permissions/judge.ts";
import { fitsShape, resourceTypesOf } from "../permissions/reference.ts";
import { EVERY_RIGHT, permissionsFor } from "../permissions/support.ts";
import { ACCOUNT, association, roleArn } from "../support/index.ts";

const PROVIDER = `arn:aws:iam::${ACCOUNT}:oidc-provider/oidc.eks.us-west-2.amazonaws.com/id/ABC`;

test.each([
  [{ prune: true }, PROVIDER],
  [{ roles: "iam" }, undefined],
] as const)(
  "each action of %j is simulated on ARNs that IAM checks it on and the policy allows",
  async (run, provider) => {
    const { iam } = permissionsFor(EVERY_RIGHT, "apply", run);
    const requests = awsRequests(iam, provider);
    expect(new Set(requests.map(({ action }) => action))).toEqual(
      new Set(iam.Statement.flatMap(({ Action }) => Action)),
    );
    const faults: string[] = [];
    for (const { action, resources, context } of requests) {
      const types = await resourceTypesOf(action);
      for (const resource of resources) {
        const fits =
          resource === "*" || (!resource.includes("*") && types.some(({ arn }) => fitsShape(resource, arn)));
        if (!fits || !allows(iam, { action, resource, context })) faults.push(`${action} on ${resource}`);
      }
    }
    expect(faults).toEqual([]);
  },
);

test("every role that a large file passes is asked about, in few calls", () => {
  const roles = Array.from({ length: 60 }, (_, at) => roleArn(`role-${at}`));
  const associations = roles.map((roleARN, at) => association(`apps/app-${at}`, { roleARN }));
  const passing = awsRequests(permissionsFor({ associations }, "apply").iam).filter(
    ({ action }) => action === "iam:PassRole",
  );
  expect(passing.flatMap(({ resources }) => resources)).toEqual(roles.toSorted());
  expect(passing).toHaveLength(3);
});
