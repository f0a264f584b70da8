import { expect, test } from "vitest";
import type { IamPolicy } from "../../src/kinds/common/statement.ts";
import { managedPolicies } from "../../src/permissions/managed-policies.ts";
import type { AccountPermissions } from "../../src/permissions/types.ts";
import { ACCOUNT, association, clusterConfig, irsa, roleArn, startBed } from "../support/index.ts";
import { EVERY_RIGHT, permissionsFor } from "./support.ts";

/** Each action, resource and set of condition values that the policies allow. */
function grantsOf(policies: IamPolicy[]): string[] {
  const grants = policies.flatMap(({ Statement }) =>
    Statement.flatMap(({ Action, Resource, Condition }) =>
      Object.entries(Condition?.StringEquals ?? {}).reduce(
        (texts, [key, values]) =>
          texts.flatMap((text) => [values].flat().map((value) => `${text} ${key}=${value}`)),
        Action.flatMap((action) => Resource.map((resource) => `${action} ${resource}`)),
      ),
    ),
  );
  return [...new Set(grants)].toSorted();
}

test.each([1, 10, 90])("the policies of %i clusters fit, and allow no more and no less", (count) => {
  const own = Array.from({ length: count }, (_, at) => {
    const spec = at % 3 === 0 ? EVERY_RIGHT : { serviceAccounts: [irsa("shop/orders")] };
    const name = `${"long-name-".repeat(7)}${at}`;
    return permissionsFor({ ...spec, name }, "apply", { prune: at % 2 === 0, owner: at < 88 ? "one" : "two" })
      .iam;
  });
  const merged = managedPolicies(own);
  expect(grantsOf(merged)).toEqual(grantsOf(own));
  for (const policy of merged) {
    expect(JSON.stringify(policy).length).toBeLessThanOrEqual(6144);
    expect(new Set(policy.Statement.map(({ Sid }) => Sid)).size).toBe(policy.Statement.length);
  }
  const size = (policies: IamPolicy[]): number => JSON.stringify(policies).length;
  expect(size(merged)).toBeLessThan(size(own) * (count > 1 ? 0.75 : 1.05));
  // First fit leaves at most one policy half empty.
  expect(merged.filter((policy) => size([policy]) < 3000).length).toBeLessThanOrEqual(1);
});

test("a fleet gets policies for each account, and for CloudFormation's role", async () => {
  const bed = await startBed();
  const cluster = (name: string, account: string): string =>
    clusterConfig({
      name,
      associations: [association("a/b")],
      metadata: { annotations: { "idrecon/account": account } },
    });
  const other = "444455556666";
  const file = bed.write([cluster("a", ACCOUNT), cluster("b", other), cluster("c", ACCOUNT)].join("---\n"));
  const flags = ["--for", "apply", "--cfn-role-arn", roleArn("stacks")];
  const run = await bed.command("permissions", file, ...flags);
  const { accounts } = run.json as unknown as { accounts: AccountPermissions[] };
  expect(accounts.map(({ account, clusters }) => [account, ...clusters.map(({ name }) => name)])).toEqual([
    [ACCOUNT, "a", "c"],
    [other, "b"],
  ]);
  expect(JSON.stringify(accounts[0])).not.toContain(other);
  expect(JSON.stringify(accounts[0]?.cloudFormationRole?.apply)).toContain("iam:CreateRole");

  const text = await bed.command("permissions", file, ...flags, "-o", "text");
  expect(text.stdout).toContain(
    `# apply on 2 clusters of account ${ACCOUNT}: managed policy, 1 of 1\n${JSON.stringify(accounts[0]?.apply?.[0], null, 2)}`,
  );
});
