import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { follow } from "../docs/follow.ts";
import {
  accessEntry,
  association,
  type Bed,
  type ConfigSpec,
  clusterConfig,
  grant,
  irsa,
  type Run,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { commit, sharedIdentity, stream } from "./support.ts";

const PRUNE = ["--prune", "--owner", "default"];
const EMPTY = { serviceAccounts: [], associations: [], accessEntries: [], mappings: [] };

function everyKind(bed: Bed, name: string): ConfigSpec {
  return {
    serviceAccounts: [irsa(`apps/${name}-irsa`)],
    associations: [association(`apps/${name}`, { createServiceAccount: true })],
    accessEntries: [accessEntry(bed.scene.addRole(`${name}-entry`), { accessPolicies: [grant("View")] })],
    mappings: [{ arn: bed.scene.addRole(`${name}-row`), groups: ["readers"] }],
  };
}

const changesOf = (run: Run) => run.json.clusters.flatMap(({ changes }) => changes);

test.each(["stack", "iam"])(
  "with --roles %s, only a run that has the shared document prunes its objects",
  async (roles) => {
    const bed = await startBed();
    const spec = everyKind(bed, "web");
    spec.mappings?.push({ account: "999988887777" }, { serviceName: "emr-containers", namespace: "apps" });
    const own = bed.write(EMPTY);
    const base = bed.write(sharedIdentity("base", spec));
    // Objects that the cluster's own file made get the mark when they move.
    await bed.expectApplied(
      roles === "iam" ? bed.write(spec) : own,
      ...(roles === "iam" ? [] : ["-f", base]),
      "--roles",
      roles,
    );
    const moved = await bed.expectApplied(own, "-f", base);
    expect(moved.written.length > 0).toBe(roles === "iam");

    const forgotten = await bed.apply(own, ...PRUNE);
    expect(forgotten.written).toEqual([]);
    const removals = changesOf(forgotten).filter(({ action }) => action === "delete");
    expect(
      removals.map(({ blocked }) => blocked?.code),
      forgotten.output,
    ).toEqual(Array(10).fill("foreign"));

    bed.write(sharedIdentity("base", spec, { names: ["other"] }), base.slice(bed.dir.length));
    const pruned = await bed.expectApplied(own, "-f", base, ...PRUNE);
    expect(Object.keys(pruned.actions)).toEqual(removals.map(({ address }) => address));
  },
);

test.each(["stack", "iam"])(
  "with --roles %s, --since plans what a whole run would, and reads no untouched cluster",
  async (roles) => {
    const bed = await startBed();
    bed.scene.addCluster("lab");
    const [kept, gone] = [everyKind(bed, "kept"), everyKind(bed, "gone")];
    const selector = { names: ["prod"] };
    bed.write(
      stream(clusterConfig(kept), clusterConfig({ name: "lab", accessEntries: kept.accessEntries })),
      "fleet/clusters.yaml",
    );
    bed.write(sharedIdentity("base", gone, selector), "fleet/base.yaml");
    await bed.expectApplied("fleet", "--roles", roles);
    commit(bed);

    const untouched = await bed.plan("fleet", "--since", "HEAD", "--detailed-exitcode", "-o", "text");
    expect([untouched.code, untouched.calls]).toEqual([0, []]);
    expect(untouched.stdout).toContain("did not look for drift. 2 untouched clusters skipped.");

    const added = [association("apps/new", { permissionPolicyARNs: [SQS_FULL] })];
    bed.write(sharedIdentity("base", { associations: added }, selector), "fleet/moved/base.yaml");
    execFileSync("git", ["rm", "-q", "fleet/base.yaml"], { cwd: bed.dir });
    const whole = await bed.plan("fleet", ...PRUNE);
    const since = await bed.expectApplied("fleet", ...PRUNE, "--since", "HEAD");
    expect(since.actions).toEqual(whole.actions);
    expect(Object.keys(since.actions)).toHaveLength(9);
    expect(changesOf(since).filter(({ address }) => address.includes("kept"))).toEqual([]);
    expect(since.json.clusters.map(({ name, skipped }) => [name, skipped])).toEqual([
      ["prod", undefined],
      ["lab", true],
    ]);
    // A role goes only once no cluster of the region uses it.
    const onLab = since.calls.filter((call) => JSON.stringify(call).includes('"lab"'));
    expect(onLab.map(({ operation }) => operation).filter((name) => name === "DescribeAccessEntry")).toEqual(
      [],
    );
  },
);

test("--since takes a cluster off a role that it shared", async () => {
  const bed = await startBed();
  bed.scene.addCluster("green");
  const associations = [association("apps/web", { roleName: "web" })];
  const green = { name: "green", metadata: { annotations: { "idrecon/share-roles-with": "prod" } } };
  await bed.expectApplied(bed.write({ associations }, "fleet/prod.yaml"));
  await bed.expectApplied(bed.write({ ...green, associations }, "fleet/green.yaml"));
  commit(bed);
  bed.write({ ...green, associations: [] }, "fleet/green.yaml");
  await bed.expectApplied("fleet", ...PRUNE, "--since", "HEAD");
  expect((await bed.plan("fleet", ...PRUNE)).actions).toEqual({});
});

test("a plan that was saved before a merge is not skipped after it", async () => {
  const bed = await startBed();
  const file = bed.write({ accessEntries: [] });
  commit(bed);
  const people = bed.scene.addRole("people");
  bed.write(
    { accessEntries: [accessEntry(people, { accessPolicies: [grant("View")] })] },
    file.slice(bed.dir.length),
  );
  const plan = await bed.plan(file, "--since", "origin/main");
  const saved = ["--plan", bed.write(plan.stdout, "plan.json"), "--since"];
  const mistyped = await bed.plan(file, "--since", "origin/main", "--include", "acess-entry/*");
  expect(mistyped.json.clusters[0]?.findings.map(({ code }) => code)).toEqual(["nothing-selected"]);
  commit(bed);

  const base = plan.json.since?.commit ?? "";
  const moved = await bed.apply(file, ...saved, "origin/main");
  expect([moved.code, moved.json.errors[0]?.message]).toEqual([
    1,
    expect.stringContaining(`--since ${base}`),
  ]);
  await bed.expectApplied(file, ...saved, base);
  expect(bed.prod.entry(people)).toBeDefined();
});

test("--since refuses, before any call, where there is nothing to compare with", async () => {
  const bed = await startBed();
  const file = bed.write({});
  const outside = await bed.plan(file, "--since", "HEAD");
  commit(bed);
  const missing = await bed.plan(file, "--since", "HEAD~1");
  expect([outside, missing].map(({ code, calls, json }) => [code, calls, json.errors[0]?.code])).toEqual(
    Array(2).fill([1, [], "since-unavailable"]),
  );
  expect(missing.stdout).toContain("shallow clone");
});

test("the guide to fleets runs", async () => {
  const bed = await startBed();
  const oncall = bed.scene.addRole("oncall");
  const before = (command: string) => {
    if (command.includes("render")) commit(bed);
  };
  await follow(bed, "docs/guides/fleets.md", { before });
  expect(bed.prod.entry(oncall)?.tags).toEqual({ "idrecon/owner": "platform", "idrecon/shared": "platform" });
  expect(bed.read("comment.md")).toContain("did not look for drift");
});
