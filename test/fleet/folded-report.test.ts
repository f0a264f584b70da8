import { expect, test } from "vitest";
import { expectExit } from "../access/support.ts";
import { association, clusterConfig, irsa, startBed } from "../support/index.ts";
import { sharedIdentity, stream } from "./support.ts";

test("a team's roles come and go as one change, though issuers and generated names differ", async () => {
  const bed = await startBed();
  const names = ["prod", "stage", "a-much-longer-name"];
  for (const name of names.slice(1)) bed.scene.addCluster(name);
  const team = { serviceAccounts: [irsa("pay/ledger")], associations: [association("pay/api")] };
  const file = bed.write(
    stream(sharedIdentity("pay", team), ...names.map((name) => clusterConfig({ name }))),
  );
  const created = await bed.expectApplied(file, "-o", "text");
  const deleted = expectExit(await bed.command("delete", file, "-o", "markdown"), 2);
  for (const { stdout } of [created, deleted]) {
    expect(stdout.match(/On each of \d+|Cluster .*/g)).toEqual(["On each of 3"]);
    expect(stdout).toContain("${cluster.issuer}:sub");
  }
  expect(deleted.stdout).toContain("role/(name of role/pod-identity/pay/api)");
});
