// Checks the inputs, and names the artifact that plan will keep or that apply will fetch.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { GitHub } from "./github.mjs";
import { readInputs } from "./inputs.mjs";
import { pullRequest, setOutput, step } from "./runner.mjs";

const { GITHUB_SHA, RUNNER_TEMP } = process.env;

/** The newest plan for the last commit of the pull request whose merge made this commit. */
async function findReviewedPlan({ token, key }) {
  const github = new GitHub(token);
  const pulls = await github.list(`commits/${GITHUB_SHA}/pulls`);
  const merged = pulls.find((pull) => pull.merged_at && pull.merge_commit_sha === GITHUB_SHA);
  if (!merged) {
    throw new Error(
      `${GITHUB_SHA} is not the merge of a pull request, so it has no reviewed plan. Merge one, or give plan-file.`,
    );
  }
  const { number, head } = merged;
  const name = `${key}-${head.sha}`;
  const named = await github.list("actions/artifacts", { name }, (answer) => answer.artifacts);
  // Any run can give an artifact this name, one of another pull request or of a fork included.
  const isOfPull = (run) =>
    run?.head_sha === head.sha && run.head_branch === head.ref && run.head_repository_id === head.repo?.id;
  const [newest] = named
    .filter((artifact) => !artifact.expired && isOfPull(artifact.workflow_run))
    .sort((one, other) => other.created_at.localeCompare(one.created_at));
  if (!newest) {
    throw new Error(
      `Pull request #${number} has no saved plan ${name}: it was not made, has expired, or has another name or cluster. Run its plan again, or open a new pull request.`,
    );
  }
  console.log(`Applying the plan of pull request #${number}, from run ${newest.workflow_run.id}.`);
  return newest;
}

await step(async () => {
  const inputs = readInputs();
  setOutput("folder", mkdtempSync(join(RUNNER_TEMP, "idrecon-plan-")));
  if (inputs.command === "plan") {
    setOutput("artifact", `${inputs.key}-${pullRequest()?.head.sha ?? GITHUB_SHA}`);
  } else if (!inputs.planFile) {
    const artifact = await findReviewedPlan(inputs);
    setOutput("artifact", artifact.name);
    setOutput("run-id", artifact.workflow_run.id);
  }
});
