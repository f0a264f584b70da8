import { expect, test } from "vitest";
import { entryAt, expectExit, OURS, PRUNE } from "../access/support.ts";
import { accessEntry, association, blocks, irsa, roleArn, startBed } from "../support/index.ts";

const DEV = { kubernetesGroups: ["dev"] };

test("--include brings along what a change needs, and the exit code speaks only of that", async () => {
  const bed = await startBed({ cluster: { mode: "CONFIG_MAP" } });
  const team = bed.scene.addRole("team");
  const run = await bed.expectApplied(
    {
      mode: "API",
      serviceAccounts: [irsa("shop/reader"), irsa("bank/reader")],
      accessEntries: [accessEntry(team, DEV), accessEntry(roleArn("missing"), DEV)],
    },
    ...["--include", "shop/*", "--include", "*/team"],
  );
  expect(Object.keys(run.actions)).toEqual([
    entryAt(team),
    "auth-mode",
    "namespace/shop",
    "oidc-provider",
    "role/irsa/shop/reader",
    "service-account/shop/reader",
  ]);
  expect(bed.prod.state.mode).toBe("API_AND_CONFIG_MAP");
});

test("--exclude holds back the dependants of what it leaves out, and nothing else", async () => {
  const bed = await startBed();
  const file = {
    serviceAccounts: [irsa("bank/reader")],
    associations: [association("shop/web"), association("shop/api")],
  };
  const run = expectExit(await bed.apply(file, "--exclude", "role/*/shop/web,bank/*"), 1);
  expect(blocks(run)).toEqual({ "pod-identity/shop/web": "dependency" });
  expect(run.change("pod-identity/shop/web").result).toBe("skipped");
  expect([
    bed.scene.stacks().length,
    bed.prod.association("shop/api"),
    bed.prod.object("namespaces", "bank"),
  ]).toEqual([1, expect.anything(), undefined]);
});

test("what is declared and not selected is never pruned", async () => {
  const bed = await startBed();
  const [declared, spared, gone] = [
    bed.scene.addRole("declared"),
    bed.scene.addRole("spared"),
    bed.scene.addRole("gone"),
  ];
  for (const arn of [declared, spared, gone]) bed.prod.addEntry(arn, { groups: ["dev"], tags: OURS });
  const run = await bed.expectApplied(
    { accessEntries: [accessEntry(declared, DEV)] },
    ...PRUNE,
    "--include",
    "access-entry/*",
    "--exclude",
    "*/declared,*/spared",
  );
  expect(run.writes.map(({ params }) => params.principalArn)).toEqual([gone]);
});

test("an --include that matches nothing is not taken for no changes", async () => {
  const bed = await startBed();
  const run = expectExit(
    await bed.plan({ associations: [association("shop/web")] }, "--include", "shpo/*"),
    1,
  );
  expect(run.json.errors).toMatchObject([{ code: "nothing-selected" }]);
});
