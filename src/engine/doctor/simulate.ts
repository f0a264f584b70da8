import { type EvaluationResult, GetRoleCommand, SimulatePrincipalPolicyCommand } from "@aws-sdk/client-iam";
import type { Aws } from "../../aws/connect.ts";
import type { AwsRefusal, AwsRequest } from "../../doctor/aws-rights.ts";
import { parsePrincipal, withoutRolePath } from "../../model/arn.ts";
import { Failure } from "../../model/failure.ts";
import { isCallError } from "../../net/call-error.ts";
import { allPages } from "../../net/caller.ts";

/** Context keys that are passed wherever they apply. The simulator reports them as missing on other requests too. */
const GIVEN_KEYS =
  /^(iam:PassedToService$|aws:RequestedRegion$|aws:ResourceTag\/(idrecon|alpha\.eksctl\.io)\/)/i;

/** The simulator takes a role's own ARN, whose path a session's ARN does not show. */
export async function policySourceOf({ iam }: Aws, arn: string): Promise<string> {
  const principal = parsePrincipal(arn);
  if (principal?.type !== "role" || principal.path !== "/") return arn;
  try {
    const { Role } = await iam.send(new GetRoleCommand({ RoleName: principal.name }));
    return Role?.Arn ?? withoutRolePath(arn);
  } catch (error) {
    if (!isCallError(error, "denied", "not-found")) throw error;
    return withoutRolePath(arn);
  }
}

/** Asks IAM's simulator, and gives what it does not allow. */
export async function simulate(
  aws: Aws,
  source: string,
  region: string,
  requests: AwsRequest[],
): Promise<AwsRefusal[]> {
  const ask = async (request: AwsRequest): Promise<AwsRefusal[]> => {
    const { action, resources, context } = request;
    // IAM is global, and counts its calls as made in a region of its own.
    const known = action.startsWith("iam:") ? context : { ...context, "aws:RequestedRegion": region };
    const input = {
      PolicySourceArn: source,
      ActionNames: [action],
      ResourceArns: resources.includes("*") ? undefined : resources,
      ContextEntries: Object.entries(known).map(([ContextKeyName, value]) => ({
        ContextKeyName,
        ContextKeyValues: [value],
        ContextKeyType: "string" as const,
      })),
    };
    const results = await allPages(async (Marker) => {
      const page = await aws.iam.send(new SimulatePrincipalPolicyCommand({ ...input, Marker }));
      return [page.EvaluationResults, page.IsTruncated ? page.Marker : undefined];
    });
    if (results.length === 0) throw new Failure("invalid", `IAM's simulator gave no verdict on ${action}.`);
    return results.flatMap((result) => refusalsIn(result, request));
  };
  // One call shows whether the simulator may be used at all.
  const first = await Promise.all(requests.slice(0, 1).map(ask));
  return [...first, ...(await Promise.all(requests.slice(1).map(ask)))].flat();
}

function refusalsIn(result: EvaluationResult, request: AwsRequest): AwsRefusal[] {
  const whole = { ...result, EvalResourceDecision: result.EvalDecision };
  const parts = result.ResourceSpecificResults?.length ? result.ResourceSpecificResults : [whole];
  const refused = parts.filter((part) => part.EvalResourceDecision !== "allowed");
  const byOrganization = result.OrganizationsDecisionDetail?.AllowedByOrganizations === false;
  // An organisation's verdict may show only on the whole.
  return (refused.length === 0 && result.EvalDecision !== "allowed" ? [whole] : refused).map((part) => {
    const causes: [AwsRefusal["by"], boolean][] = [
      ["organization", byOrganization],
      ["deny", part.EvalResourceDecision === "explicitDeny"],
      ["boundary", part.PermissionsBoundaryDecisionDetail?.AllowedByPermissionsBoundary === false],
    ];
    return {
      request,
      resource: part.EvalResourceName ?? "*",
      by: causes.find(([, holds]) => holds)?.[0] ?? "no allow",
      missingKeys: (part.MissingContextValues ?? []).filter((key) => !GIVEN_KEYS.test(key)),
    };
  });
}
