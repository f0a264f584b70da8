import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished } from "vitest";
import type {
  ClusterScene,
  ClusterSpec,
  Faults,
  Sandbox,
  SandboxOptions,
  Scene,
} from "../../src/sandbox/index.ts";
import { startSandbox } from "../../src/sandbox/index.ts";
import { type ConfigSpec, clusterConfig } from "./config.ts";
import { type Run, type RunningCli, type RunOptions, startCli } from "./run.ts";

export interface BedOptions extends SandboxOptions {
  /** How `prod` starts. */
  cluster?: ClusterSpec;
}

/** A path, or what to write to a new file. */
export type ConfigFile = string | ConfigSpec;

/** A sandbox with the cluster `prod`, a temporary folder, and the built CLI pointed at both. */
export class Bed {
  readonly sandbox: Sandbox;
  readonly scene: Scene;
  readonly faults: Faults;
  readonly prod: ClusterScene;
  readonly dir: string = mkdtempSync(join(tmpdir(), "idrecon-test-"));
  /** Applies to every later run, as in `bed.runOptions.credentials = …`. */
  runOptions: RunOptions = {};
  readonly #started: RunningCli[] = [];
  #files = 0;

  constructor(sandbox: Sandbox, cluster?: ClusterSpec) {
    this.sandbox = sandbox;
    this.scene = sandbox.scene;
    this.faults = sandbox.faults;
    this.prod = this.scene.hasCluster("prod")
      ? this.scene.cluster("prod")
      : this.scene.addCluster("prod", cluster);
  }

  /** Writes a file in the folder and returns its path. */
  write(content: ConfigSpec | string | Uint8Array, name?: string): string {
    this.#files += 1;
    const path = join(this.dir, name ?? `cluster-${this.#files}.yaml`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      typeof content === "string" || content instanceof Uint8Array ? content : clusterConfig(content),
    );
    return path;
  }

  read(path: string): string {
    return readFileSync(resolve(this.dir, path), "utf8");
  }

  /** Starts the CLI without waiting for it, for a test that signals it. */
  start(args: string[], options: RunOptions = {}): RunningCli {
    const running = startCli(this.sandbox, this.dir, args, { ...this.runOptions, ...options });
    this.#started.push(running);
    return running;
  }

  /** Runs the CLI with exactly these arguments. */
  run(args: string[], options: RunOptions = {}): Promise<Run> {
    return this.start(args, options).done;
  }

  /** Runs a command, such as `delete` or `migrate pod-identity`, on a file. The output is JSON unless the flags say otherwise. */
  command(command: string, file: ConfigFile, ...flags: string[]): Promise<Run> {
    const path = typeof file === "string" ? file : this.write(file);
    const output = flags.some((flag) => /^(-o|--output)/.test(flag)) ? [] : ["-o", "json"];
    return this.run([...command.split(" "), "-f", path, ...output, ...flags]);
  }

  plan(file: ConfigFile, ...flags: string[]): Promise<Run> {
    return this.command("plan", file, ...flags);
  }

  /** Passes `--approve`. */
  apply(file: ConfigFile, ...flags: string[]): Promise<Run> {
    return this.command("apply", file, "--approve", ...flags);
  }

  /** Applies, and requires exit 0. */
  async expectApplied(file: ConfigFile, ...flags: string[]): Promise<Run> {
    const run = await this.apply(file, ...flags);
    expect(run.code, run.output).toBe(0);
    return run;
  }

  /** Requires that the plan is empty and that another apply writes nothing. */
  async expectSettled(file: ConfigFile, ...flags: string[]): Promise<void> {
    const plan = await this.plan(file, "--detailed-exitcode", ...flags);
    expect(plan.actions, plan.output).toEqual({});
    expect(plan.code, plan.output).toBe(0);
    const again = await this.expectApplied(file, ...flags);
    expect([...plan.written, ...again.written]).toEqual([]);
  }

  /** Happens by itself when the test ends. */
  async close(): Promise<void> {
    for (const { child } of this.#started) child.kill("SIGKILL");
    await Promise.allSettled(this.#started.map(({ done }) => done));
    await this.sandbox.close();
    rmSync(this.dir, { recursive: true, force: true });
    expect(this.sandbox.crashes, "exceptions in the sandbox or in a hook").toEqual([]);
  }
}

/** Call inside a test or `beforeEach`. Stacks and updates finish by the next request unless `settings` slows them. */
export async function startBed(options: BedOptions = {}): Promise<Bed> {
  const sandbox = await startSandbox({
    ...options,
    settings: { stackMs: 0, updateMs: 0, ...options.settings },
  });
  const bed = new Bed(sandbox, options.cluster);
  onTestFinished(() => bed.close());
  return bed;
}
