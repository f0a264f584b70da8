import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import type { Change, Report } from "../../src/model/plan.ts";
import { follow } from "../docs/follow.ts";
import {
  addClusters,
  BLUE,
  emptied,
  fileOf,
  GREEN,
  podGrants,
  SHARED_ROLES,
  WIDER,
} from "../faults/support/blue-green.ts";
import { type Command, runEngine } from "../faults/support/host.ts";
import { association, type BedOptions, type ConfigSpec, irsa, S3_READ, startBed } from "../support/index.ts";
import { sharedIdentity } from "./support.ts";

async function start(roles?: Command["roles"], options?: BedOptions) {
  const bed = await startBed(options);
  addClusters(bed.scene);
  const attempt = ([file, ...others]: ConfigSpec[], flags: Partial<Command> = {}) =>
    runEngine(bed.sandbox, { name: "apply", file, others, roles, ...flags }, { duringReview() {} });
  return {
    bed,
    attempt,
    /** Requires that one run does it all. */
    converge: async (files: ConfigSpec[], flags?: Partial<Command>) => {
      const { problems, findings } = await attempt(files, flags);
      expect(problems).toEqual([]);
      expect(findings.filter(({ code }) => code === "orphaned-stack")).toEqual([]);
      expect(await attempt(files, flags)).toMatchObject({ problems: [], writes: [] });
    },
    blocks: async (files: ConfigSpec[], flags?: Partial<Command>) => {
      const { changes, writes } = await attempt(files, flags);
      expect(writes).toEqual([]);
      return changes.flatMap(({ address, blocked }) => (address.startsWith("role/") && blocked) || []);
    },
    ids: () => SHARED_ROLES.map((name) => bed.scene.role(name)?.id),
    grants: (cluster: string) => podGrants(bed.sandbox, [cluster]).map((text) => text.replace(cluster, "")),
    trusts: (cluster: string) =>
      bed.scene.role("ledger")?.trust.includes(bed.scene.cluster(cluster).oidcProviderArn),
  };
}

const PRUNE = ["--prune", "--owner", "default"];
const GONE = [undefined, undefined, undefined];

