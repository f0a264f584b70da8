import { StackStatus } from "@aws-sdk/client-cloudformation";
import { expect, it } from "vitest";
import {
  association,
  type Bed,
  blocks,
  type Fields,
  irsa,
  roleTemplate,
  S3_READ,
  SQS_FULL,
  startBed,
} from "../support/index.ts";
import { CLUSTER_TAGS, converge, expectQuiet, roleOf } from "./support.ts";

/** What becomes of the stack: the same one is used, it is deleted and made again, or a person has to look. */
const OUTCOMES: Record<StackStatus, "kept" | "remade" | "blocked"> = {
  CREATE_COMPLETE: "kept",
  CREATE_IN_PROGRESS: "kept",
  UPDATE_COMPLETE: "kept",
  UPDATE_IN_PROGRESS: "kept",
  UPDATE_COMPLETE_CLEANUP_IN_PROGRESS: "kept",
  UPDATE_FAILED: "kept",
  UPDATE_ROLLBACK_IN_PROGRESS: "kept",
  UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS: "kept",
  UPDATE_ROLLBACK_COMPLETE: "kept",
  UPDATE_ROLLBACK_FAILED: "kept",
  IMPORT_COMPLETE: "kept",
  IMPORT_IN_PROGRESS: "kept",
  IMPORT_ROLLBACK_IN_PROGRESS: "kept",
  IMPORT_ROLLBACK_COMPLETE: "kept",
  CREATE_FAILED: "remade",
  ROLLBACK_IN_PROGRESS: "remade",
  ROLLBACK_COMPLETE: "remade",
  ROLLBACK_FAILED: "remade",
  REVIEW_IN_PROGRESS: "remade",
  DELETE_IN_PROGRESS: "remade",
  DELETE_FAILED: "remade",
  DELETE_COMPLETE: "remade",
  IMPORT_ROLLBACK_FAILED: "blocked",
};

const keyOf = (status: string): string => `apps/${status.toLowerCase().replaceAll("_", "-")}`;
const wanting = (key: string, fields: Fields = {}): Fields =>
  association(key, { permissionPolicyARNs: [SQS_FULL], ...fields });

function addStackIn(
  bed: Bed,
  status: string,
  key = keyOf(status),
  roleName?: string,
): { id: string; name: string; roleArn: string } {
  const { id, name, outputs } = bed.prod.addEksctlStack("pod-identity", key, {
    policyArns: [S3_READ],
    roleName,
  });
  const roleArn = String(outputs.Role1);
  bed.scene.forceStackStatus(name, status, { forMs: 600_000 });
  return { id, name, roleArn };
}

it.each([false, true])("takes the one next step from every status (roles named: %s)", async (named) => {
  const bed = await startBed();
  const statuses = Object.values(StackStatus);
  const roleName = (status: string): string | undefined => (named ? status : undefined);
  const before = new Map(
    statuses.map((status) => [status, addStackIn(bed, status, keyOf(status), roleName(status))]),
  );
  const associations = statuses.map((status) => wanting(keyOf(status), { roleName: roleName(status) }));
  // What is in progress ends only once the plan has been made.
  bed.faults.before(
    ({ isWrite }) => isWrite,
    () => bed.scene.settle(),
  );

  const run = await bed.apply({ associations });

  const outcomes = [...before].map(([status, { id, name }]) => {
    if (!bed.prod.association(keyOf(status))) return [status, "blocked"];
    expect(roleOf(bed, keyOf(status)).attached, status).toEqual([SQS_FULL]);
    return [status, bed.scene.stack(name)?.id === id ? "kept" : "remade"];
  });
  expect(Object.fromEntries(outcomes), run.output).toEqual(OUTCOMES);
  expect(run.code).toBe(1);
  expect(blocks(run)["role/pod-identity/apps/import-rollback-failed"]).toBe("stack-stuck");
  expect(run.callsTo("RollbackStack")).toHaveLength(1);
  expect(run.callsTo("ContinueUpdateRollback")).toHaveLength(1);
  await expectQuiet(bed, { associations }, "--exclude", "apps/import-rollback-failed");
});

