import { DescribeStackEventsCommand, type StackEvent } from "@aws-sdk/client-cloudformation";
import {
  DescribePodIdentityAssociationCommand,
  ListPodIdentityAssociationsCommand,
} from "@aws-sdk/client-eks";
import { GetRoleCommand } from "@aws-sdk/client-iam";
import { expect, it } from "vitest";
import { associationFact } from "../../src/kinds/association/live.ts";
import { roleFact } from "../../src/kinds/iam/live.ts";
import { rootCause } from "../../src/kinds/stack/root-cause.ts";
import { awsError, mockAws } from "../support/mock-aws.ts";

/* Replies that AWS can give and the sandbox does not. */

const STACK = {
  id: "id",
  name: "name",
  status: "ROLLBACK_COMPLETE",
  statusReason: "Rolled back",
  tags: {},
  revision: "",
};

function failure(
  LogicalResourceId: string,
  ResourceStatusReason: string,
  ClientRequestToken = "ours",
): StackEvent {
  return {
    LogicalResourceId,
    ResourceStatusReason,
    ClientRequestToken,
    ResourceStatus: "CREATE_FAILED",
  } as StackEvent;
}

it("finds a stack's first failure past cancellations, page breaks and an earlier operation", async () => {
  const { cloud, cfn } = await mockAws();
  cfn
    .on(DescribeStackEventsCommand)
    .resolvesOnce({ StackEvents: [failure("Policy2", "A later effect")], NextToken: "2" })
    .resolvesOnce({
      StackEvents: [
        failure("Role1", "Policy does not exist"),
        failure("Policy1", "Resource creation cancelled"),
        failure("Role1", "Last week's", "earlier"),
      ],
      NextToken: "3",
    });

  expect(await rootCause(cloud, STACK, "ours")).toBe("Role1: Policy does not exist");
  expect(cfn.calls()).toHaveLength(2);
});

it("still reports a failure whose events may not be read", async () => {
  const { cloud, cfn } = await mockAws();
  cfn.on(DescribeStackEventsCommand).rejects(awsError(403, "AccessDenied", "Not allowed"));

  expect(await rootCause(cloud, STACK, "ours")).toMatch(/^Rolled back .*Not allowed/);
});

it("follows an empty page, and reads empty fields as unset", async () => {
  const { cloud, eks } = await mockAws();
  eks
    .on(ListPodIdentityAssociationsCommand)
    .resolvesOnce({ associations: [], nextToken: "2" })
    .resolvesOnce({ associations: [{ namespace: "apps", serviceAccount: "api", associationId: "a-1" }] });
  eks
    .on(DescribePodIdentityAssociationCommand)
    .resolves({ association: { associationId: "a-1", targetRoleArn: "", policy: "" } });

  expect(await cloud.observer.read(associationFact, "apps/api")).toMatchObject({
    id: "a-1",
    targetRoleArn: undefined,
    sessionPolicy: undefined,
    disableSessionTags: false,
  });
});

it("decodes a trust policy once, and takes a lone statement for a list of one", async () => {
  const { cloud, iam } = await mockAws();
  const Statement = { Effect: "Allow", Condition: { StringEquals: { "sts:ExternalId": "50%25 a+b é" } } };
  const AssumeRolePolicyDocument = encodeURIComponent(JSON.stringify({ Statement }));
  iam.on(GetRoleCommand).resolves({
    Role: {
      RoleName: "app",
      Arn: "",
      Path: "/",
      RoleId: "",
      CreateDate: new Date(0),
      AssumeRolePolicyDocument,
    },
  });

  expect((await cloud.observer.read(roleFact, "app"))?.trust).toEqual([Statement]);
});
