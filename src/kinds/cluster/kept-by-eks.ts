import { isServiceLinkedRole, samePrincipal } from "../../model/arn.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact, computeUsing } from "./live.ts";

/** What a role is to EKS, if EKS makes its access entry itself. */
export function whyKeptByEks(arn: string, snapshot: Snapshot): string | undefined {
  if (isServiceLinkedRole(arn)) return "a service-linked role";
  if (samePrincipal(arn, snapshot.get(clusterFact).autoModeNodeRoleArn)) return "Auto Mode's node role";
  const [compute] = computeUsing(arn, snapshot);
  return compute && `the role of the ${compute.kind} ${compute.name}`;
}
