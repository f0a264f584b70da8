import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { createProgress } from "../../src/cli/progress.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watch(live: boolean, size = { columns: 60, rows: 24 }) {
  const writes: string[] = [];
  const stream = { ...size, write: (text: string) => writes.push(text) } as unknown as NodeJS.WriteStream;
  const progress = createProgress(stream, { live, colour: false, manyClusters: !live });
  const about = (address: string) => ({ cluster: "prod", address, action: "create" as const });
  return {
    writes,
    progress,
    start: (address: string) => progress.onEvent({ type: "started", ...about(address) }),
    wait: (address: string, message: string) =>
      progress.onEvent({ type: "waiting", ...about(address), message }),
    finish: (address: string, error?: string) =>
      progress.onEvent({ type: "finished", ...about(address), result: error ? "failed" : "applied", error }),
    /** What a terminal shows once it has obeyed each "erase the line above". */
    screen(): string[] {
      const lines: string[] = [];
      for (const write of writes) {
        const erased = write.split("\r\x1b[A\x1b[2K");
        const text = erased.pop() ?? "";
        lines.splice(lines.length - erased.length, Infinity, ...text.split("\n").slice(0, -1));
      }
      return lines;
    },
  };
}

it("writes plain lines with a heartbeat, and each wait once", () => {
  const run = watch(false);
  run.start("role/irsa/apps/web");
  run.start("role/irsa/apps/web");
  run.wait("role/irsa/apps/web", "CREATE_IN_PROGRESS");
  run.wait("role/irsa/apps/web", "CREATE_IN_PROGRESS");
  vi.advanceTimersByTime(65_000);
  run.finish("role/irsa/apps/web", "denied\n::error::x");
  run.progress.log("::notice::y");
  vi.advanceTimersByTime(65_000);
  expect(run.writes.join("")).toMatchInlineSnapshot(`
    "creating  [prod] role/irsa/apps/web
    waiting   [prod] role/irsa/apps/web: CREATE_IN_PROGRESS
    still working on 1 change: [prod] role/irsa/apps/web (30s)
    still working on 1 change: [prod] role/irsa/apps/web (1m00s)
    failed    [prod] role/irsa/apps/web (1m05s): denied\\n::error::x
    \\::notice::y
    "
  `);
});

it("keeps finished lines above live ones, and leaves only them", () => {
  const run = watch(true);
  run.start("namespace/apps");
  const longAddress = `access-entry/arn:aws:iam::111122223333:role/${"long/".repeat(9)}ops`;
  run.start(longAddress);
  run.start("role/irsa/apps/web");
  run.wait("role/irsa/apps/web", "the stack is CREATE_IN_PROGRESS");
  run.wait(longAddress, "no room is left for this");
  vi.advanceTimersByTime(2000);
  run.finish("namespace/apps");
  run.progress.log("a warning");
  vi.advanceTimersByTime(1000);
  expect(run.screen().join("\n")).toMatchInlineSnapshot(`
    "created   namespace/apps (2s)
    a warning
    creating  access-entry/...long/long/long/long/long/ops \\ 3s
    creating  role/irsa/apps/web \\ 3s  the stack is CREATE_I..."
  `);
  run.progress.close();
  expect(run.screen()).toEqual(["created   namespace/apps (2s)", "a warning"]);
  expect(vi.getTimerCount()).toBe(0);
});

it("fits a small screen, and draws 4,000 changes in two writes", () => {
  const run = watch(true, { columns: 30, rows: 4 });
  const addresses = Array.from({ length: 4000 }, (_, index) => `pod-identity/apps/app-${index}`);
  addresses.forEach(run.start);
  vi.advanceTimersByTime(100);
  expect(run.screen().map((line) => line.length < 30)).toEqual([true, true, true]);
  expect(run.screen().at(-1)).toBe("... 3998 more running");
  for (const address of addresses) run.finish(address);
  expect(run.screen()).toHaveLength(4000);
  expect(run.writes).toHaveLength(2);
});

it.each([true, false])("holds no timer that keeps the process alive (live: %s)", (live) => {
  vi.useRealTimers();
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
  const before = timers();
  const run = watch(live);
  run.start("auth-mode");
  expect(timers()).toBe(before);
  run.progress.close();
});
