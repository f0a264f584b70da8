import { resolvePrincipal } from "../kinds/access-entry/live.ts";
import { canMatch, listFor, type LiveRow } from "../kinds/aws-auth/live.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import { isServiceLinkedRole, parseArn, parsePrincipal, withoutRolePath } from "../model/arn.ts";
import type { Snapshot } from "../model/snapshot.ts";

/** Why an aws-auth row lets nobody in, if it does not. */
export function whyDormant(row: LiveRow, snapshot: Snapshot): string | undefined {
  const arn = parseArn(row.arn);
  const named = parsePrincipal(row.arn);
  const isPrincipal = arn?.region === "" && canMatch({ arn: withoutRolePath(row.arn), groups: [] });
  if (!isPrincipal) return "that is not the ARN of an IAM role or user, so this row never worked";
  if (arn.partition !== snapshot.get(clusterFact).partition) {
    return "its ARN is of another partition than the cluster's, so this row never worked";
  }
  if (row.misfiled) return `it belongs under ${listFor(row.arn)}, so this row may never have worked`;
  if (!canMatch(row)) return "EKS matches a role only by an ARN with no path, so this row never worked";
  // A service makes its role when it is first used.
  if (isServiceLinkedRole(row.arn)) return undefined;
  const principal = resolvePrincipal(row.arn, snapshot);
  if (principal.missing) return "IAM has no such principal";
  if (named?.type !== "user" || principal.arn.toLowerCase() === row.arn.toLowerCase()) return undefined;
  return `the user's ARN is ${principal.arn}, so this row never worked`;
}
