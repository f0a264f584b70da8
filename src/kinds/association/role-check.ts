import type { WorkloadKey } from "../../model/address.ts";
import type { Blocked } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { missingPodActions, PODS_SERVICE, podIdentityStatement } from "../../iam/trust.ts";
import { clusterFact } from "../cluster/live.ts";
import { lookUpNamedRole, missingRole } from "../role/resolve.ts";
import { type RoleSource, roleAddress, usesOidc } from "../role/spec.ts";

/** Why a role that the file names by ARN cannot serve an association. Such a role is never edited. */
export function unusableForPods(
  source: RoleSource,
  key: WorkloadKey,
  sessionTags: boolean,
  snapshot: Snapshot,
): Blocked | undefined {
  if ("spec" in source) return undefined;
  const cluster = snapshot.get(clusterFact);
  const named = lookUpNamedRole(source, snapshot);
  if (named.state === "missing") return missingRole(source, snapshot);
  if (named.state === "elsewhere") {
    return {
      code: "cross-account-role",
      message: `The role ${source.arn} is not in the cluster's account ${cluster.account}. Name a local role, and this one as targetRoleARN.`,
    };
  }
  if (named.state === "to be made" && source.madeBy && usesOidc(source.madeBy)) {
    return {
      code: "trust-refuses-pods",
      message: `The role ${source.arn} is made by ${roleAddress(source.madeBy)} for IRSA, so it will not trust ${PODS_SERVICE}. Give the association a role of its own, or apply the IRSA entry and run \`idrecon migrate pod-identity -f FILE\`.`,
    };
  }
  const missing =
    named.state === "exists" ? missingPodActions(named.role.trust, cluster, key, sessionTags) : [];
  if (missing.length === 0) return undefined;
  return {
    code: "trust-refuses-pods",
    message: `The trust policy of ${source.arn} does not allow ${PODS_SERVICE} ${missing.join(" and ")}. Add this statement to it: ${JSON.stringify(podIdentityStatement())}`,
  };
}
