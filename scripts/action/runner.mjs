// What a step reads from GitHub's runner and tells it. The Action runs before any install, so it imports only Node.
import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";

export function setOutput(name, value) {
  const end = randomUUID();
  appendFileSync(process.env.GITHUB_OUTPUT, `${name}<<${end}\n${value}\n${end}\n`);
}

export function addSummary(markdown) {
  appendFileSync(process.env.GITHUB_STEP_SUMMARY, markdown);
}

/** Undefined unless a pull request started the workflow. */
export function pullRequest() {
  return JSON.parse(readFileSync(process.env.GITHUB_EVENT_PATH, "utf8")).pull_request;
}

export function runUrl() {
  const { GITHUB_SERVER_URL, GITHUB_REPOSITORY, GITHUB_RUN_ID } = process.env;
  return `${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}/actions/runs/${GITHUB_RUN_ID}`;
}

export function environmentWithout(names) {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !names.test(name)));
}

/** Runs a step's work, and shows its failure as an annotation. */
export async function step(work) {
  try {
    await work();
  } catch (error) {
    console.log(`::error title=idrecon::${error.message.replaceAll(/[%\r\n]/g, encodeURIComponent)}`);
    process.exitCode = 1;
  }
}
