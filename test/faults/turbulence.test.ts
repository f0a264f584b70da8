import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, it } from "vitest";
import { ApiError, type Call, type Sandbox, type Snapshot, type State } from "../support/index.ts";
import { runEngine } from "./support/engine.ts";
import { endOf, inSandbox, JOURNEYS, startOf } from "./support/journeys.ts";

const ALWAYS = { times: Number.POSITIVE_INFINITY };

/** Picks each call but its first retry, so that every write meets the fault once. */
function firstAttempts(test: (call: Call) => boolean): (call: Call) => boolean {
  const struck = new Set<string>();
  return (call) => {
    const request = JSON.stringify([call.operation, call.params]);
    return test(call) && !struck.delete(request) && Boolean(struck.add(request));
  };
}

const isWrite = (call: Call): boolean => call.isWrite;
const serverError = () => Promise.reject(new ApiError(500, "InternalFailure", "Injected"));

function lagEverything({ settings }: Sandbox): void {
  Object.assign(settings, { eksReadLagMs: 150, iamReadLagMs: 150, iamPropagationMs: 200 });
}

function slowWork({ settings }: Sandbox): void {
  Object.assign(settings, { stackMs: 60, updateMs: 60 });
}

const WEATHER: Record<string, (sandbox: Sandbox) => unknown> = {
  "the reply to every write is lost": ({ faults }) => faults.dropReply(firstAttempts(isWrite), ALWAYS),
  "every write is made, and answered with a 500": (sandbox) => {
    sandbox.settings.stackReplaySucceeds = true;
    slowWork(sandbox);
    sandbox.faults.after(firstAttempts(isWrite), serverError, ALWAYS);
  },
  "every call is first refused with a 500": ({ faults }) =>
    faults.before(
      firstAttempts(() => true),
      serverError,
      ALWAYS,
    ),
  "reads lag behind writes": lagEverything,
};

const RACES = [
  { title: "in step", headStartMs: 0, arm: slowWork },
  { title: "one a little ahead", headStartMs: 120, arm: slowWork },
  {
    title: "while reads lag",
    headStartMs: 60,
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
        const runs = [
          runEngine(sandbox, command),
          sleep(headStartMs).then(() => runEngine(sandbox, command)),
        ];
        expect((await Promise.all(runs)).flatMap((run) => run.problems)).toEqual([]);
        expect(sandbox.snapshot()).toEqual(end);
      }),
  );
});
