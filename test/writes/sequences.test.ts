import {
  CreateStackCommand,
  DeleteStackCommand,
  DescribeStacksCommand,
  type Stack,
  UpdateTerminationProtectionCommand,
} from "@aws-sdk/client-cloudformation";
import {
  AssociateAccessPolicyCommand,
  CreateAccessEntryCommand,
  DeleteAccessEntryCommand,
  DescribeUpdateCommand,
  UpdateAddonCommand,
  UpdateClusterConfigCommand,
  UpdatePodIdentityAssociationCommand,
} from "@aws-sdk/client-eks";
import { expect, it } from "vitest";
import { EKS_CASES, STACK_CASES } from "./cases.ts";
import { awsError, type MockAws, mockAws } from "../support/mock-aws.ts";

/* Writes that take more than one call, with an answer that comes between two of them. */

const NOT_FOUND = awsError(404, "ResourceNotFoundException", "Not found");
const NO_STACK = awsError(400, "ValidationError", "Stack with id stack-1 does not exist");
const DENIED = awsError(403, "AccessDeniedException", "Not allowed");

async function withNewEntryOverRow(): Promise<MockAws> {
  const aws = await mockAws();
  aws.eks.on(CreateAccessEntryCommand).resolves({});
  aws.eks.on(DeleteAccessEntryCommand).resolves({});
  await aws.perform({ op: "CreateEntry", ...EKS_CASES.CreateEntry.write, overRow: true });
  return aws;
}

const ASSOCIATE = { op: "AssociatePolicy", ...EKS_CASES.AssociatePolicy.write } as const;

it.for([
  { answer: DENIED, deletes: 1 },
  { answer: NOT_FOUND, deletes: 0 },
  { answer: awsError(409, "ResourceInUseException", "Busy"), deletes: 0 },
])(
  "an entry over a row whose first policy meets $answer.name is deleted $deletes times",
  async ({ answer, deletes }) => {
    const { eks, perform } = await withNewEntryOverRow();
    eks.on(AssociateAccessPolicyCommand).rejects(answer);

    await expect(perform(ASSOCIATE)).rejects.toThrow(answer.message);
    expect(eks.commandCalls(DeleteAccessEntryCommand)).toHaveLength(deletes);
  },
);

it("says so when such an entry cannot be deleted again", async () => {
  const { eks, perform } = await withNewEntryOverRow();
  eks.on(AssociateAccessPolicyCommand).rejects(DENIED);
  eks.on(DeleteAccessEntryCommand).rejects(DENIED);

  await expect(perform(ASSOCIATE)).rejects.toThrow("hides the principal's aws-auth row");
});

it("never deletes an entry that this run has made", async () => {
  const { eks, perform } = await withNewEntryOverRow();

  await perform({ op: "DeleteEntry", ...EKS_CASES.DeleteEntry.write });
  expect(eks.commandCalls(DeleteAccessEntryCommand)).toEqual([]);
});

it("fails when EKS answers with the session policy that was to be cleared", async () => {
  const { eks, perform } = await mockAws();
  eks.on(UpdatePodIdentityAssociationCommand).resolves({ association: { policy: "{}" } });
  const { write } = EKS_CASES.UpdateAssociation;

  const clearing = perform({
    op: "UpdateAssociation",
    ...write,
    settings: { ...write.settings, sessionPolicy: "" },
  });
  await expect(clearing).rejects.toMatchObject({ code: "policy-not-cleared" });
});

it.for([
  { errorMessage: "Association already exists", code: "conflict" },
  { errorMessage: "No room for its pods", code: "update-failed" },
])("an add-on update that fails with $errorMessage gives $code", async ({ errorMessage, code }) => {
  const { eks, perform } = await mockAws();
  eks.on(UpdateAddonCommand).resolves({ update: { id: "u-1" } });
  eks
    .on(DescribeUpdateCommand, { updateId: "u-1" })
    .resolves({ update: { status: "Failed", errors: [{ errorMessage }] } });

  await expect(perform({ op: "UpdateAddon", ...EKS_CASES.UpdateAddon.write })).rejects.toMatchObject({
    code,
  });
});

it("waits for a mode switch that is not found at first, then throttled, then in progress", async () => {
  const { eks, perform } = await mockAws();
  eks.on(UpdateClusterConfigCommand).resolves({ update: { id: "u-1" } });
  eks
    .on(DescribeUpdateCommand)
    .rejectsOnce(NOT_FOUND)
    .rejectsOnce(awsError(429, "TooManyRequestsException", "Too Many Requests"))
    .resolvesOnce({ update: { status: "InProgress" } })
    .resolves({ update: { status: "Successful" } });

  await perform({ op: "SetAuthenticationMode", mode: "API" });
  expect(eks.commandCalls(DescribeUpdateCommand)).toHaveLength(4);
  expect(eks.commandCalls(UpdateClusterConfigCommand)).toHaveLength(1);
});

it("takes a new stack that someone deleted meanwhile for a conflict", async () => {
  const { cfn, perform } = await mockAws();
  cfn.on(CreateStackCommand).resolves({ StackId: "stack-1" });
  const deleted = { Stacks: [{ StackId: "stack-1", StackStatus: "DELETE_COMPLETE" } as Stack] };
  cfn.on(DescribeStacksCommand).rejectsOnce(NO_STACK).resolves(deleted);

  await expect(perform({ op: "CreateStack", ...STACK_CASES.CreateStack.write })).rejects.toMatchObject({
    kind: "conflict",
  });
});

it("sends no delete for a stack that is gone", async () => {
  const { cfn, perform } = await mockAws();
  cfn.on(DescribeStacksCommand).rejects(NO_STACK);

  await perform({ op: "DeleteStack", ...STACK_CASES.DeleteStack.write });
  expect(cfn.commandCalls(DeleteStackCommand)).toEqual([]);
});

it("turns a stack's protection off before it deletes the stack", async () => {
  const { cfn, perform } = await mockAws();
  const live = { StackStatus: "CREATE_COMPLETE", EnableTerminationProtection: true } as Stack;
  cfn
    .on(DescribeStacksCommand)
    .resolvesOnce({ Stacks: [live] })
    .rejects(NO_STACK);
  cfn.on(UpdateTerminationProtectionCommand, { EnableTerminationProtection: false }).resolves({});
  cfn.on(DeleteStackCommand).resolves({});

  await perform({ op: "DeleteStack", ...STACK_CASES.DeleteStack.write });
  expect(cfn.calls().map(({ args: [command] }) => command.constructor)).toEqual([
    DescribeStacksCommand,
    UpdateTerminationProtectionCommand,
    DeleteStackCommand,
    DescribeStacksCommand,
  ]);
});
