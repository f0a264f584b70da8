import { DescribeStacksCommand, type Stack } from "@aws-sdk/client-cloudformation";
import { DescribeAddonCommand, DescribeUpdateCommand } from "@aws-sdk/client-eks";
import type { AwsClientStub } from "aws-sdk-client-mock";
import { describe, expect, it } from "vitest";
import type { Op } from "../../src/model/op.ts";
import { type Case, EKS_CASES, IAM_CASES, STACK_CASES } from "./cases.ts";
import { awsError, type MockAws, mockAws } from "../support/mock-aws.ts";

/* Every write to AWS, under each answer. After a `conflict` or a `not-found` the executor reads and decides again. */

const SERVICES = [
  {
    service: "eks",
    cases: EKS_CASES,
    throttle: awsError(429, "TooManyRequestsException", "Too Many Requests"),
    notFound: awsError(404, "ResourceNotFoundException", "The resource could not be found"),
    conflicts: [awsError(409, "ResourceInUseException", "The resource is already in use")],
    final: awsError(400, "ResourceLimitExceededException", "Too many of these"),
  },
  {
    service: "iam",
    cases: IAM_CASES,
    throttle: awsError(400, "Throttling", "Rate exceeded"),
    notFound: awsError(404, "NoSuchEntityException", "The entity cannot be found"),
    conflicts: [
      awsError(409, "EntityAlreadyExistsException", "It already exists"),
      awsError(409, "ConcurrentModificationException", "Another request is changing it"),
    ],
    // A 409 too, but reading again will not help.
    final: awsError(409, "LimitExceededException", "Cannot exceed quota"),
  },
  {
    service: "cfn",
    cases: STACK_CASES,
    // CloudFormation answers 400 to everything.
    throttle: awsError(400, "Throttling", "Rate exceeded"),
    notFound: awsError(400, "ValidationError", "Stack with id roles does not exist"),
    conflicts: [
      awsError(400, "AlreadyExistsException", "Stack [roles] already exists"),
      awsError(400, "ValidationError", "Stack:roles is in UPDATE_IN_PROGRESS state and can not be updated."),
    ],
    final: awsError(400, "LimitExceededException", "Limit for stack has been exceeded"),
  },
] as const;

/** The reads with which a write waits for its work to end. */
function answerWaits({ eks, cfn }: MockAws, op: Op): void {
  eks.on(DescribeUpdateCommand).resolves({ update: { status: "Successful" } });
  eks.on(DescribeAddonCommand).resolves({ addon: { status: "ACTIVE" } });
  const atRest = { Stacks: [{ StackId: "stack-1", StackStatus: "UPDATE_COMPLETE" } as Stack] };
  cfn
    .on(DescribeStacksCommand)
    .resolvesOnce(op === "DeleteStack" ? atRest : { Stacks: [] })
    .resolves(op === "DeleteStack" ? { Stacks: [] } : atRest);
}

describe.for(SERVICES)("$service", ({ service, cases, throttle, notFound, conflicts, final }) => {
  describe.for(Object.entries(cases) as [Op, Case][])("%s", ([op, { write, command, sends, removes }]) => {
    /** Performs the write against these errors, one for each attempt, and then against success. */
    async function attempt(...errors: Error[]): Promise<{ error: unknown; sent: unknown[] }> {
      const aws = await mockAws();
      answerWaits(aws, op);
      const sent: unknown[] = [];
      (aws[service] as AwsClientStub<never>).on(command as never).callsFake(async (input: unknown) => {
        const error = errors[sent.push(input) - 1];
        if (error) throw error;
        return {};
      });
      const error = await aws.perform({ op, ...write }).catch((thrown: unknown) => thrown);
      return { error, sent };
    }

    it("sends the same input again after a throttle, token included", async () => {
      const { error, sent } = await attempt(throttle);
      expect(error).toBeUndefined();
      expect(sent).toEqual([sends, sent[0]]);
    });

    it.for(conflicts)("takes $name for a conflict, and does not send again", async (conflict) => {
      expect(await attempt(conflict)).toMatchObject({ error: { kind: "conflict" }, sent: [sends] });
    });

    it(
      removes ? "is done when the object is not found" : "reports that the object is not found",
      async () => {
        const error = removes ? undefined : { kind: "not-found" };
        expect(await attempt(notFound)).toMatchObject({ error, sent: [sends] });
      },
    );

    it("fails at a quota, with AWS's reason", async () => {
      const error = { kind: "invalid", message: expect.stringContaining(final.message) };
      expect(await attempt(final)).toMatchObject({ error, sent: [sends] });
    });
  });
});
