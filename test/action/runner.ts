import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { parse } from "yaml";
import { type Bed, CLI_PATH, sandboxEnvironment } from "../support/index.ts";
import { type GitHubStandIn, JOB_TOKEN, REPOSITORY } from "./github.ts";

export type Values = Record<string, string>;

interface Step {
  id?: string;
  if?: string;
  run?: string;
  uses?: string;
  env?: Values;
  with?: Values;
}

export const ACTION: {
  inputs: Record<string, { default?: string }>;
  outputs: Record<string, { value: string }>;
  runs: { steps: Step[] };
} = parse(readFileSync("action.yml", "utf8"));

export interface Job {
  failed: boolean;
  log: string;
  summary: string;
  outputs: Values;
}

const mapValues = <T>(values: Record<string, T>, map: (value: T) => string): Values =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, map(value)]));

/** Runs the steps of action.yml as GitHub's runner does. The install is left to `check:install`. */
export class Runner {
  /** The process of the step that is running. */
  process?: ChildProcess;
  readonly #bed: Bed;
  readonly #github: GitHubStandIn;
  #runs = 0;

  constructor(bed: Bed, github: GitHubStandIn) {
    this.#bed = bed;
    this.#github = github;
  }

  onPullRequest(inputs: Values, pull = this.#github.pull): Promise<Job> {
    return this.#run(inputs, "e".repeat(40), { pull_request: structuredClone(pull) });
  }

  onMain(inputs: Values, sha = this.#github.merge()): Promise<Job> {
    return this.#run(inputs, sha, {});
  }

  async #run(given: Values, sha: string, event: { pull_request?: GitHubStandIn["pull"] }): Promise<Job> {
    this.#runs += 1;
    const id = this.#runs;
    const file = (name: string, content = "") => this.#bed.write(content, `run-${id}/${name}`);
    const context: Values = { "github.token": JOB_TOKEN, "steps.install.outputs.cli": CLI_PATH };
    const fill = (value: unknown) =>
      String(value).replaceAll(/\$\{\{ (?:!cancelled\(\) && )?(.*?) \}\}/g, (_, name) => context[name] ?? "");
    const inputs = { ...mapValues(ACTION.inputs, (input) => fill(input.default ?? "")), ...given };
    context["toJSON(inputs)"] = JSON.stringify(inputs, null, 2);
    for (const [name, value] of Object.entries(inputs)) context[`inputs.${name}`] = value;
    const env = {
      GITHUB_ACTION_PATH: resolve("."),
      GITHUB_API_URL: this.#github.url,
      GITHUB_SERVER_URL: this.#github.url,
      GITHUB_REPOSITORY: REPOSITORY,
      GITHUB_RUN_ID: String(id),
      GITHUB_SHA: sha,
      GITHUB_EVENT_PATH: file("event.json", JSON.stringify(event)),
      GITHUB_STEP_SUMMARY: file("summary.md"),
      RUNNER_TEMP: dirname(file("summary.md")),
    };

    let failed = false;
    let log = "";
    for (const step of ACTION.runs.steps) {
      const isSkipped = (failed && !step.if?.includes("!cancelled()")) || !fill(step.if ?? true);
      if (isSkipped || step.id === "install") continue;
      const options = mapValues(step.with ?? {}, fill);
      if (step.uses?.startsWith("actions/upload-artifact@")) {
        this.#upload(options, id, event.pull_request?.head ?? { sha, ref: "main", repo: { id: 1 } });
      } else if (step.uses?.startsWith("actions/download-artifact@")) {
        this.#download(options);
      } else {
        const GITHUB_OUTPUT = file(`${step.id}.txt`);
        const result = await this.#bash(fill(step.run), {
          ...env,
          ...mapValues(step.env!, fill),
          GITHUB_OUTPUT,
        });
        failed ||= result.code !== 0;
        log += result.log;
        for (const [, name, , value] of this.#bed
          .read(GITHUB_OUTPUT)
          .matchAll(/^([\w-]+)<<(\S+)\n(.*?)\n\2$/gms)) {
          context[`steps.${step.id}.outputs.${name}`] = value!;
        }
      }
    }
    const outputs = mapValues(ACTION.outputs, ({ value }) => fill(value));
    return { failed, log, outputs, summary: this.#bed.read(env.GITHUB_STEP_SUMMARY) };
  }

  async #bash(script: string, env: Values): Promise<{ code: unknown; log: string }> {
    const { dir, sandbox } = this.#bed;
    const child = spawn("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", script], {
      cwd: dir,
      env: sandboxEnvironment(sandbox, dir, { env }),
    });
    this.process = child;
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    return { code, log: stderr + stdout };
  }

  #upload({ name, path }: Values, id: number, head: GitHubStandIn["pull"]["head"]): void {
    this.#github.artifacts.push({
      name: name!,
      expired: false,
      created_at: new Date(id * 1000).toISOString(),
      workflow_run: { id, head_sha: head.sha, head_branch: head.ref, head_repository_id: head.repo.id },
      files: { [basename(path!)]: readFileSync(path!, "utf8") },
    });
  }

  #download(options: Values): void {
    const { files } = this.#github.artifacts.find(
      ({ name, workflow_run }) => name === options.name && String(workflow_run.id) === options["run-id"],
    )!;
    for (const [name, content] of Object.entries(files)) writeFileSync(join(options.path!, name), content);
  }
}
