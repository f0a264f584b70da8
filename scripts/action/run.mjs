// Runs idrecon once, so that the comment, the summary and the saved plan are the same plan.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { keepComment } from "./comment.mjs";
import { GitHub } from "./github.mjs";
import { readInputs } from "./inputs.mjs";
import { addSummary, environmentWithout, pullRequest, setOutput, step } from "./runner.mjs";

const { CLI, FOLDER } = process.env;
const savedPlan = join(FOLDER, "plan.json");

async function runCli({ command, flags }, ...ownFlags) {
  // Ours come first, where a flag of the user's that lacks its value cannot swallow one.
  const args = [CLI, command, "--output=markdown", "--annotate=github", ...ownFlags, ...flags];
  // The inputs hold the token, which --expand-env could otherwise put in a comment.
  const env = environmentWithout(/^INPUTS$/);
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  // A cancelled job signals only this process.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
  const [report, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
  const markdown = report || "**idrecon ended with no report.** See the job's log.\n";
  process.stdout.write(markdown);
  addSummary(markdown);
  process.exitCode = code ?? 1;
  setOutput("exit-code", process.exitCode);
  return markdown;
}

async function plan(inputs) {
  const markdown = await runCli(inputs, `--out=${savedPlan}`);
  const pull = pullRequest();
  // If this fails the plan is not handed over, as the comment would show another.
  if (pull && inputs.comment) await keepComment(new GitHub(inputs.token), pull, inputs.key, markdown);
  if (!existsSync(savedPlan)) return;
  setOutput("plan-file", savedPlan);
  const changes = JSON.parse(readFileSync(savedPlan, "utf8")).clusters.flatMap((cluster) => cluster.changes);
  const hasChanges = changes.some(({ action, blocked }) => action !== "none" || blocked);
  if (hasChanges || [0, 2].includes(process.exitCode)) setOutput("changes", hasChanges);
}

await step(async () => {
  const inputs = readInputs();
  if (inputs.command === "plan") await plan(inputs);
  else await runCli(inputs, "--approve", `--plan=${inputs.planFile || savedPlan}`);
});
