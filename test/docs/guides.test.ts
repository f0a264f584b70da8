import { expect, test } from "vitest";
import { irsa, S3_READ, startBed } from "../support/index.ts";
import { roleOf } from "../workloads/support.ts";
import { follow } from "./follow.ts";

test("the README's examples print what it shows", async () => {
  const bed = await startBed();
  bed.write({}, "cluster.yaml");
  // `check:install` installs, and the canary has its own test.
  await follow(bed, "README.md", { skip: /^npm |--canary/ });
});

test.each(["docs/guides/denied-pod.md", "docs/guides/off-boarding.md"])(
  "%s prints what it shows",
  async (page) => {
    await follow(await startBed(), page);
  },
);

test("a first cluster gets a workload and loses it, and keeps what it had", async () => {
  const bed = await startBed();
  const people = bed.scene.addRole("people");
  bed.prod.addEntry(people);
  const had = structuredClone(bed.prod.entry(people));
  const before = (command: string) => {
    expect(bed.prod.association("reports/reader") !== undefined).toBe(command.includes("--prune"));
  };
  await follow(bed, "docs/guides/first-cluster.md", { before });
  expect(bed.prod.association("reports/reader")).toBeUndefined();
  expect(bed.scene.stacks()).toEqual([]);
  expect(bed.prod.entry(people)).toEqual(had);
});

test("the migrations move a workload there and back, and a row to an entry", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  const people = bed.scene.addRole("people");
  const mappings = [{ arn: people, username: "people", groups: ["readers"] }];
  const file = bed.write({ serviceAccounts: [irsa("shop/cart")], mappings }, "cluster.yaml");
  await bed.expectApplied(file);
  const startPod = () => bed.prod.addPod("shop/cart-1", { serviceAccount: "cart", deployment: "cart" });
  const irsaRole = () =>
    bed.prod.serviceAccount("shop/cart")?.metadata.annotations?.["eks.amazonaws.com/role-arn"];
  const role = irsaRole();
  startPod();

  const before = (command: string) => {
    if (command.startsWith("kubectl")) startPod();
    if (!command.includes("--rollback")) return;
    expect([irsaRole(), bed.prod.association("shop/cart")?.roleArn]).toEqual([undefined, role]);
  };
  await follow(bed, "docs/guides/migrations.md", { before, functions: "kubectl() { :; }" });
  expect([irsaRole(), bed.prod.association("shop/cart")]).toEqual([role, undefined]);
  expect(bed.prod.entry(people)).toBeDefined();
  expect(bed.read(file)).toMatch(/authenticationMode"?: "?API"?\b/);
  await bed.expectSettled(file);
});

test("sharing a cluster takes in one workload that eksctl made, and no other", async () => {
  const bed = await startBed();
  bed.write({}, "cluster.yaml");
  for (const workload of ["shop/cart", "shop/other"]) {
    const { outputs } = bed.prod.addEksctlStack("pod-identity", workload, { policyArns: [S3_READ] });
    bed.prod.addAssociation(workload, { roleArn: String(outputs.Role1) });
  }
  await follow(bed, "docs/guides/sharing-with-eksctl.md");
  expect(roleOf(bed, "shop/cart").tags["idrecon/owner"]).toBe("platform");
  expect(bed.prod.association("shop/cart")?.tags["idrecon/owner"]).toBe("platform");
  expect(bed.prod.association("shop/other")?.tags).toEqual({});
});
