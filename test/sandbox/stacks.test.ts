import type { CreateStackInput } from "@aws-sdk/client-cloudformation";
import { describe, expect, it } from "vitest";
import { sdkClients } from "../support/clients.ts";
import * as support from "../support/index.ts";

const { allowActions, customerPolicy, podTrust, roleTemplate, S3_READ, SQS_FULL, startBed } = support;
const StackName = "app";

function body(spec: Parameters<typeof roleTemplate>[2]): string {
  return JSON.stringify(roleTemplate("A <role> & more", podTrust(), { roleName: "app", ...spec }));
}

async function setUp(settings?: Partial<support.Settings>) {
  const bed = await startBed({ settings });
  const { cfn } = sdkClients(bed.sandbox);
  const shared = { StackName, Capabilities: ["CAPABILITY_NAMED_IAM" as const] };
  return {
    bed,
    cfn,
    create: (TemplateBody: string, more: Partial<CreateStackInput> = {}) =>
      cfn.createStack({ ...shared, TemplateBody, ...more }),
    update: (TemplateBody: string) => cfn.updateStack({ ...shared, TemplateBody }),
    status: () => bed.scene.stack(StackName)?.status,
  };
}

describe("creating", () => {
  it("takes time, and gives the role its policies and the stack's tags", async () => {
    const { bed, cfn, create, status } = await setUp({ stackMs: 60_000 });
    const template = body({ policyArns: [S3_READ], policy: allowActions("sqs:*") });
    await create(template, { Tags: [{ Key: "team", Value: "shop" }] });
    expect([status(), bed.scene.role("app")]).toEqual(["CREATE_IN_PROGRESS", undefined]);
    bed.scene.settle();
    const role = bed.scene.role("app");
    expect(role).toMatchObject({ attached: [S3_READ], tags: { team: "shop" } });
    expect([...(role?.inline.keys() ?? [])]).toEqual(["app-Policy1"]);
    expect((await cfn.describeStacks({ StackName })).Stacks).toMatchObject([
      { StackStatus: "CREATE_COMPLETE", Outputs: [{ OutputKey: "Role1", OutputValue: role?.arn }] },
    ]);
    expect((await cfn.getTemplate({ StackName })).TemplateBody).toBe(template);
    expect(
      (await cfn.describeStackResources({ PhysicalResourceId: "app" })).StackResources?.[0]?.StackName,
    ).toBe(StackName);
  });

  it("rolls back when a policy is missing, and keeps the name taken", async () => {
    const { bed, cfn, create, status } = await setUp();
    await create(body({ policyArns: [customerPolicy("missing")] }), { ClientRequestToken: "first" });
    const { StackEvents = [] } = await cfn.describeStackEvents({ StackName });
    expect(StackEvents.find((event) => event.ResourceStatus === "CREATE_FAILED")).toMatchObject({
      ClientRequestToken: "first",
      ResourceStatusReason: expect.stringContaining("does not exist or is not attachable"),
    });
    expect([status(), bed.scene.role("app")]).toEqual(["ROLLBACK_COMPLETE", undefined]);
    await expect(create(body({}))).rejects.toMatchObject({ name: "AlreadyExistsException" });
  });

  it.each([true, false])(
    "leaves alone a role that has its name (early validation: %s)",
    async (earlyValidation) => {
      const { bed, cfn, create, status } = await setUp({ earlyValidation });
      bed.scene.addRole("app");
      await create(body({}));
      expect(JSON.stringify(await cfn.describeStackEvents({ StackName })).includes("already exists")).toBe(
        !earlyValidation,
      );
      expect(
        JSON.stringify(await cfn.describeEvents({ StackName, Filters: { FailedEvents: true } })),
      ).toContain("already exists");
      expect([status(), bed.scene.role("app")?.name]).toEqual(["ROLLBACK_COMPLETE", "app"]);
    },
  );

  it("checks capabilities, names and references", async () => {
    const { create } = await setUp();
    await expect(create(body({}), { Capabilities: ["CAPABILITY_IAM"] })).rejects.toThrow(
      "CAPABILITY_NAMED_IAM",
    );
    await expect(create(body({}), { StackName: "a.b" })).rejects.toThrow("stackName");
    await expect(create(body({}).replace("Role1.Arn", "Other.Arn"))).rejects.toThrow(
      "Unresolved resource dependencies",
    );
  });

  it("answers a replay as the setting says, and refuses a token used for something else", async () => {
    const { bed, create } = await setUp();
    const token = { ClientRequestToken: "once" };
    const { StackId } = await create(body({}), token);
    await expect(create(body({}), token)).rejects.toMatchObject({ name: "AlreadyExistsException" });
    bed.sandbox.settings.stackReplaySucceeds = true;
    expect((await create(body({}), token)).StackId).toBe(StackId);
    await expect(create(body({ roleName: "b" }), token)).rejects.toMatchObject({
      name: "TokenAlreadyExistsException",
    });
  });

  it("holds an access entry", async () => {
    const { bed, cfn, create } = await setUp();
    const PrincipalArn = bed.scene.addRole("viewer");
    const policy = { PolicyArn: support.grant("View").policyARN, AccessScope: { Type: "cluster" } };
    const Properties = { ClusterName: "prod", PrincipalArn, AccessPolicies: [policy] };
    await create(
      JSON.stringify({ Resources: { AccessEntry: { Type: "AWS::EKS::AccessEntry", Properties } } }),
    );
    expect(bed.prod.entry(PrincipalArn)?.policies).toEqual([{ policyArn: policy.PolicyArn }]);
    await cfn.deleteStack({ StackName });
    expect(bed.prod.entry(PrincipalArn)).toBeUndefined();
  });
});

