import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { parse } from "yaml";
import type { RbacObject } from "../../src/permissions/rbac.ts";
import { ROLE_ANNOTATION } from "../../src/sandbox/index.ts";
import { permissionsFor } from "../permissions/support.ts";
import { type Bed, type ConfigSpec, irsa, roleArn, startBed } from "../support/index.ts";
import { ApiServer } from "./api-server.ts";

/* AWS is the sandbox here, and Kubernetes is real. */

const CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps";
const AWS_AUTH = `${CONFIG_MAPS}/aws-auth`;
const RBAC = "/apis/rbac.authorization.k8s.io/v1";

const server = new ApiServer();
let bed: Bed;
let asAdmin: string[];

beforeAll(async () => {
  await server.start(["plan", "apply", "delete"].map((command) => `idrecon-limited-${command}`));
  asAdmin = ["--kubeconfig", server.kubeconfig()];
});
afterAll(() => server.stop());

beforeEach(async () => {
  bed = await startBed();
  for (const name of ["admins", "developers"]) bed.scene.addRole(name);
  bed.scene.addRole("web", { trust: [bed.prod.irsaTrust()] });
  if (await server.call("GET", AWS_AUTH)) await server.call("DELETE", AWS_AUTH);
});

const accounts = (namespace: string): string => `/api/v1/namespaces/${namespace}/serviceaccounts`;
const addNamespace = (name: string) => server.call("POST", "/api/v1/namespaces", { metadata: { name } });
const web = (workload: string, fields = {}) => irsa(workload, { attachRoleARN: roleArn("web"), ...fields });
const row = (name: string, ...groups: string[]) => ({ arn: roleArn(name), username: name, groups });

async function mappedUsers(): Promise<string[]> {
  const rows = parse((await server.call("GET", AWS_AUTH))?.data?.mapRoles ?? "[]") as { username: string }[];
  return rows.map(({ username }) => username);
}

async function expectNothingPending(spec: ConfigSpec, flags: string[]): Promise<void> {
  const plan = await bed.plan(spec, "--detailed-exitcode", ...flags);
  expect(plan.code, plan.output).toBe(0);
}

test("a ServiceAccount is created with its namespace, left alone on a rerun, and pruned", async () => {
  const flags = [...asAdmin, "--owner", "lifecycle"];
  const spec = { serviceAccounts: [irsa("fresh/orders", { labels: { tier: "web" } })] };
  await bed.expectApplied(spec, ...flags);
  const created = await server.call("GET", `${accounts("fresh")}/orders`);
  expect(created?.metadata).toMatchObject({
    labels: { tier: "web", "idrecon/owner": "lifecycle" },
    annotations: { [ROLE_ANNOTATION]: bed.scene.stacks()[0]?.outputs.Role1 },
  });

  await bed.expectSettled(spec, ...flags);
  expect(await server.call("GET", `${accounts("fresh")}/orders`)).toEqual(created);

  await bed.expectApplied({ serviceAccounts: [] }, ...flags, "--prune");
  expect(await server.call("GET", `${accounts("fresh")}/orders`)).toBeUndefined();
  expect(await server.call("GET", "/api/v1/namespaces/fresh")).toMatchObject({ status: { phase: "Active" } });
});

test("another manager's ServiceAccount keeps its fields, also those written during the run, and outlives delete", async () => {
  await addNamespace("helm");
  const theirs = { imagePullSecrets: [{ name: "registry" }], automountServiceAccountToken: false };
  const labels = { "app.kubernetes.io/managed-by": "Helm" };
  await server.call("POST", accounts("helm"), { metadata: { name: "api", labels }, ...theirs });
  const path = `${accounts("helm")}/api`;
  const race = bed.faults.before("CreateStack", async () => {
    await server.call("PATCH", path, { metadata: { annotations: { raced: "yes" } } });
  });

  const spec = { serviceAccounts: [irsa("helm/api")] };
  await bed.expectApplied(spec, ...asAdmin);
  expect(race.hits).toBe(1);
  const annotations = { raced: "yes", [ROLE_ANNOTATION]: expect.stringContaining(":role/") };
  expect(await server.call("GET", path)).toMatchObject({ ...theirs, metadata: { labels, annotations } });

  const deleted = await bed.command("delete", spec, "--approve", ...asAdmin);
  expect(deleted.code, deleted.output).toBe(0);
  const left = await server.call("GET", path);
  expect(left).toMatchObject({ ...theirs, metadata: { labels } });
  expect(left?.metadata.annotations).toEqual({ raced: "yes" });
});

