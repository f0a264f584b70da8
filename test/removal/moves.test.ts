import { describe, expect, it } from "vitest";
import { assumedRole, common, grantsIn, missingGrants } from "../faults/support/grants.ts";
import {
  accessEntry,
  ALWAYS,
  association,
  type Bed,
  type ConfigSpec,
  customerPolicy,
  type Fields,
  irsa,
  isWrite,
  roleArn,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { apply, messagesOf, prune, succeeds } from "./support.ts";

const EBS = "aws-ebs-csi-driver";
const KEY = "kube-system/ebs-csi-controller-sa";
const PEOPLE = roleArn("people");
const TYPO = [customerPolicy("typo")];

const EMPTY: ConfigSpec = {
  withOIDC: true,
  serviceAccounts: [],
  associations: [],
  accessEntries: [],
  mappings: [],
  addons: [{ name: EBS, podIdentityAssociations: [] }],
};

/** The ways in which a file can give one ServiceAccount these policies. */
const WAYS: Record<string, (policies: string[], more?: Fields) => ConfigSpec> = {
  IRSA: (attachPolicyARNs, more) => ({
    ...EMPTY,
    serviceAccounts: [irsa(KEY, { attachPolicyARNs, ...more })],
  }),
  "an association": (permissionPolicyARNs, more) => ({
    ...EMPTY,
    associations: [association(KEY, { permissionPolicyARNs, ...more })],
  }),
  "the add-on's association": (permissionPolicyARNs, more) => ({
    ...EMPTY,
    addons: [{ name: EBS, podIdentityAssociations: [association(KEY, { permissionPolicyARNs, ...more })] }],
  }),
  "the add-on's IRSA": (attachPolicyARNs) => ({
    ...EMPTY,
    addons: [{ name: EBS, attachPolicyARNs, podIdentityAssociations: [] }],
  }),
};

// An add-on keeps an IRSA role that the file omits, so nothing moves away from that.
const MOVES = Object.entries(WAYS)
  .slice(0, 3)
  .flatMap(([from, before]) =>
    Object.entries(WAYS).flatMap(([to, after]) => (from === to ? [] : { from, to, before, after })),
  );

async function startWith(file: ConfigSpec, roles?: "stack" | "iam"): Promise<Bed> {
  const bed = await startBed();
  bed.prod.addAddon(EBS);
  bed.scene.addRole("people");
  await succeeds(apply(bed, file, { roles }));
  return bed;
}

function policiesOf({ scene, prod }: Bed, key: string): string[] | undefined {
  return assumedRole(scene, prod, key)?.attached;
}

async function expectSettled(bed: Bed, file: ConfigSpec): Promise<void> {
  const again = await succeeds(prune(bed, file));
  expect(again.writes).toEqual([]);
  expect(again.findings.filter(({ code }) => ["role-in-use", "undeclared"].includes(code))).toEqual([]);
}

it.each(MOVES)("a pod keeps its access on a move from $from to $to", async ({ from, to, before, after }) => {
  const bed = await startWith(before([S3_READ]), "iam");
  const lasting = [...grantsIn(bed.sandbox)];
  const lost = new Set<string>();
  const look = (): void => missingGrants(bed.sandbox, lasting).forEach((grant) => lost.add(grant));
  bed.faults.before(isWrite, look, ALWAYS);

  expect((await prune(bed, after(TYPO))).problems, "blocked").not.toEqual([]);
  await prune(bed, after([S3_READ]), { exclude: ["role/*"] });
  bed.faults.fail("CreateStack", { code: "AccessDenied" });
  expect((await prune(bed, after([S3_READ]))).problems, "failed").not.toEqual([]);
  look();
  expect([...lost]).toEqual([]);

  await succeeds(prune(bed, after([S3_READ])));
  expect(policiesOf(bed, KEY)).toEqual([S3_READ]);
  const mustDeleteFirst = from === "the add-on's association" && to === "an association";
  if (!mustDeleteFirst) expect([...lost]).toEqual([]);
  await expectSettled(bed, after([S3_READ]));
});

const AS_ENTRY = { ...EMPTY, accessEntries: [accessEntry(PEOPLE, { kubernetesGroups: ["dev"] })] };
const AS_ROW = { ...EMPTY, mappings: [{ arn: PEOPLE, groups: ["dev"] }] };
const AS_POD = { ...EMPTY, associations: [association("apps/web")] };
const AS_IRSA = { ...EMPTY, serviceAccounts: [irsa("apps/web")] };

it.each([
  ["access-entry/*", AS_ENTRY, AS_ROW],
  ["aws-auth/*", AS_ROW, AS_ENTRY],
  ["pod-identity/*", AS_POD, AS_IRSA],
])("a prune of %s waits for a successor that is not selected", async (glob, before, after) => {
  const bed = await startWith(before);
  const grants = grantsIn(bed.sandbox);
  const early = await prune(bed, after, { include: [glob] });
  expect(early.writes).toEqual([]);
  expect(early.problems).toEqual([expect.stringContaining("--include leaves out")]);

  await succeeds(prune(bed, after));
  expect(common(grants, grantsIn(bed.sandbox))).toEqual([...grants]);
});

it("keeps an association whose IRSA successor's role would refuse the pod", async () => {
  const bed = await startWith(AS_POD);
  const file = { ...EMPTY, serviceAccounts: [irsa("apps/web", { attachRoleARN: PEOPLE })] };
  expect((await prune(bed, file)).problems.join()).toContain("trust-refuses-irsa");
  expect(policiesOf(bed, "apps/web")).toEqual([S3_READ]);
});

describe.each(["stack", "iam"] as const)("with --roles %s, a role that keeps its name", (roles) => {
  const named = { roleName: "web" };
  const pod = (key: string, more?: Fields) => ({
    ...EMPTY,
    associations: [association(key, { ...named, ...more })],
  });
  const account = (key: string) => ({ ...EMPTY, serviceAccounts: [irsa(key, named)] });

  it.each([
    ["a renamed association", pod("apps/old"), pod("apps/new")],
    ["a renamed ServiceAccount", account("apps/old"), account("apps/new")],
    ["IRSA from an association", pod("apps/new"), account("apps/new")],
    ["an association from IRSA", account("apps/old"), pod("apps/new")],
  ])("passes to %s", async (_title, before, after) => {
    const bed = await startWith(before, roles);
    const id = bed.scene.role("web")?.id;
    const run = await succeeds(prune(bed, after, { roles }));
    expect(messagesOf(run, "outside-trust")).not.toContain("apps:old");
    expect([policiesOf(bed, "apps/new"), policiesOf(bed, "apps/old")]).toEqual([[S3_READ], undefined]);
    expect(bed.scene.role("web")?.id).toBe(id);
    expect(bed.scene.role("web")?.trust).not.toContain("apps:old");
    await expectSettled(bed, after);
    expect((await succeeds(apply(bed, after))).writes).toEqual([]);
    await succeeds(prune(bed, EMPTY));
    expect(bed.scene.role("web")).toBeUndefined();
  });

  it("changes for its heir only once its former user has moved to a new role", async () => {
    const bed = await startWith(pod("apps/old"), roles);
    const seen = new Set<string>();
    bed.faults.after(isWrite, () => void seen.add(String(policiesOf(bed, "apps/old"))), ALWAYS);
    const file = {
      ...pod("apps/new", { permissionPolicyARNs: [SQS_FULL] }),
      serviceAccounts: [irsa("apps/old")],
    };
    await succeeds(prune(bed, file, { roles }));
    expect([[...seen], policiesOf(bed, "apps/new")]).toEqual([[S3_READ], [SQS_FULL]]);
  });

  it("stays with its former user while the new one is blocked", async () => {
    const bed = await startWith(pod("apps/old"), roles);
    const { writes } = await prune(bed, pod("apps/new", { permissionPolicyARNs: TYPO }), { roles });
    expect(writes).toEqual([]);
  });
});

describe("a file that moves a workload from IRSA to an association", () => {
  const onIrsa: ConfigSpec = { serviceAccounts: [irsa("shop/cart")] };
  const moved: ConfigSpec = { serviceAccounts: [], associations: [association("shop/cart")] };
  const podOn = ({ prod }: Bed, labels: Record<string, string>, key = "shop/cart"): void => {
    const [namespace, serviceAccountName] = key.split("/");
    prod.putObject("nodes", { metadata: { name: "node", labels } });
    const spec = { serviceAccountName, nodeName: "node", containers: [{ name: "main" }] };
    prod.putObject("pods", { metadata: { namespace, name: "pod-1" }, spec });
  };

  it.each<[string, (bed: Bed) => unknown]>([
    ["the Fargate profile shop", ({ prod }) => prod.addFargateProfile("shop")],
    ["runs on Fargate", (bed) => podOn(bed, { "eks.amazonaws.com/compute-type": "fargate" })],
    ["runs on Windows", (bed) => podOn(bed, { "kubernetes.io/os": "windows" })],
    ["a hybrid node", (bed) => podOn(bed, { "eks.amazonaws.com/compute-type": "hybrid" })],
  ])("leaves it on IRSA where it would get no credentials: %s", async (cause, arrange) => {
    const bed = await startBed();
    await succeeds(apply(bed, onIrsa));
    const role = assumedRole(bed.scene, bed.prod, "shop/cart")?.arn;
    arrange(bed);
    expect((await prune(bed, moved)).problems.join()).toContain(cause);
    expect(bed.prod.association("shop/cart")).toBeUndefined();
    expect(assumedRole(bed.scene, bed.prod, "shop/cart")).toMatchObject({ arn: role });
  });

  it("holds an add-on by its own pods, and not by a profile for its namespace", async () => {
    const bed = await startBed();
    bed.prod.addAddon(EBS);
    await succeeds(apply(bed, { withOIDC: true, addons: [{ name: EBS, attachPolicyARNs: [S3_READ] }] }));
    bed.prod.addFargateProfile("kube-system");
    const switched = { addons: [{ name: EBS, useDefaultPodIdentityAssociations: true }] };
    podOn(bed, { "eks.amazonaws.com/compute-type": "fargate" }, KEY);
    expect((await apply(bed, switched)).problems.join()).toContain("runs on Fargate");
    expect(bed.prod.association(KEY)).toBeUndefined();
    podOn(bed, {}, KEY);
    await succeeds(apply(bed, switched));
    expect(bed.prod.association(KEY)).toBeDefined();
  });

  it("goes ahead beside a Fargate profile for other labels, and says that no pod has tried it", async () => {
    const bed = await startBed();
    await succeeds(apply(bed, onIrsa));
    bed.prod.addFargateProfile("batch", { selectors: [{ namespace: "shop", labels: { run: "batch" } }] });
    expect(messagesOf(await succeeds(prune(bed, moved)), "pod-identity-unproven")).toContain("shop/cart");
  });
});
