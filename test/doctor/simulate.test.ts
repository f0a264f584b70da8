import { type EvaluationResult, IAMClient, SimulatePrincipalPolicyCommand } from "@aws-sdk/client-iam";
import { mockClient } from "aws-sdk-client-mock";
import { expect, onTestFinished, test } from "vitest";
import type { Aws } from "../../src/aws/connect.ts";
import { awsRightsChecks } from "../../src/doctor/aws-rights.ts";
import { simulate } from "../../src/engine/doctor/simulate.ts";
import { REGION, roleArn } from "../support/index.ts";

const REQUESTS = [
  { action: "iam:PassRole", resources: [roleArn("a"), roleArn("b")], context: {}, optional: false },
];

const on = (name: string, decision: "allowed" | "implicitDeny") => ({
  EvalResourceName: roleArn(name),
  EvalResourceDecision: decision,
});

test.each<[Partial<EvaluationResult>, string, string]>([
  [
    { ResourceSpecificResults: [on("a", "allowed"), on("b", "implicitDeny")] },
    "broken",
    `on ${roleArn("b")}: no policy allows it`,
  ],
  [{ EvalDecision: "explicitDeny" }, "broken", "a policy denies it"],
  [{ PermissionsBoundaryDecisionDetail: { AllowedByPermissionsBoundary: false } }, "broken", "boundary"],
  [
    {
      OrganizationsDecisionDetail: { AllowedByOrganizations: false },
      ResourceSpecificResults: [on("a", "allowed")],
    },
    "broken",
    "service control policy",
  ],
  [{ MissingContextValues: ["aws:ResourceTag/idrecon/owner"] }, "broken", "no policy allows it"],
  [{ MissingContextValues: ["aws:SourceIp"] }, "unknown", "may depend on aws:SourceIp"],
])("the simulator's %j, on a later page, is %s", async (result, status, detail) => {
  const iam = new IAMClient({ region: REGION });
  const mock = mockClient(iam);
  onTestFinished(() => mock.restore());
  mock
    .on(SimulatePrincipalPolicyCommand)
    .resolvesOnce({ IsTruncated: true, Marker: "next" })
    .resolvesOnce({
      EvaluationResults: [{ EvalActionName: "iam:PassRole", EvalDecision: "implicitDeny", ...result }],
    });
  const refusals = await simulate({ iam } as unknown as Aws, roleArn("deployer"), REGION, REQUESTS);
  expect(awsRightsChecks("deployer", REQUESTS, refusals, "permissions")).toMatchObject([
    { status, details: [expect.stringContaining(detail)] },
  ]);
});
