import fc from "fast-check";
import { expect, it } from "vitest";
import { startSandbox } from "../support/index.ts";
import { build, cluster, RUNS } from "./random-cluster.ts";
import { exportOf, pendingIn } from "./support.ts";

it("a plan of any cluster's export is empty, and the export holds all that is sound", {
  timeout: 600_000,
}, async () => {
  const property = fc.asyncProperty(cluster, async (spec) => {
    const sandbox = await startSandbox({ settings: { stackMs: 0, updateMs: 0 } });
    try {
      const sound = build(sandbox, spec);
      const { config, complete, exported } = await exportOf({ sandbox });
      expect(await pendingIn({ sandbox }, config), config).toEqual([]);
      expect(exported, config).toEqual(expect.arrayContaining(sound));
      expect(complete, config).toBe(true);
      expect(config).not.toMatch(/(?!\n)[\p{Cc}\p{Zl}]/u);
      expect(sandbox.calls.filter((call) => call.isWrite)).toEqual([]);
    } finally {
      await sandbox.close();
    }
  });
  await fc.assert(property, { numRuns: RUNS, interruptAfterTimeLimit: 500_000 });
});
