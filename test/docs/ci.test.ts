import { readFileSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { parse } from "yaml";
import { startGitHub } from "../action/github.ts";
import { ACTION, Runner } from "../action/runner.ts";
import { association, type Bed, roleArn, startBed } from "../support/index.ts";
import { blocksOf, pipelineFiles } from "./examples.ts";
import { runScript } from "./scripts.ts";

let bed: Bed;

beforeEach(async () => {
  bed = await startBed();
  bed.write({ associations: [association("shop/orders")] }, "clusters/prod.yaml");
});

/** Runs one job of a pipeline, and gives idrecon's exit code. */
type RunJob = (job: "plan" | "apply" | "drift") => Promise<number | string>;

async function onGitHub(): Promise<RunJob> {
  const runner = new Runner(bed, await startGitHub());
  return async (job) => {
    const { jobs } = parse(pipelineFiles().get(`.github/workflows/identity-${job}.yaml`)!);
    const inputs = jobs[job].steps.at(-1).with;
    const { outputs } = await (job === "plan" ? runner.onPullRequest(inputs) : runner.onMain(inputs));
    return Number.parseInt(outputs["exit-code"]!, 10);
  };
}

async function onGitLab(): Promise<RunJob> {
  return (job) => runScript(bed, parse(pipelineFiles().get(".gitlab-ci.yml")!)[job].script.join("\n"));
}

test.each([
  { host: "GitHub", start: onGitHub },
  { host: "GitLab", start: onGitLab },
])("the $host jobs apply the reviewed plan and no other, and notice drift", async ({ start }) => {
  const runJob = await start();
  expect(await runJob("plan")).toBe(0);
  expect(await runJob("apply")).toBe(0);
  expect(bed.prod.association("shop/orders")).toBeDefined();
  expect(await runJob("drift")).toBe(0);

  bed.write({ associations: [association("shop/orders"), association("shop/unseen")] }, "clusters/prod.yaml");
  expect(await runJob("apply")).toBe(1);
  expect(await runJob("drift")).toBe(2);
});

test("the reference names each input and output of the Action", () => {
  const rows = readFileSync("docs/reference/ci.md", "utf8")
    .match(/^\| `[^|]*/gm)!
    .join("");
  for (const name of Object.keys({ ...ACTION.inputs, ...ACTION.outputs }))
    expect(rows).toContain(`\`${name}\``);
});

test("one file of a fleet plans as one role and applies as another", async () => {
  for (const stage of ["plan", "apply"]) bed.scene.addRole(`idrecon-${stage}`);
  const header = blocksOf("docs/reference/ci.md", "yaml").find((block) => block.includes("${STAGE}"))!;
  bed.write(
    `${header}iam: ${JSON.stringify({ podIdentityAssociations: [association("shop/orders")] })}`,
    "clusters/prod.yaml",
  );
  expect(
    await runScript(bed, blocksOf("docs/reference/ci.md", "sh").find((block) => block.startsWith("STAGE="))!),
  ).toBe(0);
  const callersOf = (operation: string) =>
    bed.sandbox.calls.filter((call) => call.operation === operation).map(({ caller }) => caller);
  expect(callersOf("DescribeCluster")[0]).toBe(roleArn("idrecon-plan"));
  expect(callersOf("CreateStack")).toEqual([roleArn("idrecon-apply")]);
});
