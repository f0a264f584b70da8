import { describe, expect, it } from "vitest";
import { runEngine } from "../faults/support/host.ts";
import {
  accessEntry,
  ALWAYS,
  association,
  type Bed,
  type ConfigSpec,
  irsa,
  roleArn,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { apply, messagesOf, prune, succeeds } from "./support.ts";

const WEB = roleArn("web");
const HOLDER: ConfigSpec = { associations: [association("apps/web", { roleName: "web" })] };
const NONE: ConfigSpec = { associations: [] };

async function startWithRole(roles: "stack" | "iam" = "stack"): Promise<Bed> {
  const bed = await startBed();
  bed.scene.addCluster("green");
  await succeeds(apply(bed, HOLDER, { roles }));
  return bed;
}

const LIVE_USES: Record<string, [user: string, add: (bed: Bed) => unknown]> = {
  "another cluster's association": [
    "pod-identity/apps/web on the cluster green",
    ({ scene }) => scene.cluster("green").addAssociation("apps/web", { roleArn: WEB }),
  ],
  "another cluster's entry": ["on the cluster green", ({ scene }) => scene.cluster("green").addEntry(WEB)],
  "another cluster's issuer": [
    "the cluster green, whose issuer",
    ({ scene }) => {
      const role = scene.role("web");
      const { Statement } = JSON.parse(role?.trust ?? "") as { Statement: object[] };
      const trust = { Statement: [...Statement, scene.cluster("green").irsaTrust("apps/web")] };
      Object.assign(role ?? {}, { trust: JSON.stringify(trust) });
    },
  ],
  "a row in another letter case": [
    "aws-auth/",
    ({ prod }) => prod.setAwsAuth({ mapRoles: [{ rolearn: roleArn("WEB"), groups: ["dev"] }] }),
  ],
};

describe.each(["stack", "iam"] as const)("a role made with --roles %s", (roles) => {
  it.each(Object.entries(LIVE_USES))("outlives a prune and a delete for %s", async (_title, [user, add]) => {
    const bed = await startWithRole(roles);
    add(bed);
    const pruned = await succeeds(prune(bed, NONE));
    const deleted = await succeeds(runEngine(bed.sandbox, { name: "delete", file: HOLDER }));
    for (const run of [pruned, deleted]) expect(messagesOf(run, "role-in-use")).toContain(user);
    expect(bed.scene.role("web")).toBeDefined();
    expect(bed.prod.association("apps/web")).toBeUndefined();
  });
});

it.each<[string, ConfigSpec]>([
  ["by ARN", { associations: [association("apps/web", { roleARN: WEB })] }],
  ["by roleName", { associations: [association("apps/web", { roleName: "WEB" })] }],
  ["in an entry", { accessEntries: [accessEntry(WEB)] }],
])("keeps a role that the file of an unselected cluster names %s", async (_title, green) => {
  const bed = await startWithRole();
  const flags = { others: [{ ...green, name: "green" }], cluster: "prod" };
  const pruned = await succeeds(prune(bed, NONE, flags));
  const deleted = await succeeds(runEngine(bed.sandbox, { name: "delete", file: HOLDER, ...flags }));
  for (const run of [pruned, deleted]) expect(messagesOf(run, "role-in-use")).toContain("cluster green");
  expect(bed.scene.role("web")).toBeDefined();
});

it("keeps a role that another cluster takes up between the plan and the write", async () => {
  const bed = await startWithRole();
  bed.faults.before("DeletePodIdentityAssociation", () => {
    bed.scene.cluster("green").addAssociation("apps/web", { roleArn: WEB });
  });
  expect((await prune(bed, NONE)).problems).toEqual([expect.stringContaining("on the cluster green")]);
  expect(bed.scene.role("web")).toBeDefined();
});

it("does not rename a role from under another cluster", async () => {
  const bed = await startWithRole();
  bed.scene.cluster("green").addAssociation("apps/web", { roleArn: WEB });
  const renamed = { associations: [association("apps/web", { roleName: "other" })] };
  const { problems } = await apply(bed, renamed, { force: ["replace:*"] });
  expect(problems.join()).toContain("on the cluster green");
  expect(bed.scene.role("web")).toBeDefined();
});

it("deletes a role together with its row", async () => {
  const bed = await startBed();
  const file = {
    serviceAccounts: [irsa("ci/runner", { roleName: "web" })],
    mappings: [{ arn: WEB, groups: ["ci"] }],
  };
  await succeeds(apply(bed, file));
  await succeeds(runEngine(bed.sandbox, { name: "delete", file }));
  expect(bed.scene.role("web")).toBeUndefined();
});

it("does not take a sharer along when a delete selects the role's own workload", async () => {
  const bed = await startBed();
  const file = {
    associations: [association("apps/web", { roleName: "web" }), association("apps/api", { roleARN: WEB })],
  };
  await succeeds(apply(bed, file));
  await runEngine(bed.sandbox, { name: "delete", file, include: ["apps/web"] });
  expect(["apps/web", "apps/api"].map((key) => bed.prod.association(key)?.roleArn)).toEqual([undefined, WEB]);
  expect(bed.scene.role("web")).toBeDefined();
});

it("looks at other clusters only when a role is about to go", async () => {
  const bed = await startWithRole();
  await succeeds(prune(bed, HOLDER));
  expect(bed.sandbox.calls.filter(({ operation }) => operation === "ListClusters")).toEqual([]);
});

it("says so when it may not list clusters, and holds the role when the listing breaks", async () => {
  const bed = await startWithRole();
  bed.faults.fail("ListClusters", { code: "InternalFailure", ...ALWAYS });
  expect((await prune(bed, NONE)).problems).toEqual([expect.stringContaining("could not be checked")]);
  expect(bed.scene.role("web")).toBeDefined();

  bed.faults.clear();
  bed.faults.fail("ListClusters", { code: "AccessDeniedException", ...ALWAYS });
  const { findings } = await succeeds(prune(bed, NONE));
  expect(findings).toContainEqual(expect.objectContaining({ code: "not-checked", severity: "info" }));
  expect(bed.scene.role("web")).toBeUndefined();
});

it.each(["prod", "green"])("takes nothing from a role that an entry of %s states too", async (name) => {
  const bed = await startWithRole("iam");
  const sharer = association("apps/other", { roleName: "web" });
  const filesWith = (policy: string): [ConfigSpec, ConfigSpec[]] => [
    { associations: [association("apps/web", { roleName: "web", permissionPolicyARNs: [policy] })] },
    [{ name, associations: [sharer] }],
  ];
  const [file, others] = filesWith(S3_READ);
  await succeeds(apply(bed, file, { others, roles: "iam" }));
  const { changes } = await apply(bed, filesWith(SQS_FULL)[0], { others, roles: "iam" });
  expect(changes.flatMap(({ blocked }) => blocked?.code ?? [])).toContain("role-shared");
  expect(bed.scene.role("web")?.attached).toEqual([S3_READ]);
});

it("keeps an add-on's role that another ServiceAccount has borrowed, and says so in the plan", async () => {
  const bed = await startBed();
  bed.prod.addAddon("aws-ebs-csi-driver");
  const file = { withOIDC: true, addons: [{ name: "aws-ebs-csi-driver", attachPolicyARNs: [S3_READ] }] };
  await succeeds(apply(bed, file));
  const borrowed = bed.prod.addon("aws-ebs-csi-driver")?.roleArn;
  bed.prod.addServiceAccount("shop/backup", { roleArn: borrowed });
  const run = await succeeds(runEngine(bed.sandbox, { name: "delete", file }));
  expect(messagesOf(run, "role-in-use")).toContain("used by service-account/shop/backup.");
});
