import { expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { addMessyCluster, type Bed, REGION, type Run, roleArn, startBed } from "../support/index.ts";
import { addIrsa, addRows } from "./support.ts";

async function look(bed: Bed, cluster: string, ...args: string[]): Promise<Run> {
  const run = await bed.run([...args, "--cluster", cluster]);
  expect(run.written).toEqual([]);
  return run;
}

it("all three work on the messy cluster, and a plan of its export is empty", async () => {
  const bed = await startBed();
  addMessyCluster(bed.scene, REGION);
  const exported = await look(bed, "messy", "export");
  expect(exported.code, exported.output).toBe(0);
  await bed.expectSettled(bed.write(exported.stdout));

  const explained = await look(bed, "messy", "explain", "monitoring/loki");
  expect(explained.code).toBe(2);
  expect(explained.stdout).toMatch(
    /✗ Trust .*system:serviceaccount:monitoring:loki[^]*1 broken link: Trust\.\n$/,
  );

  const audited = await look(bed, "messy", "audit", "-o", "markdown");
  expect(audited.code).toBe(2);
  expect(audited.stdout).toMatch(
    /Something is broken[^]*```mermaid\n[^]*\| `shop\/mailer` \*\*\(broken\)\*\*/,
  );
});

it("--fail-on sets the severity at which audit exits with 2", async () => {
  const bed = await startBed();
  addIrsa(bed, "a/web", [bed.prod.irsaTrust("a/*")]);
  expect((await look(bed, "prod", "audit")).code).toBe(0);
  expect((await look(bed, "prod", "audit", "--fail-on", "warning")).code).toBe(2);
});

it("what was not checked gives exit 1, whatever is broken or --fail-on says", async () => {
  const bed = await startBed();
  bed.prod.addServiceAccount("a/web", { roleArn: roleArn("gone") });
  bed.faults.deny("eks:ListPodIdentityAssociations");
  for (const args of [["audit", "--fail-on", "never"], ["explain", "a/web"], ["export"]]) {
    const run = await look(bed, "prod", ...args);
    expect(run.code, run.output).toBe(1);
    expect(run.stdout).toContain("not checked");
  }
});

it("a fleet's files are looked at whole, and a cluster that fails hides no other", async () => {
  const bed = await startBed();
  bed.scene.addCluster("staging");
  for (const name of ["missing", "prod", "staging"]) bed.write({ name }, `fleet/${name}.yaml`);
  const audited = await bed.command("audit", "fleet");
  expect(audited.code).toBe(1);
  expect(audited.json).toMatchObject({
    formatVersion: 1,
    errors: [{ code: "cluster-not-found" }],
    clusters: [{ name: "prod", findings: [{ code: "cluster-admin" }] }, { name: "staging" }],
  });

  const exported = await bed.run(["export", "-f", "fleet"]);
  expect(exported.code).toBe(1);
  expect(exported.stdout).toMatch(/^# INCOMPLETE: Cluster missing/);
  expect(parseAllDocuments(exported.stdout).map((document) => document.getIn(["metadata", "name"]))).toEqual([
    "prod",
    "staging",
  ]);
});

it("a name from the cluster cannot drive the terminal or a CI runner", async () => {
  const bed = await startBed();
  addRows(bed, [bed.scene.addRole("dev"), "\u001b[2J\n::error::x ##[warning]y"]);
  for (const args of [["audit"], ["explain", roleArn("dev")], ["export"]]) {
    const { stdout } = await look(bed, "prod", ...args);
    expect(stdout).toContain("[2J");
    expect(stdout).not.toMatch(/(?!\n)\p{Cc}|^\s*::|##\[/mu);
  }
});

it("a target that is neither kind is refused before any call, in JSON too", async () => {
  const run = await look(await startBed(), "prod", "explain", "a/b/c", "-o", "json");
  expect([run.code, run.json.errors[0]?.code, run.calls]).toEqual([1, "usage", []]);
});