describe.each(["stack", "iam"] as const)("roles that two clusters share, with --roles %s", (roles) => {
  it.each([
    ["green first", [[GREEN], [BLUE]]],
    ["in one run", [[GREEN, BLUE]]],
    ["in one run, naming each other", [[GREEN, fileOf("blue", "green")]]],
  ])("are made once, and go with both in one prune: %s", async (_, runs) => {
    const { bed, converge, grants, ids } = await start(roles);
    for (const files of runs) await converge(files);
    expect(grants("green")).toHaveLength(7);
    expect(grants("green")).toEqual(grants("blue"));
    await converge(runs.flat().map(emptied), { prune: true });
    expect(ids()).toEqual(GONE);
    expect(bed.sandbox.snapshot().stacks).toEqual([]);
  });

  it("pass to green in the run that prunes blue", async () => {
    const { bed, converge, grants, trusts } = await start(roles);
    await converge([BLUE]);
    const before = grants("blue");
    await converge([emptied(BLUE), GREEN], { prune: true });
    expect(grants("green")).toEqual(before);
    expect(trusts("blue")).toBe(false);
    expect(bed.sandbox.snapshot().stacks).toEqual([]);
  });

  it("are refused without the annotation, which is suggested, and change only for both", async () => {
    const { attempt, blocks, converge, grants } = await start(roles);
    await converge([BLUE]);
    const refusals = await blocks([fileOf("green")], { include: ["role/irsa/*"] });
    expect(refusals).toMatchObject([{ message: expect.stringContaining("idrecon/share-roles-with: blue") }]);
    await converge([GREEN]);

    const [blue, green] = [fileOf("blue", undefined, WIDER), fileOf("green", "blue", WIDER)];
    for (const files of [[blue], [green], [blue, GREEN], [BLUE, green]]) {
      const inEach = files.flatMap(() => SHARED_ROLES.map(() => ({ code: "role-shared" })));
      expect(await blocks(files)).toMatchObject(inEach);
    }
    expect((await attempt([blue, green], { include: ["apps/web"] })).problems).toEqual([]);
    expect(grants("green")).toHaveLength(8);
    await converge([blue, green]);
    expect(grants("green")).toHaveLength(10);
    await converge([BLUE, GREEN]);
    expect(grants("green")).toHaveLength(7);
  });

  it("change in the run in which green joins only if both files agree", async () => {
    const { blocks, converge, grants } = await start(roles);
    await converge([BLUE]);
    const blue = fileOf("blue", undefined, WIDER);
    expect(await blocks([blue, GREEN], { include: ["role/*"] })).toHaveLength(2 * SHARED_ROLES.length);
    await converge([blue, fileOf("green", "blue", WIDER)]);
    expect(grants("green")).toHaveLength(10);
  });

  it("stay in a run that lacks their shared document, and only their last user deletes them", async () => {
    const { bed } = await start();
    const serviceAccounts = [irsa("pay/ledger", { roleName: "ledger", roleOnly: true })];
    const base = bed.write(sharedIdentity("base", { serviceAccounts }), "base.yaml");
    const [blue, green] = [BLUE, GREEN].map(({ name, metadata }) =>
      bed.write({ name, metadata, serviceAccounts: [] }, `${name}.yaml`),
    ) as [string, string];
    const actionOnDelete = async (file: string) =>
      (await bed.command("delete", file, "-f", base)).change("role/irsa/pay/ledger").action;
    const expectGuarded = async () =>
      expect((await bed.plan(green, ...PRUNE)).change("role/irsa/pay/ledger").blocked?.code).toBe("foreign");

    await bed.expectApplied(blue, "-f", green, "-f", base, "--roles", roles);
    await expectGuarded();
    expect([await actionOnDelete(blue), await actionOnDelete(green)]).toEqual(["update", "update"]);
    expect((await bed.command("delete", blue, "-f", base, "--approve")).code).toBe(0);
    await expectGuarded();
    expect(await actionOnDelete(green)).toBe("delete");
  });

  it("pass on to a third cluster, and go with their last user", async () => {
    const { bed, converge, grants, ids, trusts } = await start(roles);
    addClusters(bed.scene, ["teal"]);
    const teal = fileOf("teal", "green");
    for (const file of [BLUE, GREEN, teal]) await converge([file]);
    const before = grants("blue");
    await converge([emptied(BLUE)], { prune: true });
    await converge([GREEN], { name: "delete" });
    expect(grants("teal")).toEqual(before);
    expect(["blue", "green", "teal"].map(trusts)).toEqual([false, false, true]);
    await converge([emptied(teal)], { prune: true });
    expect(ids()).toEqual(GONE);
  });
});

it("shared roles follow saved plans and --since", async () => {
  const { bed, converge, grants, ids, trusts } = await start();
  await converge([BLUE]);
  const before = grants("blue");
  const git = (...words: string[]) => execFileSync("git", words, { cwd: bed.dir });
  const merge = async (...files: ConfigSpec[]) => {
    git("add", "fleet");
    git("-c", "user.name=ci", "-c", "user.email=ci@example.com", "commit", "-qm", "Merge");
    for (const file of files) bed.write(file, `fleet/${file.name}.yaml`);
    const flags = ["--since", "HEAD", ...PRUNE];
    const saved = bed.write((await bed.plan("fleet", ...flags)).stdout, "plan.json");
    await bed.expectApplied("fleet", "--plan", saved, ...flags);
  };
  git("init", "-q");
  bed.write(BLUE, "fleet/blue.yaml");
  await merge(GREEN);
  expect(grants("green")).toEqual(before);
  await merge({ ...GREEN, serviceAccounts: [] });
  expect([trusts("blue"), trusts("green")]).toEqual([true, false]);
  await merge(GREEN);
  await merge(emptied(BLUE));
  expect([grants("green"), trusts("blue")]).toEqual([before, false]);
  expect(bed.sandbox.snapshot().stacks).toEqual([]);
  await merge(fileOf("blue", "green"));
  await merge(emptied(BLUE), emptied(GREEN));
  expect(ids()).toEqual(GONE);
});

