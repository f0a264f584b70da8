import { expect, test } from "vitest";
import { expectExit, mapRole, migrate, TO_API } from "../access/support.ts";
import { type Bed, blocks, findingsAt, irsa, podTrust, startBed } from "../support/index.ts";

const OLD = { cluster: { mode: "CONFIG_MAP" as const } };
const PREFIX = ["--username-prefix", "team"];

function bindUser(bed: Bed, name: string): void {
  bed.prod.putObject("clusterrolebindings", {
    metadata: { name },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "User", name }],
  });
}

test("the refusal of the mode API advises the migration only outside it, and its advice ends the refusal", async () => {
  const bed = await startBed(OLD);
  const bare = mapRole(bed, bed.scene.addRole("bare"), ["dev"], "{{SessionName}}");
  const named = mapRole(bed, bed.scene.addRole("named"), ["dev"], "ops:{{SessionName}}");
  const plan = expectExit(await bed.run(["plan", "-f", bed.write({ mode: "API" })]), 1);
  expect(plan.stdout).toContain("idrecon migrate access-entries");

  const refusal = expectExit(await migrate(bed, ...TO_API), 1);
  expect(blocks(refusal)).toEqual({ "auth-mode": "one-way" });
  expect(refusal.stdout).not.toContain("migrate access-entries");
  expect(refusal.stdout).toContain(PREFIX.join(" "));

  expectExit(await migrate(bed, ...TO_API, ...PREFIX), 0);
  expect(bed.prod.state.mode).toBe("API");
  expect(bed.prod.entry(bare)).toMatchObject({ username: "team:{{SessionName}}", groups: ["dev"] });
  expect(bed.prod.entry(named)?.username).toBe("ops:{{SessionName}}");
});

test("a prefix is warned of where RBAC binds a user by name, and waits if RBAC cannot be read", async () => {
  const bed = await startBed(OLD);
  const bare = mapRole(bed, bed.scene.addRole("bare"), ["dev"], "{{SessionName}}");
  bindUser(bed, "alice");
  const denial = bed.faults.deny("kubernetes:list:rolebindings");
  expect(blocks(await migrate(bed, ...PREFIX))).toEqual({ [`access-entry/${bare}`]: "unreadable" });
  denial.remove();
  const run = expectExit(await migrate(bed, ...PREFIX), 0);
  expect(findingsAt(run, "shadows-row")).toEqual([`access-entry/${bare}`]);
  expect(run.stdout).toContain("bind the same roles to the entry's username");
  expectExit(await migrate(bed, "--username-prefix", "system"), 1);
});

test("a blocked change that has nothing to write does not say that it matches", async () => {
  const bed = await startBed();
  bed.prod.addOidcProvider();
  const file = bed.write({ withOIDC: true, serviceAccounts: [irsa("apps/web")] });
  expectExit(await bed.run(["apply", "-f", file, "--approve"]), 0);
  bed.prod.addAssociation("apps/web", { roleArn: bed.scene.addRole("other", { trust: [podTrust()] }) });
  for (const format of ["text", "markdown"]) {
    const { stdout } = expectExit(await bed.run(["plan", "-f", file, "-o", format]), 1);
    expect(stdout).toContain("association-overrides");
    expect(stdout).not.toMatch(/matches|would be updated/);
  }
});

test("an apply prints each warning once", async () => {
  const bed = await startBed();
  const file = bed.write({ accessEntries: [{ principalARN: bed.scene.addRole("idle") }] });
  const { output } = expectExit(await bed.run(["apply", "-f", file, "--approve"]), 0);
  expect(output.match(/grants nothing by itself/g)).toHaveLength(1);
});
