import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, it } from "vitest";
import { ApiError, type Call, type Sandbox, type Snapshot, type State } from "../support/index.ts";
import { HurriedLifetime, runEngine } from "./support/engine.ts";
import { endOf, inSandbox, JOURNEYS, startOf } from "./support/journeys.ts";

const ALWAYS = { times: Number.POSITIVE_INFINITY };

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
  Object.assign(settings, { eksReadLagMs: 150, iamReadLagMs: 150, iamPropagationMs: 200 });
}

function slowWork({ settings }: Sandbox): void {
  Object.assign(settings, { stackMs: 60, updateMs: 60 });
}

const WEATHER: Record<string, (sandbox: Sandbox) => unknown> = {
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

describe.each(JOURNEYS)("$title", (journey) => {
  const { command } = journey;
  let start: State;
  let end: Snapshot;
  beforeAll(async () => {
    start = await startOf(journey);
    end = (await endOf(start, command)).snapshot;
  });

  it.each(Object.entries(WEATHER))("ends as usual in one run when %s", (_title, arm) =>
    inSandbox(start, async (sandbox) => {
      arm(sandbox);
      expect((await runEngine(sandbox, command)).problems).toEqual([]);
      expect(sandbox.snapshot()).toEqual(end);
    }),
  );

  it.each(RACES)(
    "succeeds twice with the result of one when two run at once, $title",
    ({ arm, headStartMs }) =>
      inSandbox(start, async (sandbox) => {
        arm(sandbox);
        // Each has to outwait the other, on a busy machine too.
        const run = () => runEngine(sandbox, command, { lifetime: new HurriedLifetime(4) });
        const runs = [run(), sleep(headStartMs).then(run)];
        expect((await Promise.all(runs)).flatMap(({ problems }) => problems)).toEqual([]);
        expect(sandbox.snapshot()).toEqual(end);
      }),
  );
});