it("blocks the cluster whose trust would pass IAM's limit, though each of a run would fit alone", async () => {
  const { bed, attempt, blocks, converge } = await start("iam");
  const names = ["c1", "c2", "c3", "c4", "c5"];
  addClusters(bed.scene, names);
  const files = names.map((name) => fileOf(name, "blue"));
  await converge([BLUE]);
  const include = ["role/irsa/*"];
  const { plan = "", changes } = await attempt(files, { include });
  const planned = (JSON.parse(plan) as Report).clusters.flatMap((cluster) => cluster.changes);
  const refused = (all: Change[]) => all.filter(({ blocked }) => blocked?.code === "trust-too-large");
  expect(refused(planned)).toHaveLength(refused(changes).length);
  expect(changes.map(({ result }) => result)).toContain("applied");
  expect(await blocks(files.slice(-1), { include })).toMatchObject([{ code: "trust-too-large" }]);
  bed.sandbox.settings.trustPolicySize = 4096;
  await converge(files, { include });
});

it("keeps the role when the only cluster that would take it over cannot join", async () => {
  const { attempt, bed, converge } = await start("iam");
  await converge([BLUE]);
  const id = bed.scene.role("ledger")?.id;
  const green = { ...GREEN, serviceAccounts: fileOf("green", "blue", WIDER).serviceAccounts };
  expect((await attempt([emptied(BLUE), green], { prune: true })).problems).not.toEqual([]);
  expect(bed.scene.role("ledger")).toMatchObject({ id, attached: [S3_READ] });
});

it("lets green take over direct roles once blue's cluster is gone", async () => {
  const { bed, converge, grants, ids } = await start("iam");
  for (const file of [BLUE, GREEN]) await converge([file]);
  const [before, issuer] = [grants("green"), bed.scene.cluster("blue").oidcProviderArn];
  for (const [key, { name }] of bed.scene.state.clusters)
    if (name === "blue") bed.scene.state.clusters.delete(key);
  await converge([GREEN]);
  expect(grants("green")).toEqual(before);
  expect(bed.scene.role("ledger")?.trust).not.toContain(issuer);
  await converge([GREEN], { name: "delete" });
  expect(ids()).toEqual(GONE);
});

it("does not advise deleting a stack whose role only green still uses", async () => {
  const { bed, converge } = await start();
  for (const file of [BLUE, GREEN]) await converge([file]);
  bed.scene.cluster("blue").removeAssociation("apps/web");
  const audit = await bed.command("audit", { name: "blue" }, "--fail-on", "never");
  expect([audit.code, audit.finding("orphaned-stack")]).toEqual([0, undefined]);
});

it.each(["blue", "green"])(
  "keeps green's pods in when %s moves to pod identity before blue goes",
  async (name) => {
    const { attempt, converge, grants } = await start();
    for (const file of [BLUE, GREEN]) await converge([file]);
    const before = grants("green");
    expect((await attempt([{ name }], { name: "migrate pod-identity" })).problems).toEqual([]);
    await converge([BLUE, GREEN]);
    await converge([BLUE], { name: "delete" });
    await converge([GREEN]);
    expect(grants("green")).toEqual(before);
  },
);

it("the guide takes roles with and without names from blue to green", async () => {
  const { bed, converge, grants } = await start();
  const blue = {
    name: "blue",
    serviceAccounts: [irsa("pay/ledger")],
    associations: [association("apps/web")],
  };
  await converge([blue]);
  bed.write(blue, "blue.yaml");
  const before = grants("blue");
  expect(before).toContain(`apps/web on  has ${S3_READ}`);
  await follow(bed, "docs/guides/blue-green.md");
  expect([grants("blue"), grants("green")]).toEqual([[], before]);
  expect(bed.sandbox.snapshot().stacks).toEqual([]);
});
