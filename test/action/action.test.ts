import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { association, type Bed, startBed } from "../support/index.ts";
import { type GitHubStandIn, JOB_TOKEN, startGitHub, USER_TOKEN } from "./github.ts";
import { ACTION, Runner } from "./runner.ts";

const PLAN = { command: "plan", files: "clusters/" };
const APPLY = { command: "apply", files: "clusters/" };

let bed: Bed;
let github: GitHubStandIn;
let runner: Runner;

const declare = (...keys: string[]) =>
  bed.write({ associations: keys.map((key) => association(key)) }, "clusters/prod.yaml");
const writes = () => bed.sandbox.calls.filter((call) => call.isWrite);

beforeEach(async () => {
  bed = await startBed();
  github = await startGitHub();
  runner = new Runner(bed, github);
  declare("shop/orders");
});

test("one comment follows the pull request, and the merge applies its last plan", async () => {
  const first = await runner.onPullRequest(PLAN);
  expect(first.outputs, first.log).toMatchObject({ "exit-code": "0", changes: "true" });
  expect(first.summary).toContain("pod-identity/shop/orders");
  expect(github.comments[0]!.body).toContain(first.summary);

  declare("shop/orders", "shop/carts");
  github.pull.head.sha = "b".repeat(40);
  await runner.onPullRequest(PLAN);
  expect(github.comments.map(({ body }) => body)).toEqual([expect.stringMatching(/shop\/carts.*b{40}/s)]);
  expect(writes()).toEqual([]);

  const applied = await runner.onMain(APPLY);
  expect(applied.failed, applied.log).toBe(false);
  expect(applied.summary).toContain("pod-identity/shop/carts");
  expect(bed.prod.association("shop/carts")).toBeDefined();
  expect((await runner.onMain(PLAN)).outputs.changes).toBe("false");
});

test("a blocked plan is posted, annotated and kept, and fails the job", async () => {
  const missing = { permissionPolicyARNs: ["arn:aws:iam::111122223333:policy/missing"] };
  bed.write({ associations: [association("shop/orders", missing)] }, "clusters/prod.yaml");
  const job = await runner.onPullRequest(PLAN);
  expect(job).toMatchObject({ failed: true, outputs: { "exit-code": "1", changes: "true" } });
  expect(job.log).toMatch(/^::error file=clusters\/prod\.yaml,line=\d+.*policy\/missing/m);
  expect(github.comments[0]!.body).toContain("policy/missing");
  expect(github.artifacts.map(({ name }) => name)).toEqual([job.outputs.artifact]);
});

test.each([
  { fault: "a bad file", file: "kind: ClusterConfig\nmetadata: [", args: "" },
  { fault: "an unknown flag", args: "--prnue" },
  { fault: "another account", args: "--expect-account 444455556666" },
])("$fault replaces the last plan in the comment, and is not called unchanged", async ({ file, args }) => {
  await runner.onPullRequest(PLAN);
  github.pull.head.sha = "b".repeat(40);
  if (file) bed.write(file, "clusters/prod.yaml");
  const job = await runner.onPullRequest({ ...PLAN, args });
  expect(job).toMatchObject({ failed: true, outputs: { "exit-code": "1", changes: "" } });
  expect(github.comments).toHaveLength(1);
  expect(github.comments[0]!.body).not.toContain("shop/orders");

  declare("shop/orders");
  expect((await runner.onMain(APPLY)).failed).toBe(true);
  expect(writes()).toEqual([]);
});

test("each name and cluster has its own comment and plan", async () => {
  await runner.onPullRequest({ ...PLAN, cluster: "prod" });
  await runner.onPullRequest({ ...PLAN, name: "--> a/b", args: "--exclude '*'" });
  await runner.onPullRequest({ ...PLAN, name: "quiet", comment: "false" });
  expect(github.comments).toHaveLength(2);
  for (const { name } of github.artifacts) expect(name).toMatch(/^[\w-]+$/);
  expect((await runner.onMain({ ...APPLY, name: "--> a/b" })).failed).toBe(true);
  expect(writes()).toEqual([]);
  expect((await runner.onMain({ ...APPLY, cluster: "prod" })).failed).toBe(false);
});

