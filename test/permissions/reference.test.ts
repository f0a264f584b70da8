import { expect, test } from "vitest";
import type { PermissionOptions } from "../../src/kinds/common/rights.ts";
import type { Statement } from "../../src/kinds/common/statement.ts";
import { stableJson } from "../../src/model/json.ts";
import { COMMANDS } from "../../src/permissions/commands.ts";
import { ACCOUNT, REGION, roleArn } from "../support/index.ts";
import { allows } from "./judge.ts";
import { fitsShape, hasConditionKey, resourceTypesOf } from "./reference.ts";
import { EVERY_RIGHT, permissionsFor } from "./support.ts";

const RUNS: Partial<PermissionOptions>[] = [
  { prune: true },
  { roles: "iam" },
  { cfnRoleArn: roleArn("stacks") },
];

async function faultsOf({ Sid, Action, Resource, Condition }: Statement): Promise<string[]> {
  const actions = await Promise.all(
    Action.map(async (name) => ({ name, types: await resourceTypesOf(name) })),
  );
  const everyType = actions.flatMap(({ types }) => types);
  const faults = Resource.filter((arn) => !everyType.some((type) => fitsShape(arn, type.arn))).map(
    (arn) => `no action takes ${arn}`,
  );
  for (const { name, types } of actions) {
    const given = types.filter((type) => Resource.some((arn) => fitsShape(arn, type.arn)));
    if (given.length === 0 || types.some((type) => type.required && !given.includes(type)))
      faults.push(`${name} lacks its resource`);
    for (const key of Object.keys(Condition?.StringEquals ?? {}))
      if (!given.every((type) => hasConditionKey(type, key))) faults.push(`${name} has no key ${key}`);
  }
  return faults.map((fault) => `${Sid}: ${fault}`);
}

test("every printed action, ARN and condition key is in the Service Authorization Reference", async () => {
  const printed = COMMANDS.flatMap((command) =>
    RUNS.map((run) => permissionsFor(EVERY_RIGHT, command, run)),
  ).flatMap(({ iam, cloudFormationRole }) => [...iam.Statement, ...(cloudFormationRole?.Statement ?? [])]);
  const statements = [...new Map(printed.map((statement) => [stableJson(statement), statement])).values()];
  expect(statements.length).toBeGreaterThan(30);
  expect((await Promise.all(statements.map(faultsOf))).flat()).toEqual([]);
});

const eks = (resource: string): string => `arn:aws:eks:${REGION}:${ACCOUNT}:${resource}`;

test("the check finds a wrong action, resource type, ARN shape and condition key", async () => {
  const faults = (action: string, arn: string, key?: string): Promise<string[]> =>
    faultsOf({
      Sid: "S",
      Effect: "Allow",
      Action: [action],
      Resource: [arn],
      ...(key && { Condition: { StringEquals: { [key]: "x" } } }),
    });
  await expect(faults("eks:ListEntries", "*")).rejects.toThrow("ListEntries");
  expect(await faults("eks:DeleteAccessEntry", eks("cluster/prod"))).toHaveLength(2);
  expect(await faults("eks:DescribeAddon", eks("addon/prod/coredns"))).toHaveLength(2);
  expect(await faults("iam:ListRoles", roleArn("*"))).toHaveLength(2);
  expect(await faults("iam:GetRole", roleArn("*"), "iam:PassedToService")).toHaveLength(1);
});

const HOST = `arn:aws:iam::${ACCOUNT}:oidc-provider/oidc.eks.${REGION}.amazonaws.com`;
const STACK = `arn:aws:cloudformation:${REGION}:${ACCOUNT}:stack/eksctl-prod-podidentityrole-a-b/id`;
const STACK_ROLE = roleArn("eksctl-prod-podidentityrole-a-b-Role1-ABC");

test.each([
  ["apply", "iam:CreateOpenIDConnectProvider", HOST],
  ["apply", "iam:TagOpenIDConnectProvider", HOST],
  ["apply", "iam:CreateOpenIDConnectProvider", `${HOST}/id/ABC`],
  ["apply", "iam:PassRole", roleArn("team/pods")],
  ["apply", "cloudformation:TagResource", STACK],
  ["apply", "cloudformation:UntagResource", STACK],
  ["apply", "eks:DescribeUpdate", eks("cluster/prod")],
  ["apply", "iam:UpdateRole", STACK_ROLE],
  ["apply", "iam:UpdateRoleDescription", STACK_ROLE],
  ["delete", "iam:TagRole", STACK_ROLE],
  ["delete", "iam:UntagRole", STACK_ROLE],
  ["migrate-pod-identity", "cloudformation:TagResource", STACK],
  ["migrate-pod-identity", "eks:DescribeUpdate", eks("cluster/prod")],
] as const)("%s may %s on %s", (command, action, resource) => {
  const { iam } = permissionsFor({ ...EVERY_RIGHT, mode: undefined }, command);
  const context = { "iam:PassedToService": "pods.eks.amazonaws.com" };
  expect(allows(iam, { action, resource, context })).toBe(true);
});
