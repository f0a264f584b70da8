import { type ChildProcess, spawn } from "node:child_process";
import { resolve } from "node:path";
import type { Change, ClusterReport, Finding, Report } from "../../src/model/plan.ts";
import type { Call, Credentials, Sandbox } from "../../src/sandbox/index.ts";
import { REGION } from "./config.ts";

export const CLI_PATH: string = resolve(process.env.IDRECON_DIST ?? "dist", "idrecon.js");

export interface RunOptions {
  /** `undefined` unsets a variable. */
  env?: Record<string, string | undefined>;
  stdin?: string;
  credentials?: Credentials;
}

/** A finished run of the CLI. What is drawn from `json` needs `-o json`. */
export class Run {
  code: number | null = null;
  signal: string | null = null;
  stdout = "";
  stderr = "";
  /** The requests that reached the sandbox while it ran. */
  calls: Call[] = [];

  /** Every attempt to write, refused ones included. */
  get writes(): Call[] {
    return this.calls.filter((call) => call.isWrite);
  }

  /** The operation of each of `writes`. */
  get written(): string[] {
    return this.writes.map((call) => call.operation);
  }

  /** Everything about the run, as the message of an assertion. */
  get output(): string {
    return `exit ${this.code ?? this.signal}\n--- stdout\n${this.stdout}\n--- stderr\n${this.stderr}`;
  }

  get json(): Report {
    try {
      return JSON.parse(this.stdout) as Report;
    } catch {
      throw new Error(`The run printed no JSON: ${this.output}`);
    }
  }

  /** The first cluster's report. */
  get cluster(): ClusterReport {
    const [cluster] = this.json.clusters;
    if (!cluster) throw new Error(`The run reported no cluster: ${this.output}`);
    return cluster;
  }

  get changes(): Change[] {
    return this.json.clusters.flatMap((cluster) => cluster.changes);
  }

  /** The action of each change that has one, by address. */
  get actions(): Record<string, string> {
    const pending = this.changes.filter((change) => change.action !== "none");
    return Object.fromEntries(pending.map((change) => [change.address, change.action]));
  }

  get findings(): Finding[] {
    return this.json.clusters.flatMap((cluster) => cluster.findings);
  }

  change(address: string): Change {
    const change = this.changes.find((other) => other.address === address);
    if (!change) throw new Error(`The run has no change ${address}: ${this.output}`);
    return change;
  }

  finding(code: string): Finding | undefined {
    return this.findings.find((finding) => finding.code === code);
  }

  callsTo(operation: string): Call[] {
    return this.calls.filter((call) => call.operation === operation);
  }
}

export interface RunningCli {
  child: ChildProcess;
  done: Promise<Run>;
}

/** An environment that holds nothing of the machine's and leads only to the sandbox. */
export function sandboxEnvironment(
  sandbox: Sandbox,
  home: string,
  options: RunOptions = {},
): Record<string, string | undefined> {
  const { accessKeyId, secretAccessKey } = options.credentials ?? sandbox.credentials;
  return {
    PATH: process.env.PATH,
    HOME: home,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL: sandbox.endpoint,
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    ...options.env,
  };
}

export function startCli(
  sandbox: Sandbox,
  cwd: string,
  args: string[],
  options: RunOptions = {},
): RunningCli {
  const firstCall = sandbox.calls.length;
  const child = spawn(process.execPath, [CLI_PATH, ...args], {
    cwd,
    env: sandboxEnvironment(sandbox, cwd, options),
  });
  const run = new Run();
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    run.stdout += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    run.stderr += text;
  });
  // A run may end without reading its input.
  child.stdin.on("error", () => {}).end(options.stdin);
  const done = new Promise<Run>((resolveRun, reject) => {
    child.on("error", reject);
    child.on("close", (code, signal) => {
      resolveRun(Object.assign(run, { code, signal, calls: sandbox.calls.slice(firstCall) }));
    });
  });
  return { child, done };
}
