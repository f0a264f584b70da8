import { expect, it } from "vitest";
import {
  allowActions,
  association,
  blocks,
  findingsAt,
  irsa,
  podTrust,
  roleArn,
  serviceTrust,
  type Settings,
  startBed,
} from "../support/index.ts";
import { converge, expectQuiet, PODS } from "./support.ts";

const TARGET = "arn:aws:iam::444455556666:role/far";
const POLICY = JSON.stringify(allowActions("s3:GetObject"));
const EXTRAS = { targetRoleARN: TARGET, disableSessionTags: true, policy: POLICY };
const APP = roleArn("app");

async function start(settings: Partial<Settings> = {}): ReturnType<typeof startBed> {
  const bed = await startBed({ settings });
  bed.scene.addRole("app", { trust: [podTrust()] });
  return bed;
}

const declaring = (fields = {}) => ({ associations: [association("apps/api", { roleARN: APP, ...fields })] });

it.each([true, false])("sets and clears its fields in place (omitted fields kept: %s)", async (kept) => {
  const bed = await start({ omittedFieldsKept: kept, noOpUpdateFails: kept });
  await bed.expectApplied(declaring(EXTRAS));
  const id = bed.prod.association("apps/api")?.id;

  const respelled = JSON.stringify(
    { Statement: { Resource: ["*"], Action: "S3:getObject", Effect: "Allow" }, Version: "2012-10-17" },
    null,
    2,
  );
  const retargeted = await bed.expectApplied(
    declaring({ ...EXTRAS, policy: respelled, targetRoleARN: `${TARGET}2` }),
  );
  expect(retargeted.change("pod-identity/apps/api").fields.map(({ path }) => path)).toEqual([
    "targetRoleARN",
  ]);
  expect(bed.prod.association("apps/api")).toMatchObject({
    disableSessionTags: true,
    policy: expect.any(String),
  });

  await converge(bed, declaring());
  const cleared = bed.prod.association("apps/api");
  expect([cleared?.id, cleared?.targetRoleArn, cleared?.policy, cleared?.disableSessionTags]).toEqual([
    id,
    undefined,
    undefined,
    false,
  ]);
});

it("fails, and replaces nothing, if EKS does not clear a session policy", async () => {
  const bed = await start({ emptyPolicyClears: false });
  bed.prod.addAssociation("apps/api", { roleArn: APP, disableSessionTags: true, policy: POLICY });

  const run = await bed.apply(declaring({ disableSessionTags: true, policy: "" }));

  expect([run.code, run.written]).toEqual([1, ["UpdatePodIdentityAssociation"]]);
  expect(run.change("pod-identity/apps/api").error).toContain("kept the session policy");
});

it("succeeds when EKS refuses an update that another run has just made", async () => {
  const bed = await start({ noOpUpdateFails: true });
  const { id: associationId } = bed.prod.addAssociation("apps/api", { roleArn: APP });
  bed.faults.before("UpdatePodIdentityAssociation", () =>
    bed.scene.call("eks:UpdatePodIdentityAssociation", {
      clusterName: "prod",
      associationId,
      targetRoleArn: TARGET,
    }),
  );

  const run = await bed.expectApplied(declaring({ targetRoleARN: TARGET }));

  expect(run.writes.map(({ status }) => status)).toEqual([400]);
});

it("makes a deleted association again, although a replayed token would answer with the dead one", async () => {
  const bed = await start({ replayReturnsDeleted: true });
  await bed.expectApplied(declaring());
  bed.prod.removeAssociation("apps/api");

  await bed.expectApplied(declaring());

  expect(bed.prod.association("apps/api")?.roleArn).toBe(APP);
});

it("is not pruned if somebody else has made it again since the plan", async () => {
  const bed = await start();
  bed.prod.addAssociation("apps/old", { roleArn: APP, tags: { "idrecon/owner": "default" } });
  bed.faults.before("CreatePodIdentityAssociation", () => {
    bed.prod.removeAssociation("apps/old");
    bed.prod.addAssociation("apps/old", { roleArn: APP });
  });

  const run = await bed.expectApplied(declaring(), "--prune", "--owner", "default");

  expect(run.written).toEqual(["CreatePodIdentityAssociation"]);
});

it("keeps what the file omits on an association that others made, and writes only the stated tags", async () => {
  const bed = await start();
  bed.prod.addAssociation("apps/api", { roleArn: APP, targetRoleArn: TARGET, tags: { theirs: "1" } });

  expect(findingsAt(await expectQuiet(bed, declaring()), "unstated-field-kept")).toEqual([
    "pod-identity/apps/api",
  ]);
  await bed.expectApplied(declaring({ targetRoleARN: "", tags: { team: "web" } }));

  expect(bed.prod.association("apps/api")?.targetRoleArn).toBeUndefined();
  expect(bed.prod.association("apps/api")?.tags).toEqual({ theirs: "1", team: "web" });
});

it("blocks on a role that cannot serve it, and edits none (terraform-provider-aws#41483)", async () => {
  const bed = await start();
  const noTagging = bed.scene.addRole("no-tagging", { trust: [serviceTrust(PODS)] });
  const elsewhere = { StringEquals: { "aws:RequestTag/kubernetes-namespace": "other" } };
  const scoped = bed.scene.addRole("scoped", { trust: [{ ...podTrust(), Condition: elsewhere }] });
  bed.prod.addAssociation("apps/ack", { roleArn: scoped, tags: { "services.k8s.aws/namespace": "apps" } });
  const roles = {
    missing: roleArn("missing"),
    far: TARGET,
    "no-tagging": noTagging,
    scoped,
    irsa: roleArn("for-irsa"),
    ack: APP,
  };

  const run = await bed.plan({
    serviceAccounts: [irsa("apps/irsa", { roleName: "for-irsa" })],
    associations: Object.entries(roles).map(([name, roleARN]) => association(`apps/${name}`, { roleARN })),
  });

  expect(blocks(run)).toEqual({
    "pod-identity/apps/missing": "missing-role",
    "pod-identity/apps/far": "cross-account-role",
    "pod-identity/apps/no-tagging": "trust-refuses-pods",
    "pod-identity/apps/scoped": "trust-refuses-pods",
    "pod-identity/apps/irsa": "trust-refuses-pods",
    "pod-identity/apps/ack": "foreign",
  });
  expect(run.change("pod-identity/apps/no-tagging").blocked?.message).toContain('"sts:TagSession"');
});

it("waits until EKS can see a new role", async () => {
  const bed = await start({ iamPropagationMs: 600_000 });
  bed.faults.before("CreatePodIdentityAssociation", () => bed.scene.settle(), { nth: 3 });

  const run = await bed.expectApplied({ associations: [association("apps/api")] }, "--roles", "iam");

  expect(run.callsTo("CreatePodIdentityAssociation").map(({ status }) => status)).toEqual([400, 400, 200]);
});

it("warns of a missing agent, and installs it first when the file lists it", async () => {
  const bed = await startBed({ cluster: { agent: false } });
  bed.scene.addRole("app", { trust: [podTrust()] });

  expect((await bed.plan(declaring())).finding("missing-agent")).toBeDefined();
  const run = await converge(bed, { ...declaring(), addons: [{ name: "eks-pod-identity-agent" }] });

  expect(run.written).toEqual(["CreateAddon", "CreatePodIdentityAssociation"]);
});
