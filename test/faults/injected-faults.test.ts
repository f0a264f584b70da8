import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, it } from "vitest";
import { ALWAYS, ApiError, type Call, type Sandbox, type Snapshot, type State } from "../support/index.ts";
import { endStateOf } from "./support/end-state.ts";
import { FastLifetime, runEngine } from "./support/host.ts";
import { endOf, inSandbox, SCENARIOS, scenario, startOf } from "./support/scenarios.ts";

/** Picks each write but not its retry. */
function firstAttempts(): (call: Call) => boolean {
  const struck = new Set<string>();
  return (call) => {
    const request = JSON.stringify([call.operation, call.params]);
    return call.isWrite && !struck.delete(request) && Boolean(struck.add(request));
  };
}

const serverError = () => Promise.reject(new ApiError(500, "InternalFailure", "Injected"));

function lagEverything({ settings }: Sandbox): void {
  Object.assign(settings, {
    eksReadLagMs: 150,
    iamReadLagMs: 150,
    stackReadLagMs: 150,
    iamPropagationMs: 200,
  });
}

function slowWork({ settings }: Sandbox): void {
  Object.assign(settings, { stackMs: 60, updateMs: 60 });
}

const FAULTS: Record<string, (sandbox: Sandbox) => unknown> = {
  "stack reads are stale, and name no operation": (sandbox) => {
    slowWork(sandbox);
    Object.assign(sandbox.settings, { stackReadLagMs: 40, stacksShowOperations: false });
  },
  "the reply to every write is lost": ({ faults }) => faults.dropReply(firstAttempts(), ALWAYS),
  "every write is made, and answered with a 500": (sandbox) => {
    sandbox.settings.stackReplaySucceeds = true;
    slowWork(sandbox);
    sandbox.faults.after(firstAttempts(), serverError, ALWAYS);
  },
  "reads lag, and every write is first refused with a 500": (sandbox) => {
    lagEverything(sandbox);
    sandbox.faults.before(firstAttempts(), serverError, ALWAYS);
  },
};

const RACES = [
  { title: "in step", headStartMs: 0, arm: slowWork },
  {
    title: "one ahead while reads lag",
    headStartMs: 100,
    arm(sandbox: Sandbox) {
      slowWork(sandbox);
      lagEverything(sandbox);
    },
  },
];

describe.each(SCENARIOS)("$title", (each) => {
  const { command } = each;
  let start: State;
  let end: Snapshot;
  beforeAll(async () => {
    start = await startOf(each);
    end = (await endOf(start, command)).snapshot;
  });

  it.each(Object.entries(FAULTS))("ends as usual in one run when %s", (_title, arm) =>
    inSandbox(start, async (sandbox) => {
      arm(sandbox);
      expect((await runEngine(sandbox, command)).problems).toEqual([]);
      expect(endStateOf(sandbox)).toEqual(end);
    }),
  );

  it.each(RACES)(
    "succeeds twice with the result of one when two run at once, $title",
    ({ arm, headStartMs }) =>
      inSandbox(start, async (sandbox) => {
        arm(sandbox);
        // Each has to outwait the other, on a busy machine too.
        const run = () => runEngine(sandbox, command, { lifetime: new FastLifetime(4) });
        const runs = [run(), sleep(headStartMs).then(run)];
        expect((await Promise.all(runs)).flatMap(({ problems }) => problems)).toEqual([]);
        expect(endStateOf(sandbox)).toEqual(end);
      }),
  );
});

it("does not bring back a role that another run renames between the reads of its stack and of IAM", async () => {
  const renaming = scenario("a forced replacement");
  await inSandbox(await startOf(renaming), async (sandbox) => {
    const readsOldRole = ({ operation, params }: Call): boolean =>
      operation === "GetAccountAuthorizationDetails" || String(params.RoleName).startsWith("old-");
    const slowKey = "SLOWRUN";
    let other: Promise<unknown> | undefined;
    const overtake = () => (other ??= runEngine(sandbox, renaming.command));
    sandbox.faults.before((call) => call.accessKeyId === slowKey && readsOldRole(call), overtake, ALWAYS);

    const credentials = { ...sandbox.credentials, accessKeyId: slowKey };
    expect((await runEngine({ ...sandbox, credentials }, renaming.command)).problems).toEqual([]);
    expect(other).toBeDefined();
    expect([...sandbox.scene.state.roles.keys()].filter((name) => name.startsWith("old-"))).toEqual([]);
  });
});
