import { expect, it } from "vitest";
import { association, blocks, irsa, podTrust, S3_READ, startBed } from "../support/index.ts";
import {
  addIrsaRole,
  annotation,
  expectMigrated,
  expectQuiet,
  FORMS,
  liveRole,
  migrate,
  REMOVE,
  roleOf,
  trustOf,
} from "./support.ts";

const OIDC = { cluster: { oidc: true } };

it("goes trust, annotation, association, and finishes from each of those points", async () => {
  const bed = await startBed(OIDC);
  const role = addIrsaRole(bed, "api", "apps/api");
  await expectMigrated(bed, REMOVE);
  const done: string[] = [];

  // Each run is allowed one write.
  for (let finished = false; !finished && done.length < 10; ) {
    const stop = bed.faults.fail(({ isWrite }) => isWrite, { code: "AccessDenied", nth: 2, times: Infinity });
    const run = await migrate(bed, "--rollback");
    stop.remove();
    done.push(...run.writes.filter((call) => call.done).map(({ operation }) => operation));
    finished = run.code === 0;
  }

  expect(done).toEqual(["UpdateAssumeRolePolicy", "patch serviceaccounts", "DeletePodIdentityAssociation"]);
  expect(trustOf(liveRole(bed, role))).toEqual([podTrust(), bed.prod.irsaTrust("apps/api")]);
  expect(bed.prod.serviceAccount("apps/api")?.metadata.labels ?? {}).toEqual({});
  expect(annotation(bed, "apps/api")).toBe(role);
});

it("leaves an association that never was IRSA, or that IRSA cannot stand in for", async () => {
  const bed = await startBed(OIDC);
  await bed.expectApplied({ associations: [association("apps/made", { createServiceAccount: true })] });
  const roleArn = bed.scene.addRole("pods", { trust: [podTrust()] });
  for (const key of ["apps/chained", "other/native"]) bed.prod.addServiceAccount(key);
  bed.prod.addAssociation("apps/chained", { roleArn, targetRoleArn: roleArn });
  for (const key of ["apps/absent", "other/native"]) bed.prod.addAssociation(key, { roleArn });

  const all = await expectMigrated(bed, "--rollback");
  const named = await expectMigrated(bed, "--rollback", "--include", "apps/*");

  expect([...all.written, ...named.written]).toEqual([]);
  expect(named.findings.map(({ message }) => message)).toEqual([
    expect.stringContaining("no ServiceAccount"),
    expect.stringContaining("target role"),
    expect.stringContaining("made for pod identity"),
  ]);
});

it("keeps the association of a cluster with no OIDC provider", async () => {
  const bed = await startBed();
  const roleArn = bed.scene.addRole("pods", { trust: [podTrust()] });
  bed.prod.addServiceAccount("apps/api");
  bed.prod.addAssociation("apps/api", { roleArn });

  const run = await migrate(bed, "--rollback", "--include", "apps/api");

  expect([run.code, run.written]).toEqual([1, []]);
  expect(blocks(run)[`trust/${roleArn}`]).toBe("missing-oidc-provider");
});

it.each(FORMS)("with --write-config, ends where the migration began (--roles %s)", async (form) => {
  const bed = await startBed(OIDC);
  for (const name of ["vpc-cni", "aws-ebs-csi-driver"]) bed.prod.addAddon(name);
  const old = {
    serviceAccounts: [
      irsa("apps/api", { tags: { team: "web" } }),
      irsa("ci/runner", { subjectPattern: "runner*" }),
      { metadata: { namespace: "apps", name: "own" }, attachRoleARN: addIrsaRole(bed, "own", "apps/own") },
    ],
    addons: [
      { name: "vpc-cni", attachPolicyARNs: [S3_READ] },
      { name: "aws-ebs-csi-driver", wellKnownPolicies: { ebsCSIController: true } },
    ],
  };
  const file = bed.write(old);
  await bed.expectApplied(file, "--roles", form);
  const stackTags = structuredClone(bed.scene.stacks().map(({ tags }) => tags));
  const { id } = roleOf(bed, "apps/api");
  await expectMigrated(bed, "-f", file, "--write-config", REMOVE);

  const first = await expectMigrated(bed, "-f", file, "--rollback");
  const second = await expectMigrated(bed, "-f", file, "--rollback", "--write-config");

  expect(first.finding("association-still-declared")).toBeDefined();
  expect([second.written, [...bed.prod.state.associations]]).toEqual([[], []]);
  expect(bed.scene.stacks().map(({ tags }) => tags)).toEqual(stackTags);
  expect(roleOf(bed, "apps/api").id).toBe(id);
  const run = await expectQuiet(bed, file, "--prune", "--owner", "default");
  expect(run.cluster.declared).toMatchObject({ serviceAccounts: 3, podIdentityAssociations: 0 });
  await expectQuiet(bed, old);
});
