import { expect, test } from "vitest";
import { clusterConfig, irsa, startBed } from "../support/index.ts";

const deploying = (name: string, account: string): string =>
  clusterConfig({
    name,
    serviceAccounts: [irsa("shop/cart")],
    metadata: {
      annotations: {
        "idrecon/assume-role-arn": `arn:aws:iam::${account}:role/ci/deploy`,
        "idrecon/account": account,
      },
    },
  });

test("--sandbox gives each cluster its account and its role, also in a state that is older than the role", async () => {
  const bed = await startBed();
  const sandboxed = (command: string, text: string, ...flags: string[]) =>
    bed.command(command, bed.write(text), "--sandbox", "state.json", ...flags);
  expect((await sandboxed("plan", clusterConfig({ name: "old" }))).code).toBe(0);

  const fleet = [
    deploying("new", "444455556666"),
    deploying("old", "111122223333"),
    deploying("new", "111122223333"),
  ];
  const applied = await sandboxed("apply", fleet.join("---\n"), "--approve");
  expect(applied.code, applied.output).toBe(0);
  const accounts = JSON.parse(applied.stdout).clusters.map(({ account }: { account: string }) => account);
  expect(accounts.sort()).toEqual(["111122223333", "111122223333", "444455556666"]);

  const alone = await sandboxed("plan", deploying("new", "444455556666"), "--detailed-exitcode");
  expect(alone.code, alone.output).toBe(0);
  expect(bed.sandbox.calls).toEqual([]);
});
