import { describe, expect, it } from "vitest";
import {
  accessEntry,
  ALWAYS,
  association,
  type Bed,
  grant,
  irsa,
  isWrite,
  roleArn,
  type RunningCli,
  startBed,
} from "../support/index.ts";
import { endStateOf } from "./support/end-state.ts";
import { argumentsOf, runEngine } from "./support/host.ts";
import { bedFor, endOf, scenario, startOf } from "./support/scenarios.ts";

/* What only the built CLI can show: signals, pipes and the deadline. */

const FILE = {
  serviceAccounts: [irsa("apps/reader")],
  associations: [association("apps/worker")],
  accessEntries: [accessEntry(roleArn("developers"), { accessPolicies: [grant("View")] })],
};

async function smallBed(): Promise<{ bed: Bed; apply: string[] }> {
  const bed = await startBed();
  bed.scene.addRole("developers");
  return { bed, apply: ["apply", "-f", bed.write(FILE), "--approve"] };
}

async function expectRerunToFinish({ sandbox }: Bed): Promise<void> {
  sandbox.faults.clear();
  sandbox.settings.stackMs = 0;
  sandbox.scene.settle();
  expect((await runEngine(sandbox, { name: "apply", file: FILE })).problems).toEqual([]);
}

describe("SIGKILL in the middle of the writes", () => {
  it.each(["a first apply", "a prune", "the migration to pod identity", "the migration to access entries"])(
    "is made good by running the same command again: %s",
    async (title) => {
      const { command } = scenario(title);
      const start = await startOf(scenario(title));
      const { snapshot, writes } = await endOf(start, command);
      const bed = await bedFor(start);
      const args = [...argumentsOf(command), "-f", bed.write(command.file ?? {})];

      const { child, done } = bed.start(args);
      bed.faults.after(isWrite, () => child.kill("SIGKILL") && "hang", { nth: Math.ceil(writes / 2) });
      expect((await done).signal).toBe("SIGKILL");
      expect(endStateOf(bed.sandbox)).not.toEqual(snapshot);

      const rerun = await bed.run(args);
      expect(rerun.code, rerun.output).toBe(0);
      expect(endStateOf(bed.sandbox)).toEqual(snapshot);
    },
  );
});

describe("an interruption", () => {
  it.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const)(
    "by %s lets the write in flight finish, starts no other, and exits %i",
    async (signal, code) => {
      const bed = await startBed();
      const file = bed.write({ serviceAccounts: [irsa("apps/reader", { roleOnly: true })] });
      const { child, done } = bed.start(["apply", "-f", file, "--approve", "-o", "json"]);
      bed.faults.after("CreateOpenIDConnectProvider", () => {
        child.kill(signal);
        return untilPrinted(child, "Interrupted");
      });

      const run = await done;
      expect(run.code, run.output).toBe(code);
      expect(run.writes).toMatchObject([{ operation: "CreateOpenIDConnectProvider", status: 200 }]);
      expect(run.change("oidc-provider").result).toBe("applied");
      expect(run.change("role/irsa/apps/reader").result).toBe("skipped");
    },
  );

  it("does not wait for a stack or a call that hangs, and reports what was done", async () => {
    const { bed, apply } = await smallBed();
    bed.sandbox.settings.stackMs = 600_000;
    bed.faults.hang("CreateAccessEntry", ALWAYS);
    const { child, done } = bed.start([...apply, "-o", "json"]);
    bed.faults.after("CreateStack", () => child.kill("SIGINT"), { nth: 2 });

    const run = await done;
    expect(run.code, run.output).toBe(130);
    expect(run.change("oidc-provider").result).toBe("applied");
    expect(run.change("role/irsa/apps/reader").result).toBe("failed");
    expect(run.change("service-account/apps/reader").result).toBe("skipped");
    await expectRerunToFinish(bed);
  });

  it("of a plan never reads as no changes", async () => {
    const { bed } = await smallBed();
    const { child, done } = bed.start(["plan", "-f", bed.write(FILE)]);
    bed.faults.before("DescribeStacks", () => child.kill("SIGTERM") && "hang");

    const run = await done;
    expect(run.code, run.output).toBe(143);
    expect(run.stdout).toContain("Incomplete plan");
  });
});

function untilPrinted({ stderr }: RunningCli["child"], text: string): Promise<void> {
  return new Promise((resolve) => stderr?.on("data", (chunk: string) => chunk.includes(text) && resolve()));
}

describe("a reader that has gone", () => {
  it("does not stop the writes", async () => {
    const { bed, apply } = await smallBed();
    const { child, done } = bed.start([...apply, "-v"]);
    child.stdout?.destroy();
    child.stderr?.destroy();

    expect((await done).code).toBe(0);
    expect(await runEngine(bed.sandbox, { name: "apply", file: FILE })).toMatchObject({
      problems: [],
      writes: [],
    });
  });
});

describe("--timeout", () => {
  it("ends a run that a stack, a hung call and endless throttling hold up, and says so for each", async () => {
    const { bed, apply } = await smallBed();
    bed.sandbox.settings.stackMs = 600_000;
    bed.faults.hang("CreateAccessEntry", ALWAYS);
    bed.faults.fail("create namespaces", { code: "TooManyRequests", ...ALWAYS });

    const run = await bed.run([...apply, "-o", "json", "--timeout", "6s"]);
    expect(run.code, run.output).toBe(1);
    for (const address of [
      "role/pod-identity/apps/worker",
      `access-entry/${roleArn("developers")}`,
      "namespace/apps",
    ]) {
      const { error, blocked } = run.change(address);
      expect(error ?? blocked?.message, run.output).toContain("--timeout (6s) ran out");
    }
    await expectRerunToFinish(bed);
  });

  it("ends a run whose kubeconfig plugin never answers", async () => {
    const { bed, apply } = await smallBed();
    // The plugin outlives every limit, but not the process that started it.
    const waitForParent = "process.stdin.resume()";
    const exec = {
      apiVersion: "client.authentication.k8s.io/v1",
      command: process.execPath,
      args: ["-e", waitForParent],
    };
    const kubeconfig = JSON.stringify({
      "current-context": "prod",
      contexts: [{ name: "prod", context: { cluster: "prod", user: "me" } }],
      clusters: [{ name: "prod", cluster: { server: bed.sandbox.endpoint } }],
      users: [{ name: "me", user: { exec } }],
    });

    const run = await bed.run([
      ...apply,
      "--kubeconfig",
      bed.write(kubeconfig, "kubeconfig"),
      "--timeout",
      "4s",
    ]);
    expect(run.code, run.output).toBe(1);
    expect(run.stdout).toContain("--timeout (4s) ran out during the making of a Kubernetes token");
  });
});
