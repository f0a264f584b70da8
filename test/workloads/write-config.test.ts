import { expect, it } from "vitest";
import { S3_READ, startBed } from "../support/index.ts";
import { addIrsaRole, expectMigrated, expectQuiet, REMOVE } from "./support.ts";

it.each([[[]], [[REMOVE]]])("--write-config %j leaves a file whose plan is empty", async (flags) => {
  const bed = await startBed({ cluster: { oidc: true, agent: false } });
  for (const name of ["vpc-cni", "aws-ebs-csi-driver"]) bed.prod.addAddon(name);
  addIrsaRole(bed, "undeclared", "apps/undeclared");
  const text = `# Production
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: prod, region: us-west-2}
iam:
  withOIDC: true
  serviceAccounts:
    # Reads the uploads
    - metadata: {namespace: apps, name: api, labels: {team: web}}
      attachPolicyARNs: [${S3_READ}]
      roleName: api
      tags: {team: web}
    - metadata: {namespace: apps, name: attached}
      attachRoleARN: ${addIrsaRole(bed, "attached", "apps/attached")}
    - metadata: {namespace: ci, name: runner}
      subjectPattern: runner*
      attachPolicyARNs: [${S3_READ}]
addons:
  - name: vpc-cni
    attachPolicyARNs: [${S3_READ}]
  - name: aws-ebs-csi-driver
    wellKnownPolicies: {ebsCSIController: true}
vpc:   {cidr: 10.0.0.0/16}  # as it was
`;
  const file = bed.write(text);
  await bed.expectApplied(file);

  await expectMigrated(bed, "-f", file, "--write-config", ...flags);

  const written = bed.read(file);
  for (const kept of [
    "# Production\n",
    "# Reads the uploads\n",
    "vpc:   {cidr: 10.0.0.0/16}  # as it was\n",
  ]) {
    expect(written).toContain(kept);
  }
  const run = await expectQuiet(bed, file);
  expect(run.cluster.declared).toMatchObject({ serviceAccounts: 1, podIdentityAssociations: 4 });
  await expectMigrated(bed, "-f", file, "--write-config", ...flags);
  expect(bed.read(file)).toBe(written);
});
