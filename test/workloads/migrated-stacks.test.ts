import { expect, it } from "vitest";
import { parse } from "yaml";
import { auditOf, exportOf, faultsIn } from "../inspect/support.ts";
import {
  association,
  type Bed,
  findingsAt,
  irsa,
  podTrust,
  roleTemplate,
  S3_READ,
  startBed,
} from "../support/index.ts";
import { annotation, CLUSTER_TAGS, converge, expectMigrated, expectQuiet, REMOVE } from "./support.ts";

const OIDC = { cluster: { oidc: true } };
const IRSA_TAG = "alpha.eksctl.io/iamserviceaccount-name";
const POD_TAG = "alpha.eksctl.io/podidentityassociation-name";
const API = "my-apps/api";

/** The values of eksctl's IRSA tag and of its pod identity tag, for each stack. */
function tagsIn(bed: Bed): (string | undefined)[][] {
  return bed.scene.stacks().map(({ tags }) => [tags[IRSA_TAG], tags[POD_TAG]]);
}

function addMigratedStack(
  bed: Bed,
  trust: ReturnType<typeof podTrust>,
  tags: Record<string, string>,
): string {
  const { outputs } = bed.scene.addStack({
    name: "eksctl-prod-addon-iamserviceaccount-my-apps-api",
    template: roleTemplate(`IAM role for serviceaccount "${API}"`, trust, { policyArns: [S3_READ] }),
    tags: { ...CLUSTER_TAGS, ...tags },
  });
  bed.prod.addServiceAccount(API);
  return String(outputs.Role1);
}

it.each([
  { flags: [], updates: 1, tags: [API, API] },
  { flags: ["--write-config"], updates: 1, tags: [undefined, API] },
  { flags: [REMOVE], updates: 2, tags: [undefined, API] },
])("retags the stack along with its trust: $flags", async ({ flags, updates, tags }) => {
  const bed = await startBed(OIDC);
  const { outputs } = bed.prod.addEksctlStack("irsa", API, { policyArns: [S3_READ] });
  bed.prod.addServiceAccount(API, { roleArn: outputs.Role1 });
  const file = bed.write({ serviceAccounts: [irsa(API)] });

  const run = await expectMigrated(bed, "-f", file, ...flags);

  expect([run.callsTo("UpdateStack").length, tagsIn(bed)]).toEqual([updates, [tags]]);
  expect(faultsIn(await expectQuiet(bed, file))).toEqual([]);
  expect(faultsIn(await auditOf(bed))).toEqual([]);
});

it("gives no pod identity tag to a stack whose role the association has to name by ARN", async () => {
  const bed = await startBed(OIDC);
  const file = bed.write({ serviceAccounts: [irsa(API, { subjectPattern: "api*" })] });
  await bed.expectApplied(file);

  await expectMigrated(bed, "-f", file, "--write-config", REMOVE);

  expect(tagsIn(bed)).toEqual([[API, undefined]]);
  expect(faultsIn(await expectQuiet(bed, file))).toEqual([]);
});

it("warns of the stack and the file that 0.1 left, and mends both", async () => {
  const bed = await startBed(OIDC);
  const roleARN = addMigratedStack(bed, podTrust(), { [IRSA_TAG]: API });
  bed.prod.addAssociation(API, { roleArn: roleARN });
  const file = bed.write({ associations: [{ namespace: "my-apps", serviceAccountName: "api", roleARN }] });

  const outdated = `warning stack-tags-outdated role/irsa/${API}`;
  expect(faultsIn(await expectQuiet(bed, file))).toEqual([
    `warning own-stack-by-arn pod-identity/${API}`,
    outdated,
  ]);
  expect(faultsIn(await auditOf(bed))).toEqual([outdated]);

  await expectMigrated(bed, "-f", file);
  expect(tagsIn(bed)).toEqual([[undefined, undefined]]);
  await expectMigrated(bed, "-f", file, "--write-config");
  expect(tagsIn(bed)).toEqual([[undefined, API]]);
  expect(parse(bed.read(file)).iam.podIdentityAssociations).toEqual([association(API)]);
  expect(faultsIn(await expectQuiet(bed, file))).toEqual([]);
});

it("writes an add-on's role as export does, there and back", async () => {
  const bed = await startBed(OIDC);
  const name = "aws-efs-csi-driver";
  bed.scene.offerAddon(name, { serviceAccounts: ["efs-csi-node-sa"] });
  bed.prod.addAddon(name);
  const file = bed.write({
    withOIDC: true,
    addons: [{ name, wellKnownPolicies: { efsCSIController: true } }],
  });
  await bed.expectApplied(file);

  await expectMigrated(bed, "-f", file, "--write-config");

  expect(parse(bed.read(file)).addons[0].podIdentityAssociations).toHaveLength(2);
  expect(bed.read(file)).not.toContain("roleARN");
  expect((await exportOf(bed)).file.addons).toContainEqual(parse(bed.read(file)).addons[0]);
  await expectQuiet(bed, file);

  await expectMigrated(bed, "-f", file, "--write-config", "--rollback");
  expect(parse(bed.read(file)).addons[0]).toEqual({ name, wellKnownPolicies: { efsCSIController: true } });
});

it.each([false, true])("takes up a workload that eksctl stranded (back to IRSA: %s)", async (back) => {
  const bed = await startBed(OIDC);
  const role = addMigratedStack(bed, podTrust(), { [POD_TAG]: "my/apps-api" });
  bed.prod.addServiceAccount("my/apps-api");

  const audit = await auditOf(bed);
  const run = await expectMigrated(bed, ...(back ? ["--rollback"] : []));

  expect(faultsIn(audit)).toEqual([`error no-binding service-account/${API}`]);
  expect(findingsAt(run, "migration-skipped")).toEqual([]);
  expect([annotation(bed, API), bed.prod.association(API)?.roleArn]).toEqual(
    back ? [role, undefined] : [undefined, role],
  );
  expect(tagsIn(bed)).toEqual([back ? [API, undefined] : [undefined, "my/apps-api"]]);
  expect(faultsIn(await auditOf(bed))).toEqual([]);
});

it("prunes a marked stack whose tags eksctl spoiled, by the section that it has moved to", async () => {
  const bed = await startBed(OIDC);
  addMigratedStack(bed, podTrust(), { [POD_TAG]: "my/apps-api", "idrecon/owner": "default" });

  await converge(bed, { associations: [] }, "--prune", "--owner", "default");

  expect(tagsIn(bed)).toEqual([]);
});