test.each([JOB_TOKEN, USER_TOKEN])("with %s, only its own comment is edited, on any page", async (token) => {
  await runner.onPullRequest({ ...PLAN, token });
  const copied = github.comments[0]!.body;
  const user = { login: "somebody", type: "User" };
  github.comments.unshift(
    ...Array.from({ length: 100 }, (_, index) => ({ id: index + 2, user, body: copied })),
  );
  declare("shop/carts");
  await runner.onPullRequest({ ...PLAN, token });
  expect(github.comments.map(({ body }) => body !== copied).indexOf(true)).toBe(100);
  expect(github.comments).toHaveLength(101);
});

test("a late plan of an earlier commit leaves the comment alone", async () => {
  const earlier = structuredClone(github.pull);
  github.pull.head.sha = "b".repeat(40);
  expect((await runner.onPullRequest(PLAN, earlier)).failed).toBe(false);
  expect(github.comments).toEqual([]);
});

test("a plan that could not be shown is not handed over", async () => {
  github.isReadOnly = true;
  const job = await runner.onPullRequest(PLAN);
  expect(job.failed).toBe(true);
  expect(job.log).toMatch(/^::error .*403.*Check the job's permissions/m);
  expect(github.artifacts).toEqual([]);
});

test("apply takes no plan but the merged pull request's", async () => {
  const { outputs } = await runner.onPullRequest(PLAN);
  const [artifact] = github.artifacts;
  expect((await runner.onMain(APPLY, github.pull.head.sha)).log).toContain("not the merge of a pull request");
  const others = [{ head_sha: "b".repeat(40) }, { head_branch: "other" }, { head_repository_id: 2 }];
  github.artifacts.push(
    ...others.map((other) => ({ ...artifact!, workflow_run: { ...artifact!.workflow_run, ...other } })),
  );
  artifact!.expired = true;
  expect(await runner.onMain(APPLY)).toMatchObject({
    failed: true,
    log: expect.stringContaining("#7 has no saved plan"),
  });
  expect(writes()).toEqual([]);

  expect((await runner.onMain({ ...APPLY, "plan-file": outputs["plan-file"]! })).failed).toBe(false);
  expect(bed.prod.association("shop/orders")).toBeDefined();
});

test("of two plans of one commit, apply takes the one in the comment", async () => {
  await runner.onPullRequest(PLAN);
  await runner.onPullRequest({ ...PLAN, args: "--include 'role/*'" });
  const job = await runner.onMain(APPLY);
  expect(job.failed).toBe(true);
  expect(job.summary).toContain("pod-identity/shop/orders");
  expect(writes()).toEqual([]);
});

test("a cancelled apply reports what it did, and the rerun finishes", async () => {
  await runner.onPullRequest(PLAN);
  bed.faults.before("CreateStack", () => void runner.process!.kill("SIGINT"));
  const hang = bed.faults.hang("CreatePodIdentityAssociation");
  const cancelled = await runner.onMain(APPLY);
  expect(cancelled.outputs["exit-code"], cancelled.log).toBe("130");
  expect(cancelled.summary).toContain("pod-identity/shop/orders");
  hang.remove();
  expect((await runner.onMain(APPLY)).failed).toBe(false);
  expect(bed.prod.association("shop/orders")).toBeDefined();
});

test("inputs are never code", async () => {
  const name = `-a 'b' "c" $(touch ran); \`touch ran\`.yaml`;
  bed.write({ associations: [association("shop/carts")] }, name);
  const args = `--exclude "$(touch ran)" --exclude='shop/orders'`;
  const job = await runner.onPullRequest({ ...PLAN, files: `clusters/\n\n${name}\n`, name, args });
  expect(job.failed, job.log).toBe(false);
  expect(job.summary).toContain("pod-identity/shop/carts");
  expect(job.summary).not.toContain("pod-identity/shop/orders");
  expect(existsSync(join(bed.dir, "ran"))).toBe(false);
  expect(ACTION.runs.steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
});

test.each([
  [{ command: "delete" }, "command must be plan or apply"],
  [{ files: " " }, "files is empty"],
  [{ comment: "no" }, "comment must be true or false"],
  [{ "plan-file": "plan.json" }, "only for apply"],
  [{ args: "--owner 'a" }, "quote with no end"],
  [{ args: "-o json" }, "cannot have -o"],
  [{ command: "apply", args: "--help" }, "cannot have --help"],
  [{ command: "apply", args: "--plan=other.json" }, "cannot have --plan"],
])("the inputs %j are refused before any call", async (inputs, message) => {
  const job = await runner.onPullRequest({ ...PLAN, ...inputs });
  expect(job).toMatchObject({ failed: true, log: expect.stringContaining(message) });
  expect(bed.sandbox.calls).toEqual([]);
});
