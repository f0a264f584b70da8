import type { Row } from "../model/access.ts";
import { parsePrincipal } from "../model/arn.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { resolvePrincipal } from "../resources/access-entry/live.ts";
import { canMatch } from "../resources/aws-auth/live.ts";

/** Why an aws-auth row lets nobody in, if it does not. */
export function whyDormant(row: Row, snapshot: Snapshot): string | undefined {
  if (!canMatch(row)) return "EKS matches a role only by an ARN with no path, so this row never worked";
  const principal = resolvePrincipal(row.arn, snapshot);
  if (principal.missing) return "IAM has no such principal";
  const isUser = parsePrincipal(row.arn)?.type === "user";
  if (!isUser || principal.arn.toLowerCase() === row.arn.toLowerCase()) return undefined;
  return `the user's ARN is ${principal.arn}, so this row never worked`;
}
