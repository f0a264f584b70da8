import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { association, clusterConfig, startBed } from "../support/index.ts";

const FILE = { associations: [association("apps/web")] };

it.each([
  ["plan", "Name a ClusterConfig with -f"],
  ["plan -f absent.yaml", "absent.yaml"],
  ["plan -f cluster.yaml --timeout 5", "such as 90s"],
  ["plan -f cluster.yaml --include ,", "Give a glob"],
  ["plan -f cluster.yaml --owner a/b", "--owner"],
  ["plan -f cluster.yaml --cluster other", "prod (us-west-2)"],
  ["plan -f cluster.yaml --context tunnel", "--context needs --kubeconfig"],
  ["apply -f cluster.yaml --aprove", "Did you mean --approve?"],
  ["apply -f cluster.yaml --approve --prune", "--prune needs --owner"],
  ["apply -f cluster.yaml --approve --plan cluster.yaml", "cluster.yaml"],
  ["migrate pod-identity --cluster prod --write-config", "--write-config needs -f"],
])("refuses `%s` as one JSON document, before any call", async (line, cause) => {
  const bed = await startBed();
  bed.write(FILE, "cluster.yaml");
  const run = await bed.run([...line.split(" "), "-o", "json"]);
  expect(run.code).toBe(1);
  expect(run.json.errors.map(({ message }) => message).join()).toContain(cause);
  expect(run.calls).toEqual([]);
});

it("gives help with examples, and exits with 0", async () => {
  const bed = await startBed();
  const run = await bed.run(["utils", "migrate-to-access-entry", "--help"]);
  expect(run.stdout).toMatch(/--target-authentication-mode[^]*Examples:/);
  expect(run.code).toBe(0);
});

it("lists every command under the heading of its job", async () => {
  const { stdout } = await (await startBed()).run(["--help"]);
  expect(stdout).toMatch(/Change a cluster:\n {2}plan .*\n {2}apply [^]*Tools:[^]*completion/);
  expect(stdout, "a command is missing from command-groups.ts").not.toContain("Commands:");
});

it("saves with --out the plan that it prints in another form, or says why not", async () => {
  const bed = await startBed();
  const shown = await bed.plan(FILE, "--out", "plan.json", "-o", "markdown");
  expect(shown.stdout).toContain("+ pod-identity/apps/web will be created");
  await bed.expectApplied(FILE, "--plan", "plan.json");
  const unsaved = await bed.plan(FILE, "--out", "absent/plan.json");
  expect([unsaved.code, unsaved.json.errors[0]?.code]).toEqual([1, "bad-plan-file"]);
});

it("validates offline, and names the place of each error", async () => {
  const bed = await startBed();
  bed.write(`${clusterConfig(FILE)}accessConfig:\n  accesEntries: []\n`, "bad.yaml");
  const run = await bed.run(["validate", "-f", "bad.yaml"]);
  expect(run.stdout).toMatch(/^bad\.yaml:\d+:3: error: .*accessEntries.*\nNot valid: 1 error\.\n$/);
  expect([run.code, run.calls]).toEqual([1, []]);
  expect((await bed.command("validate", FILE)).cluster.declared.podIdentityAssociations).toBe(1);
});

it("writes nothing without --approve when there is no terminal to ask on", async () => {
  const bed = await startBed();
  const run = await bed.run(["apply", "-f", bed.write(FILE)], { stdin: "yes\n" });
  expect(run.stdout).toContain("pod-identity/apps/web will be created");
  expect(run.stderr).toContain("--approve");
  expect([run.code, run.writes]).toEqual([2, []]);
});

it("fails when --include selects nothing, as that would pass for no changes", async () => {
  const bed = await startBed();
  const run = await bed.plan(FILE, "--include", "app/*");
  expect([run.code, run.json.errors[0]?.code]).toEqual([1, "nothing-selected"]);
});

it("colours only when asked to, and NO_COLOR wins", async () => {
  const bed = await startBed();
  const isColoured = async (env: Record<string, string>) =>
    (await bed.run(["plan", "-f", bed.write(FILE)], { env })).stdout.includes("\x1b[");
  expect(await isColoured({})).toBe(false);
  expect(await isColoured({ FORCE_COLOR: "1" })).toBe(true);
  expect(await isColoured({ FORCE_COLOR: "1", NO_COLOR: "1" })).toBe(false);
});

it("prints the schemas", async () => {
  const bed = await startBed();
  expect((await bed.run(["schema"])).stdout).toContain('"podIdentityAssociations"');
  expect((await bed.run(["schema", "plan"])).json).toEqual(
    JSON.parse(readFileSync("docs/plan.schema.json", "utf8")),
  );
});

it("keeps --sandbox away from the endpoint and profile of the environment", async () => {
  const bed = await startBed();
  bed.runOptions.env = { AWS_PROFILE: "production", AWS_ENDPOINT_URL_EKS: bed.sandbox.endpoint };
  const applied = await bed.expectApplied(FILE, "--sandbox", "state.json", "--roles", "iam");
  expect(applied.stderr).toContain("not AWS");
  expect((await bed.plan(FILE, "--sandbox", "state.json")).actions).toEqual({});
  expect(bed.sandbox.calls).toEqual([]);
});