test("a ServiceAccount that appears between the plan and the create is adopted", async () => {
  await addNamespace("late");
  bed.faults.before("CreateStack", async () => {
    await server.call("POST", accounts("late"), { metadata: { name: "api" } });
  });
  const run = await bed.expectApplied({ serviceAccounts: [irsa("late/api")] }, ...asAdmin);
  expect(run.change("service-account/late/api").result).toBe("adopted");
  expect((await server.call("GET", `${accounts("late")}/api`))?.metadata.annotations).toHaveProperty([
    ROLE_ANNOTATION,
  ]);
});

test("ServiceAccounts beyond the first page of a listing are seen", async () => {
  await addNamespace("many");
  for (let index = 0; index < 520; index++) {
    await server.call("POST", accounts("many"), { metadata: { name: `filler-${index}` } });
  }
  const spec = { serviceAccounts: ["a", "w", "x", "y", "z"].map((name) => web(`many/${name}`)) };
  await bed.expectApplied(spec, ...asAdmin);
  await expectNothingPending(spec, asAdmin);
});

test("aws-auth is edited row by row, and runs at once lose none of each other's rows", async () => {
  const mapRoles = `- rolearn: ${roleArn("nodes")}\n  username: node\n  groups: [system:nodes]\n`;
  await server.call("POST", CONFIG_MAPS, {
    metadata: { name: "aws-auth" },
    data: { mapRoles, other: "kept" },
  });
  const specs = [{ mappings: [row("admins", "system:masters")] }, { mappings: [row("developers", "dev")] }];
  await Promise.all(specs.map((spec) => bed.expectApplied(spec, ...asAdmin)));
  expect((await mappedUsers()).toSorted()).toEqual(["admins", "developers", "node"]);

  await bed.expectApplied(specs[0]!, ...asAdmin, "--prune", "--owner", "default", "--include", "aws-auth/*");
  expect(await mappedUsers()).toEqual(["node", "admins"]);
  expect((await server.call("GET", AWS_AUTH))?.data?.other).toBe("kept");
});

async function grant(objects: RbacObject[]): Promise<void> {
  for (const object of objects) {
    const { namespace } = object.metadata;
    await server.call(
      "POST",
      `${RBAC}${namespace ? `/namespaces/${namespace}` : ""}/${object.kind.toLowerCase()}s`,
      object,
    );
  }
}

test("the printed RBAC is enough for each command, and the one for plan cannot apply", async () => {
  const spec = {
    serviceAccounts: [web("limited/api")],
    mappings: [row("admins", "system:masters"), { serviceName: "emr-containers", namespace: "emr" }],
  };
  await addNamespace("emr");
  const owner = "limited";
  for (const command of ["plan", "apply", "delete"] as const) {
    await grant(permissionsFor(spec, command, { owner }).kubernetes);
  }
  const as = (command: string): string[] => [
    "--owner",
    owner,
    "--kubeconfig",
    server.kubeconfig(`idrecon-${owner}-${command}`),
  ];

  const refused = await bed.apply(spec, ...as("plan"));
  expect(refused.change("namespace/limited").error).toContain("forbidden");
  expect(await mappedUsers()).toEqual([]);

  const applied = await bed.expectApplied(spec, ...as("apply"));
  expect(applied.finding("not-checked")).toBeUndefined();
  expect(await mappedUsers()).toEqual(expect.arrayContaining(["admins", "emr-containers"]));
  expect(await server.call("GET", `${RBAC}/namespaces/emr/rolebindings/emr-containers`)).toBeDefined();
  await expectNothingPending(spec, as("plan"));

  const deleted = await bed.command("delete", spec, "--approve", ...as("delete"));
  expect(deleted.code, deleted.output).toBe(0);
  expect(await server.call("GET", `${RBAC}/namespaces/emr/roles/emr-containers`)).toBeUndefined();
  expect(await server.call("GET", `${accounts("limited")}/api`)).toBeUndefined();
});
