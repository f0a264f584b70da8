import { describe, expect, test } from "vitest";
import { deleteJob } from "../../src/engine/jobs/delete.ts";
import { entriesJob, podIdentityJob } from "../../src/engine/jobs/migrate.ts";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { renderPlanText } from "../../src/report/text.ts";
import { MASTERS, mapRole, mappedRoles } from "../access/support.ts";
import { accessEntry, association, type ConfigSpec, grant, irsa, startBed } from "../support/index.ts";
import { addIrsaRole } from "../workloads/support.ts";
import { apply, carryOut, PRUNE } from "./support.ts";

const ownedBy = (owner: string): ConfigSpec => ({ metadata: { annotations: { "idrecon/owner": owner } } });
const toEntries = entriesJob({ targetAuthenticationMode: "API_AND_CONFIG_MAP" });
const toPods = (removeOidcProviderTrustRelationship: boolean) =>
  podIdentityJob({ removeOidcProviderTrustRelationship });

describe("the owner", () => {
  test("can be named in the file, and a flag that differs stops the run before any call", async () => {
    const bed = await startBed();
    const people = bed.scene.addRole("people");
    const empty = { ...ownedBy("platform"), accessEntries: [] };
    await apply(bed, { ...empty, accessEntries: [accessEntry(people)] });
    expect(bed.prod.entry(people)?.tags).toEqual({ "idrecon/owner": "platform" });

    const calls = bed.sandbox.calls.length;
    await expect(apply(bed, empty, { prune: true, owner: "other" })).rejects.toThrow(/"other".*platform/);
    await expect(apply(bed, { accessEntries: [] }, { prune: true })).rejects.toThrow("--prune needs --owner");
    expect(bed.sandbox.calls.length).toBe(calls);
    await apply(bed, empty, { prune: true });
    expect(bed.prod.entry(people)).toBeUndefined();
  });

  test.each<[string, (arn: string) => ConfigSpec, ConfigSpec]>([
    ["an entry", (arn) => ({ accessEntries: [accessEntry(arn)] }), { accessEntries: [] }],
    ["a row", (arn) => ({ mappings: [{ arn, username: "people" }] }), { mappings: [] }],
    ["a workload", () => ({ associations: [association("shop/cart")] }), { associations: [] }],
  ])("is pointed out if it marks nothing while another marks %s", async (_what, file, empty) => {
    const bed = await startBed();
    const full = file(bed.scene.addRole("people"));
    expect((await apply(bed, full, { owner: "platform" })).found("unknown-owner")).toEqual([]);
    expect((await apply(bed, full, { owner: "platform" })).found("unknown-owner")).toEqual([]);
    const [finding] = (await apply(bed, empty, { prune: true, owner: "platfrom" })).found("unknown-owner");
    expect(finding?.message).toMatch(/"platfrom".*"platform"/);
  });
});

