import { describe, expect, it } from "vitest";
import { snapshotOf } from "../../src/sandbox/snapshot.ts";
import { ALWAYS, type Call, isWrite, type Sandbox, type State } from "../support/index.ts";
import { addClusters, BLUE, JOURNEY, podGrants } from "./support/blue-green.ts";
import { endStateOf } from "./support/end-state.ts";
import { runEngine } from "./support/host.ts";
import { inSandbox, SCENARIOS, type Scenario, startOf } from "./support/scenarios.ts";
import { common, missingGrants, grantsIn } from "./support/grants.ts";

/*
 * idrecon keeps nothing of its own, so all that a crash leaves is the cloud as it stood at that moment.
 * One run therefore yields every crash: the sandbox's state is copied on both sides of each write.
 */

interface Crash {
  title: string;
  state: State;
}

/** A moment that leaves the same state as an earlier one is left out. */
function recordCrashes(sandbox: Sandbox): Crash[] {
  const crashes: Crash[] = [];
  const seen = new Set<string>();
  const record = (moment: string) => (call: Call) => {
    const state = structuredClone(sandbox.rawState);
    const key = JSON.stringify([snapshotOf(state), state.jobs.length]);
    if (!seen.has(key)) crashes.push({ title: `${moment} ${call.operation} (#${crashes.length})`, state });
    seen.add(key);
  };
  sandbox.faults.before(isWrite, record("before"), ALWAYS);
  sandbox.faults.after(isWrite, record("after"), ALWAYS);
  return crashes;
}

/** What the crashed run set going is still in progress when the rerun plans. It ends once that waits or writes. */
function prolongWork(sandbox: Sandbox): void {
  const { jobs } = sandbox.rawState;
  for (const job of jobs) job.dueAt = Date.now() + 60_000;
  const seen = new Set<string>();
  const isPastPlanning = (call: Call): boolean => {
    const request = JSON.stringify([call.operation, call.params]);
    return call.isWrite || seen.has(request) || !seen.add(request);
  };
  if (jobs.length > 0) sandbox.faults.before(isPastPlanning, () => sandbox.scene.settle());
}

function watchGrants(sandbox: Sandbox, lasting: string[]): Set<string> {
  const lost = new Set<string>();
  const look = () => {
    for (const grant of missingGrants(sandbox, lasting)) lost.add(grant);
  };
  look();
  sandbox.faults.before(isWrite, look, ALWAYS);
  return lost;
}

function traverse(start: State, { command, deny }: Scenario) {
  return inSandbox(start, async (sandbox) => {
    const before = grantsIn(sandbox);
    const crashes = recordCrashes(sandbox);
    const { problems, plan } = await runEngine(sandbox, command, { deny });
    expect(problems).toEqual([]);
    return { crashes, plan, end: endStateOf(sandbox), kept: common(before, grantsIn(sandbox)) };
  });
}

describe("a run that dies just before or just after any write", () => {
  it.each(SCENARIOS)(
    "is finished by a rerun, under the same plan and rules: $title",
    { timeout: 300_000 },
    async (scenario) => {
      const { command, deny, outage = [] } = scenario;
      const { crashes, plan: saved, end, kept } = await traverse(await startOf(scenario), scenario);
      const lasting = kept.filter((grant) => !outage.some((subject) => grant.startsWith(`${subject} has`)));
      expect(crashes.length).toBeGreaterThan(5);
      expect(lasting).not.toEqual([]);

      for (const { title, state } of crashes) {
        await inSandbox(state, async (sandbox) => {
          prolongWork(sandbox);
          const lost = watchGrants(sandbox, lasting);
          expect((await runEngine(sandbox, command, { saved, deny })).problems, title).toEqual([]);
          sandbox.scene.settle();
          expect([...lost], title).toEqual([]);
          expect(endStateOf(sandbox), title).toEqual(end);
          expect(await runEngine(sandbox, command), title).toMatchObject({ problems: [], writes: [] });
        });
      }
    },
  );
});

describe("a move from blue to green that dies on the way", () => {
  it.each(["stack", "iam"] as const)("keeps ids and access: --roles %s", { timeout: 600_000 }, (roles) =>
    inSandbox(undefined, async (unbroken) => {
      addClusters(unbroken.scene);
      expect((await runEngine(unbroken, { name: "apply", file: BLUE, roles })).problems).toEqual([]);
      const crashes = recordCrashes(unbroken);

      for (const [leg, step] of Object.entries(JOURNEY)) {
        const command = { ...step, roles };
        const before = new Set(podGrants(unbroken));
        const { problems, plan: saved } = await runEngine(unbroken, command);
        expect(problems, leg).toEqual([]);
        const lasting = podGrants(unbroken).filter((grant) => before.has(grant));
        expect(lasting.length >= 7, leg).toBe(leg !== "green goes");
        const moments = crashes.splice(0);
        expect(moments.length, leg).toBeGreaterThan(2);

        for (const { title, state } of moments) {
          await inSandbox(state, async (sandbox) => {
            const look = () => expect(podGrants(sandbox), title).toEqual(expect.arrayContaining(lasting));
            look();
            prolongWork(sandbox);
            sandbox.faults.before(isWrite, look, ALWAYS);
            expect((await runEngine(sandbox, command, { saved })).problems, `${leg}: ${title}`).toEqual([]);
            sandbox.scene.settle();
            look();
            expect(sandbox.snapshot(), `${leg}: ${title}`).toEqual(unbroken.snapshot());
          });
        }
      }
      expect(unbroken.snapshot().stacks).toEqual([]);
      expect(unbroken.scene.role("ledger")).toBeUndefined();
    }),
  );
});