it("clears no stack whose role is in use or whose change set is pending, and plans the others (eksctl#4918)", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  bed.prod.addAssociation("apps/create-failed", addStackIn(bed, "CREATE_FAILED"));
  bed.prod.addAssociation("other/user", addStackIn(bed, "DELETE_FAILED"));
  const { name } = addStackIn(bed, "CREATE_COMPLETE", "apps/reviewed");
  bed.scene.forceStackStatus(name, "REVIEW_IN_PROGRESS", { changeSets: ["proposal"] });
  bed.scene.addStack({
    name: "eksctl-prod-addon-iamserviceaccount-apps-no-output",
    template: { ...roleTemplate("", bed.prod.irsaTrust("apps/no-output"), {}), Outputs: undefined },
    tags: { ...CLUSTER_TAGS, "alpha.eksctl.io/iamserviceaccount-name": "apps/no-output" },
  });

  const run = await bed.apply({
    serviceAccounts: [irsa("apps/no-output"), irsa("apps/healthy")],
    associations: ["apps/create-failed", "apps/delete-failed", "apps/reviewed"].map((key) => wanting(key)),
  });

  expect(blocks(run)).toMatchObject({
    "role/pod-identity/apps/create-failed": "role-in-use",
    "role/pod-identity/apps/delete-failed": "role-in-use",
    "role/pod-identity/apps/reviewed": "stack-stuck",
    "role/irsa/apps/no-output": "stack-without-role",
  });
  expect(run.written).not.toContain("DeleteStack");
  expect(roleOf(bed, "apps/healthy").attached).toEqual([S3_READ]);
});

it("finishes a failed deletion, and moves the entry's own association to the new role", async () => {
  const bed = await startBed();
  const { roleArn } = addStackIn(bed, "DELETE_FAILED");
  bed.prod.addAssociation("apps/delete-failed", { roleArn });

  await converge(bed, { associations: [wanting("apps/delete-failed")] });

  expect(bed.scene.role(roleArn)).toBeUndefined();
  expect(roleOf(bed, "apps/delete-failed").attached).toEqual([SQS_FULL]);
});

it("does not adopt a named role that it has just deleted with a dead stack", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  const { name } = bed.prod.addEksctlStack("irsa", "apps/api", { roleName: "api" });
  bed.scene.forceStackStatus(name, "CREATE_FAILED");

  await bed.expectApplied({ serviceAccounts: [irsa("apps/api", { attachPolicy: {}, roleName: "api" })] });

  expect(bed.scene.stack(name)?.outputs.Role1).toBe(roleOf(bed, "apps/api").arn);
});

it("shows the root cause of a failure, tries each stack once, and recovers on the rerun", async () => {
  const bed = await startBed();
  addStackIn(bed, "CREATE_COMPLETE", "apps/existing");
  addStackIn(bed, "DELETE_FAILED");
  const file = {
    associations: ["apps/new", "apps/existing", "apps/delete-failed"].map((key) => wanting(key)),
  };
  const denial = bed.faults.deny("iam:CreateRole", "iam:AttachRolePolicy", "iam:DeleteRole");

  const run = await bed.apply(file);

  expect(run.change("role/pod-identity/apps/new").error).toContain("iam:CreateRole");
  expect(run.change("role/pod-identity/apps/existing").error).toContain("iam:AttachRolePolicy");
  expect(run.change("role/pod-identity/apps/delete-failed").error).toContain("iam:DeleteRole");
  expect(run.written.filter((operation) => operation.endsWith("Stack")).sort()).toEqual([
    "CreateStack",
    "DeleteStack",
    "UpdateStack",
  ]);
  denial.remove();
  await converge(bed, file);
});

it("adopts a named role that appears while its stack is being made, on the rerun", async () => {
  const bed = await startBed({ cluster: { oidc: true } });
  const file = { serviceAccounts: [irsa("apps/api", { roleName: "api" })] };
  bed.faults.before("CreateStack", () =>
    bed.scene.addRole("api", { trust: [bed.prod.irsaTrust("apps/api")], policyArns: [S3_READ] }),
  );

  expect((await bed.apply(file)).change("role/irsa/apps/api").error).toContain("already exists");
  await converge(bed, file);

  expect(bed.scene.stacks()).toEqual([]);
  expect(roleOf(bed, "apps/api").name).toBe("api");
});