describe("what a migration makes", () => {
  const endings: [string, (file: ConfigSpec, emptied: ConfigSpec) => [ConfigSpec, "prune" | "delete"]][] = [
    [
      "a prune of both sections",
      (_file, emptied) => [{ ...emptied, accessEntries: [], associations: [] }, "prune"],
    ],
    ["a prune of the earlier section alone", (_file, emptied) => [emptied, "prune"]],
    ["a delete of the earlier form", (file) => [file, "delete"]],
  ];

  test.each(endings)("stays while the file has the earlier form, and goes with %s", async (_how, ending) => {
    const bed = await startBed();
    const [leaver, theirs] = [bed.scene.addUser("leaver"), bed.scene.addRole("theirs")];
    const file = {
      mappings: [{ arn: leaver, username: "leaver", groups: MASTERS }],
      serviceAccounts: [irsa("shop/cart")],
    };
    await apply(bed, file);
    mapRole(bed, theirs, ["dev"]);
    addIrsaRole(bed, "by-hand", "shop/other");
    await carryOut(bed, {}, toEntries);
    await carryOut(bed, {}, toPods(true));
    const role = bed.prod.association("shop/cart")?.roleArn ?? "";
    expect(bed.scene.role(role)).toBeDefined();

    const kept = await apply(bed, { ...file, accessEntries: [], associations: [] }, PRUNE);
    expect([kept.writes, kept.found("undeclared")]).toEqual([[], []]);

    const [last, command] = ending(file, { mappings: [], serviceAccounts: [] });
    await (command === "prune" ? apply(bed, last, PRUNE) : carryOut(bed, last, deleteJob({})));
    expect(bed.prod.access(leaver).via).toBe("none");
    expect([bed.prod.association("shop/cart"), bed.prod.serviceAccount("shop/cart")]).toEqual([
      undefined,
      undefined,
    ]);
    expect(bed.scene.role(role)).toBeUndefined();
    expect(bed.prod.entry(theirs)?.tags).toEqual({});
    expect(bed.prod.association("shop/other")?.tags).toEqual({ "idrecon/migrated-from": "irsa" });
  });

  test("follows the row that the file still declares, so a demotion takes effect", async () => {
    const bed = await startBed();
    const [ours, theirs] = [bed.scene.addRole("ours"), bed.scene.addRole("theirs")];
    const rows = (groups: string[], arns = [ours, theirs]): ConfigSpec => ({
      mappings: arns.map((arn) => ({ arn, username: "{{SessionName}}", groups })),
    });
    await apply(bed, rows(MASTERS, [ours]));
    mapRole(bed, theirs, MASTERS);
    await carryOut(
      bed,
      {},
      entriesJob({ targetAuthenticationMode: "API_AND_CONFIG_MAP", usernamePrefix: "team" }),
    );
    expect((await apply(bed, rows(MASTERS, [ours]))).writes).toEqual([]);

    await expect(apply(bed, rows(["system:monitoring"], [ours]))).rejects.toThrow("entry-overrides");
    await apply(bed, rows(["view"]), { include: ["aws-auth/*"] });
    expect(bed.prod.entry(ours)).toMatchObject({ username: "team:{{SessionName}}", groups: ["view"] });
    expect([ours, theirs].map((arn) => bed.prod.access(arn).admin)).toEqual([false, true]);
    expect((await apply(bed, rows(["view"]), PRUNE)).writes).toEqual([]);
  });

  test.each(["stack", "iam"] as const)(
    "goes with the association's section alone (--roles %s)",
    async (roles) => {
      const bed = await startBed();
      await apply(bed, { serviceAccounts: [irsa("shop/cart")] }, { roles });
      await carryOut(bed, {}, toPods(true));
      const role = bed.prod.association("shop/cart")?.roleArn ?? "";
      expect(bed.scene.role(role)).toBeDefined();
      await apply(bed, { associations: [] }, { ...PRUNE, roles });
      expect(bed.scene.role(role)).toBeUndefined();
    },
  );

  test("has the mark of what it replaces, whoever runs it, also where only the role has one", async () => {
    const bed = await startBed();
    const people = bed.scene.addRole("people");
    const serviceAccounts = [irsa("shop/cart", { roleOnly: true, roleName: "cart" })];
    await apply(bed, { serviceAccounts, mappings: [{ arn: people, username: "people" }] }, { owner: "shop" });
    bed.prod.addServiceAccount("shop/cart", { roleArn: bed.scene.role("cart")?.arn });
    await carryOut(bed, {}, toEntries);
    await carryOut(bed, ownedBy("shop"), toPods(false));
    expect(bed.prod.entry(people)?.tags).toEqual({
      "idrecon/owner": "shop",
      "idrecon/migrated-from": "aws-auth",
    });
    expect(bed.prod.association("shop/cart")?.tags).toMatchObject({ "idrecon/owner": "shop" });
  });
});

