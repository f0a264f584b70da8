import { beforeEach, expect, test } from "vitest";
import { parse } from "yaml";
import { association, type Bed, roleArn, startBed } from "../support/index.ts";
import { blocksOf, pipelineFiles } from "./examples.ts";
import { runScript } from "./scripts.ts";

let bed: Bed;

beforeEach(async () => {
  bed = await startBed();
  bed.write({ associations: [association("shop/orders")] }, "clusters/prod.yaml");
});

function githubScript(job: string): string {
  const { jobs } = parse(pipelineFiles().get(`.github/workflows/identity-${job}.yaml`)!);
  const steps: { run?: string }[] = jobs[job].steps;
  return steps.flatMap(({ run }) => (run?.startsWith("idrecon ") ? [run] : [])).join("\n");
}

function gitlabScript(job: string): string {
  return parse(pipelineFiles().get(".gitlab-ci.yml")!)[job].script.join("\n");
}

test.each([
  { host: "GitHub", script: githubScript },
  { host: "GitLab", script: gitlabScript },
])("the $host jobs apply the reviewed plan and no other, and notice drift", async ({ script }) => {
  expect(await runScript(bed, script("plan"))).toBe(0);
  expect(await runScript(bed, script("apply"))).toBe(0);
  expect(bed.prod.association("shop/orders")).toBeDefined();
  expect(await runScript(bed, script("drift"))).toBe(0);

  bed.write({ associations: [association("shop/orders"), association("shop/unseen")] }, "clusters/prod.yaml");
  expect(await runScript(bed, script("apply"))).toBe(1);
  expect(await runScript(bed, script("drift"))).toBe(2);
});

test("one file of a fleet plans as one role and applies as another", async () => {
  for (const stage of ["plan", "apply"]) bed.scene.addRole(`idrecon-${stage}`);
  const header = blocksOf("docs/ci.md", "yaml").find((block) => block.includes("${STAGE}"))!;
  bed.write(
    `${header}iam: ${JSON.stringify({ podIdentityAssociations: [association("shop/orders")] })}`,
    "clusters/prod.yaml",
  );
  expect(
    await runScript(bed, blocksOf("docs/ci.md", "sh").find((block) => block.startsWith("STAGE="))!),
  ).toBe(0);
  const callersOf = (operation: string) =>
    bed.sandbox.calls.filter((call) => call.operation === operation).map(({ caller }) => caller);
  expect(callersOf("DescribeCluster")[0]).toBe(roleArn("idrecon-plan"));
  expect(callersOf("CreateStack")).toEqual([roleArn("idrecon-apply")]);
});
