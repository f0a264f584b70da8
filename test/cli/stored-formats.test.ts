import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { startBed } from "../support/index.ts";

const FORMATS = readdirSync("fixtures/stored").filter((name) => /^\d+$/.test(name));

describe.each(FORMATS)("what was stored in format %s", (version) => {
  const stored = (name: string) => resolve("fixtures/stored", version, name);

  it("plans as unchanged, and is all known by its marks", async () => {
    const bed = await startBed();
    const sandbox = ["--sandbox", bed.write(readFileSync(stored("state.json")), "state.json")];
    expect((await bed.plan(stored("cluster.yaml"), "--detailed-exitcode", ...sandbox)).code).toBe(0);

    const nothing = { serviceAccounts: [], associations: [], accessEntries: [], mappings: [] };
    const pruned = await bed.plan(nothing, "--prune", "--owner", "default", ...sandbox);
    expect(Object.keys(pruned.actions)).toEqual([
      "access-entry/arn:aws:iam::111122223333:role/viewers",
      "aws-auth/arn:aws:iam::111122223333:role/ci",
      "pod-identity/apps/direct",
      "pod-identity/apps/stacked",
      "role/irsa/apps/with.dots",
      "role/pod-identity/apps/direct",
      "role/pod-identity/apps/stacked",
      "service-account/apps/stacked",
      "service-account/apps/with.dots",
    ]);
  });

  const plans = readdirSync(stored(".")).filter((name) => name.startsWith("plan"));
  it.each(plans)("still covers the apply that %s was saved for", async (plan) => {
    const bed = await startBed();
    const run = await bed.expectApplied(stored("cluster.yaml"), "--plan", stored(plan), "--sandbox");
    expect(run.cluster.summary.applied).toBe(11);
  });
});

it("stored shared roles plan as unchanged, and each user is known by its marks", async () => {
  const bed = await startBed();
  const stored = (name: string) => resolve("fixtures/stored/shared-roles", name);
  const sandbox = ["--sandbox", bed.write(readFileSync(stored("state.json")), "state.json")];
  expect((await bed.plan(stored("clusters.yaml"), "--detailed-exitcode", ...sandbox)).code).toBe(0);

  const nothing = { name: "green", serviceAccounts: [], associations: [] };
  const pruned = await bed.plan(nothing, "--prune", "--owner", "default", ...sandbox);
  expect(pruned.change("role/pod-identity/apps/web").reason).toContain("leaves the shared role");
  expect(pruned.actions).toMatchObject({
    "role/irsa/pay/ledger": "delete",
    "role/pod-identity/apps/queue": "delete",
  });
});