describe("updating", () => {
  it("applies only the template's differences, so drift stays", async () => {
    const { bed, create, update, status } = await setUp();
    await create(body({ policyArns: [S3_READ], policy: allowActions("sqs:*") }));
    bed.scene.call("iam:DetachRolePolicy", { RoleName: "app", PolicyArn: S3_READ });
    await expect(update(body({ policyArns: [S3_READ], policy: allowActions("sqs:*") }))).rejects.toThrow(
      "No updates",
    );
    await update(body({ policyArns: [S3_READ, SQS_FULL] }));
    expect(status()).toBe("UPDATE_COMPLETE");
    expect(bed.scene.role("app")).toMatchObject({ attached: [SQS_FULL], inline: new Map() });
  });

  it("replaces a renamed role and moves its inline policy", async () => {
    const { bed, create, update } = await setUp();
    await create(body({ policy: allowActions("sqs:*") }));
    await update(body({ policy: allowActions("sqs:*"), roleName: "renamed" }));
    expect([bed.scene.role("app"), bed.scene.role("renamed")?.inline.size]).toEqual([undefined, 1]);
  });

  it.each(["app", "renamed"])("rolls a failed update of role %s back to where it was", async (roleName) => {
    const { bed, create, update, status } = await setUp();
    await create(body({ policyArns: [S3_READ], policy: allowActions("sqs:*") }));
    const before = bed.sandbox.snapshot();
    await update(body({ roleName, policyArns: [SQS_FULL, customerPolicy("missing")] }));
    expect(status()).toBe("UPDATE_ROLLBACK_COMPLETE");
    expect(bed.sandbox.snapshot().roles).toEqual(before.roles);
    expect(bed.sandbox.snapshot().stacks[0]?.template).toEqual(before.stacks[0]?.template);
  });

  it("gets stuck when its role is gone, until the role is skipped", async () => {
    const { bed, cfn, create, update, status } = await setUp();
    await create(body({}));
    bed.scene.removeRole("app");
    await update(body({ policyArns: [S3_READ] }));
    expect(status()).toBe("UPDATE_ROLLBACK_FAILED");
    await expect(update(body({}))).rejects.toThrow("can not be updated");
    await cfn.continueUpdateRollback({ StackName, ResourcesToSkip: ["Role1"] });
    expect(status()).toBe("UPDATE_ROLLBACK_COMPLETE");
  });
});

describe("deleting", () => {
  it("needs protection lifted, and then shows the stack only by id", async () => {
    const { bed, cfn, create } = await setUp();
    const { StackId } = await create(body({}), { EnableTerminationProtection: true });
    await expect(cfn.deleteStack({ StackName })).rejects.toThrow("TerminationProtection is enabled");
    await cfn.updateTerminationProtection({ StackName, EnableTerminationProtection: false });
    await cfn.deleteStack({ StackName });
    await expect(cfn.describeStacks({ StackName })).rejects.toThrow("does not exist");
    expect((await cfn.listStacks({ StackStatusFilter: ["DELETE_COMPLETE"] })).StackSummaries).toMatchObject([
      { StackId },
    ]);
    expect(bed.scene.role("app")).toBeUndefined();
  });

  it.each([
    [true, "DELETE_FAILED"],
    [false, undefined],
  ])("meets a policy from outside (blocks: %s)", async (outsidePoliciesBlockDelete, left) => {
    const { bed, cfn, create, status } = await setUp({ outsidePoliciesBlockDelete });
    await create(body({}));
    bed.scene.call("iam:AttachRolePolicy", { RoleName: "app", PolicyArn: S3_READ });
    await cfn.deleteStack({ StackName });
    expect(status()).toBe(left);
  });
});

it.each([
  ["CREATE_IN_PROGRESS", "CREATE_COMPLETE", true],
  ["ROLLBACK_IN_PROGRESS", "ROLLBACK_COMPLETE", false],
  ["ROLLBACK_COMPLETE", "ROLLBACK_COMPLETE", false],
  ["REVIEW_IN_PROGRESS", "REVIEW_IN_PROGRESS", false],
  ["UPDATE_IN_PROGRESS", "UPDATE_COMPLETE", true],
  ["UPDATE_ROLLBACK_IN_PROGRESS", "UPDATE_ROLLBACK_COMPLETE", true],
  ["IMPORT_ROLLBACK_IN_PROGRESS", "IMPORT_ROLLBACK_COMPLETE", true],
  ["DELETE_IN_PROGRESS", undefined, false],
])("a stack forced into %s ends as %s", async (forced, end, hasRole) => {
  const { bed, status } = await setUp();
  bed.scene.addStack({ name: StackName, template: body({}) });
  bed.scene.forceStackStatus(StackName, forced, { forMs: 60_000 });
  expect(status()).toBe(forced);
  bed.scene.settle();
  expect([status(), bed.scene.role("app") !== undefined]).toEqual([end, hasRole]);
});

it("acts with the caller's rights unless it has a service role", async () => {
  const { bed, create, status } = await setUp();
  bed.faults.deny("iam:CreateRole");
  await create(body({}));
  expect(status()).toBe("ROLLBACK_COMPLETE");
  await create(body({}), { StackName: "served", RoleARN: bed.scene.addRole("cfn") });
  expect(bed.scene.stack("served")?.status).toBe("CREATE_COMPLETE");
});