describe("another tool's objects", () => {
  const HELM = { labels: { "app.kubernetes.io/managed-by": "Helm" } };
  const ARGO = { ...HELM, annotations: { "argocd.argoproj.io/tracking-id": "shop:/ServiceAccount:shop/b" } };

  test("are named by --claim, and a change of mark alone is one line", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const roleArn = addIrsaRole(bed, "app", "shop/a", "shop/b", "shop/c");
    bed.prod.addServiceAccount("shop/a", { roleArn, ...HELM });
    bed.prod.addServiceAccount("shop/b", { roleArn, ...ARGO });
    const people = bed.scene.addRole("people");
    bed.prod.addEntry(people, { tags: { ManagedBy: "terraform" } });
    const file = {
      withOIDC: false,
      serviceAccounts: ["a", "b", "c"].map((name) => irsa(`shop/${name}`, { attachRoleARN: roleArn })),
      accessEntries: [accessEntry(people)],
    };
    expect((await apply(bed, file)).found("managed-elsewhere")).toEqual([]);

    const claimed = await apply(bed, file, { claim: true, owner: "shop" });
    expect(
      claimed
        .found("managed-elsewhere")
        .map(({ address, message }) => [address, message.split(" manages")[0]]),
    ).toEqual([
      [`access-entry/${people}`, "Terraform"],
      ["service-account/shop/a", "Helm"],
      ["service-account/shop/b", "Argo CD"],
    ]);
    const lines = claimed.changes.map(({ address }) => `  ~ ${address} was marked for the owner shop\n`);
    expect(renderPlanText(claimed.report, { colour: false, verbose: false })).toContain(
      `Changes\n${lines.join("")}\n`,
    );
    expect(renderMarkdown(claimed.report)).toContain(
      "- `service-account/shop/c` was marked for the owner shop.",
    );
    expect((await apply(bed, file, { claim: true, owner: "shop" })).findings).not.toContainEqual(
      expect.objectContaining({ code: "managed-elsewhere" }),
    );

    bed.prod.addEntry(bed.scene.addRole("more"));
    const accessEntries = [accessEntry(bed.scene.arn("role/more"), { accessPolicies: [grant("View")] })];
    const { report } = await apply(bed, { accessEntries }, { claim: true, owner: "shop" });
    expect(renderPlanText(report, { colour: false, verbose: false })).toContain("+ tags.idrecon/owner: shop");
  });

  test("are named by a migration, with what to change there, and stay that tool's in the file", async () => {
    const bed = await startBed({ cluster: { oidc: true } });
    const trust = ["a", "b", "c"].map((name) => bed.prod.irsaTrust(`shop/${name}`));
    const roleArn = bed.scene.addRole("app", { trust, tags: { Terraform: "true" } });
    for (const [name, marks] of Object.entries({ a: HELM, b: ARGO, c: {} }))
      bed.prod.addServiceAccount(`shop/${name}`, { roleArn, ...marks });
    const serviceAccounts = ["a", "b", "c"].map((name) => irsa(`shop/${name}`, { attachRoleARN: roleArn }));
    const path = bed.write({ serviceAccounts });
    const flags = ["--approve", "--write-config", "--remove-oidc-provider-trust-relationship"];
    const { findings } = await bed.command("migrate pod-identity", path, ...flags);
    const fixes = (address: string) =>
      findings
        .filter((finding) => finding.address === address)
        .map(({ fix }) => fix)
        .join();
    expect(fixes(`trust/${roleArn}`)).toMatch(/Terraform.*assume_role_policy.*pods\.eks\.amazonaws\.com/);
    expect(fixes("service-account/shop/a")).toMatch(/chart's values.*role-arn/);
    expect(fixes("service-account/shop/b")).toMatch(/Argo CD.*role-arn/);
    expect(bed.read(path).match(/serviceAccountName: \w\s+createServiceAccount/g)).toEqual([
      expect.stringContaining(": c"),
    ]);
  });
});

test("a prune drops the mark of a row that is gone, so that it claims nobody's later row", async () => {
  const bed = await startBed();
  const people = bed.scene.addRole("people");
  await apply(bed, { mappings: [{ arn: people, username: "people" }] });
  bed.prod.setAwsAuth({ mapRoles: [] });
  expect((await apply(bed, { mappings: [] })).findings).toEqual([]);
  expect((await apply(bed, { mappings: [] }, PRUNE)).changes).toHaveLength(1);
  mapRole(bed, people, ["oncall"]);
  expect((await apply(bed, { mappings: [] }, PRUNE)).writes).toEqual([]);
  expect(mappedRoles(bed)).toEqual([people]);
});
