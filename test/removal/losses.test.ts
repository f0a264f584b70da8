import { expect, it } from "vitest";
import { runEngine } from "../faults/support/host.ts";
import {
  accessEntry,
  association,
  type ConfigSpec,
  irsa,
  podTrust,
  ROLE_ANNOTATION,
  roleArn,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { apply, messagesOf, prune, succeeds } from "./support.ts";

const NONE: ConfigSpec = { serviceAccounts: [], associations: [] };
const POD = { ...NONE, associations: [association("apps/web", { createServiceAccount: true })] };
const IRSA = { ...NONE, serviceAccounts: [irsa("apps/web")] };
const BOTH_POLICIES = {
  ...NONE,
  serviceAccounts: [irsa("apps/web", { attachPolicyARNs: [S3_READ, SQS_FULL] })],
};

it.each([
  ["an association is pruned", POD, NONE, true],
  ["IRSA is pruned", IRSA, NONE, true],
  ["IRSA gives way to an association", IRSA, POD, true],
  ["a policy comes off", BOTH_POLICIES, IRSA, true],
  ["a policy goes on", IRSA, BOTH_POLICIES, false],
])("tells whether running pods lose something when %s", async (_title, before, after, felt) => {
  const bed = await startBed();
  await succeeds(apply(bed, before));
  bed.prod.addPod("apps/web-1", { serviceAccount: "web" });
  bed.prod.addPod("apps/other-1");
  const run = await succeeds(prune(bed, after));
  expect(run.access.some(({ risks }) => risks.includes("in-use"))).toBe(felt);
  expect(messagesOf(run, "in-use").includes("web-1")).toBe(felt);
  expect(messagesOf(run, "in-use")).not.toContain("other-1");
});

it("does not count a pod that started before it had a role", async () => {
  const bed = await startBed();
  bed.prod.addServiceAccount("apps/web");
  bed.prod.addPod("apps/web-1", { serviceAccount: "web" });
  await succeeds(apply(bed, POD));
  expect(messagesOf(await succeeds(prune(bed, NONE)), "in-use")).toBe("");
});

it("says so when it may not list pods, and goes ahead", async () => {
  const bed = await startBed();
  await succeeds(apply(bed, POD));
  bed.faults.deny("kubernetes:list:pods");
  expect(messagesOf(await succeeds(prune(bed, NONE)), "not-checked")).toContain("running pods");
  expect(bed.prod.association("apps/web")).toBeUndefined();
});

it.each([
  [[], true],
  [["apps/second"], false],
])("reports a stack that loses its last user (others: %j)", async (others, reported) => {
  const bed = await startBed();
  const stack = bed.prod.addEksctlStack("pod-identity", "apps/web", { policyArns: [S3_READ] });
  for (const key of ["apps/web", ...others])
    bed.prod.addAssociation(key, { roleArn: stack.outputs.Role1 ?? "" });
  const roleARN = bed.scene.addRole("other", { trust: [podTrust()] });
  const run = await succeeds(apply(bed, { associations: [association("apps/web", { roleARN })] }));
  expect(messagesOf(run, "orphaned-stack").includes(stack.name)).toBe(reported);
});

it.each(["prune", "delete"])(
  "a %s leaves a role annotation that others have put there since",
  async (command) => {
    const bed = await startBed();
    bed.prod.addServiceAccount("apps/web", { labels: { "app.kubernetes.io/managed-by": "Helm" } });
    await succeeds(apply(bed, IRSA));
    const theirs = { [ROLE_ANNOTATION]: bed.scene.addRole("theirs") };
    Object.assign(bed.prod.serviceAccount("apps/web")?.metadata.annotations ?? {}, theirs);
    await succeeds(
      command === "prune" ? prune(bed, NONE) : runEngine(bed.sandbox, { name: "delete", file: IRSA }),
    );
    const { annotations, labels } = bed.prod.serviceAccount("apps/web")?.metadata ?? {};
    expect([annotations, labels]).toEqual([theirs, { "app.kubernetes.io/managed-by": "Helm" }]);
  },
);

it("warns of an empty file in a folder, and prunes nothing", async () => {
  const bed = await startBed();
  await succeeds(apply(bed, { accessEntries: [accessEntry(bed.scene.addRole("people"))] }));
  bed.write({ accessEntries: [] }, "clusters/a.yaml");
  bed.write("", "clusters/b.yaml");
  bed.write("---\n# Source: chart/c.yaml\n", "clusters/c.yaml");
  bed.write("Error: no chart of that name\n", "clusters/d.yaml");
  bed.write("resources: []\n", "clusters/kustomization.yaml");
  const run = await bed.expectApplied("clusters", "--prune", "--owner", "default");
  const warnings = run.findings.filter(({ code }) => code === "empty-file");
  expect(warnings).toMatchObject(["b", "c", "d"].map((name) => ({ file: `clusters/${name}.yaml` })));
  expect(run.findings.find(({ code }) => code === "undeclared")?.fix).toMatch(/^Mend the files first/);
  expect(bed.prod.entry(roleArn("people"))).toBeDefined();
});
