import fc from "fast-check";
import { expect, it } from "vitest";
import { type Command, runEngine } from "../faults/support/host.ts";
import { type Sandbox, startSandbox } from "../support/index.ts";
import { build, cluster, RUNS } from "./random-cluster.ts";
import { auditOf } from "./support.ts";

async function forecast(sandbox: Sandbox, name: Command["name"]) {
  const { migrations } = await auditOf({ sandbox });
  const [{ checked, ready, obstacles }] = migrations.filter(({ command }) => command === name);
  expect(checked).toBe(true);
  return { ready, stuck: obstacles.map(({ subject }) => subject).sort() };
}

function forAnyCluster(check: (sandbox: Sandbox) => Promise<void>): Promise<void> {
  const property = fc.asyncProperty(cluster, async (spec) => {
    const sandbox = await startSandbox({ settings: { stackMs: 0, updateMs: 0 } });
    try {
      build(sandbox, spec);
      await check(sandbox);
    } finally {
      await sandbox.close();
    }
  });
  return fc.assert(property, { numRuns: Math.ceil(RUNS / 2), interruptAfterTimeLimit: 500_000 });
}

it(
  "migrate access-entries moves whom audit calls ready, and reaches API unless audit names an obstacle",
  { timeout: 600_000 },
  () =>
    forAnyCluster(async (sandbox) => {
      const name = "migrate access-entries";
      const before = await forecast(sandbox, name);
      await runEngine(sandbox, { name });
      expect(sandbox.scene.cluster("prod").state.mode === "API").toBe(before.stuck.length === 0);
      expect(await forecast(sandbox, name)).toEqual({ ready: [], stuck: before.stuck });
    }),
);

it(
  "migrate pod-identity gives an association to just the workloads that audit calls ready",
  { timeout: 600_000 },
  () =>
    forAnyCluster(async (sandbox) => {
      const name = "migrate pod-identity";
      const associated = () =>
        [...sandbox.scene.cluster("prod").state.associations.values()].map(({ namespace, serviceAccount }) =>
          serviceAccount.startsWith("ebs-")
            ? "the add-on aws-ebs-csi-driver"
            : `${namespace}/${serviceAccount}`,
        );
      const [{ ready }, before] = [await forecast(sandbox, name), associated()];
      await runEngine(sandbox, { name });
      expect(new Set(associated())).toEqual(new Set([...before, ...ready]));
    }),
);
