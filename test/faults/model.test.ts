import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import type { Sandbox } from "../support/index.ts";
import { arm, type Attempt, type History, histories, RUNS, SEED } from "./model/histories.ts";
import { DRIFT, removeStrays } from "./model/drift.ts";
import { expectBystanders, expectDeclared, expectNoLeftovers } from "./model/oracle.ts";
import { fileOf, populate, type Wanted } from "./model/world.ts";
import { type Command, FastLifetime, runEngine } from "./support/host.ts";
import { inSandbox } from "./support/scenarios.ts";

function commandOf(wanted: Wanted, command: Attempt["command"], roles?: Attempt["roles"]): Command {
  const name = command === "delete" ? "delete" : "apply";
  return { name, file: fileOf(wanted), prune: command === "prune", roles, force: ["replace:*", "revive:*"] };
}

function setPace({ settings }: Sandbox, lagMs: number): void {
  const lags = { eksReadLagMs: lagMs, iamReadLagMs: lagMs, stackReadLagMs: lagMs, iamPropagationMs: lagMs };
  Object.assign(settings, lags, { stackMs: lagMs / 2, updateMs: lagMs / 2 });
}

async function attempt(sandbox: Sandbox, wanted: Wanted, event: Attempt): Promise<void> {
  const { command, roles, mishaps, lagMs, hasty } = event;
  if (!hasty) sandbox.scene.settle();
  setPace(sandbox, lagMs);
  const lifetime = new FastLifetime();
  for (const mishap of mishaps) arm(sandbox, mishap, lifetime);
  const { problems } = await runEngine(sandbox, commandOf(wanted, command, roles), { lifetime });
  // Requests that a crashed run had sent are still to be dropped.
  if (lifetime.stopped) await sleep(20);
  sandbox.faults.clear();
  expect(problems.filter((problem) => problem.includes("fault of its own"))).toEqual([]);
  if (lifetime.stopped || (hasty && lagMs > 0) || command === "delete") return;
  if (command === "prune") expect(problems).toEqual([]);
  if (problems.length === 0) expectDeclared(sandbox, wanted, command === "prune");
}

async function live(sandbox: Sandbox, { first, events, answers }: History): Promise<void> {
  const { scene } = sandbox;
  Object.assign(sandbox.settings, answers);
  populate(scene);
  const baseline = sandbox.snapshot();
  const madeByOthers = new Set<string>();
  let wanted = first;
  let roles: Attempt["roles"] = "stack";
  for (const event of events) {
    if ("change" in event) {
      DRIFT[event.change]?.({ ...event, scene, cluster: scene.cluster("prod"), madeByOthers });
      continue;
    }
    if (!event.hasty) [wanted, roles] = [event.wanted ?? wanted, event.roles];
    removeStrays(scene, wanted, event.command !== "apply");
    await attempt(sandbox, wanted, { ...event, roles });
    expectBystanders(sandbox, baseline);
  }

  scene.settle();
  setPace(sandbox, 0);
  const last = commandOf(wanted, "prune");
  expect((await runEngine(sandbox, last)).problems).toEqual([]);
  expectDeclared(sandbox, wanted, true);
  expectNoLeftovers(sandbox, wanted, baseline, madeByOthers);
  expectBystanders(sandbox, baseline);
  expect(await runEngine(sandbox, last)).toMatchObject({ problems: [], writes: [] });
}

it("matches the file after one clean run, whatever came before", {
  timeout: 600_000 + RUNS * 20_000,
}, async () => {
  const property = fc.asyncProperty(histories, (history) =>
    inSandbox(undefined, (sandbox) => live(sandbox, history)),
  );
  await fc.assert(property, { numRuns: RUNS, seed: SEED });
});
