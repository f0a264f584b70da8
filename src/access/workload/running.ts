/* Which running pods a loss reaches. A pod keeps the kind of credentials that it started with. */
import { type LiveContainer, type LivePod, podsOf } from "../../kinds/workload/live.ts";
import { isWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { AwsGrant } from "../../model/aws-grant.ts";
import type { World } from "../world.ts";
import { associationBinding } from "./binding.ts";

/** The pods that hold a grant of the live world. */
export function podsHolding({ subject, role, through }: AwsGrant, live: World): LivePod[] {
  const assumed = through ?? role;
  if (!isWorkloadKey(subject) || typeof assumed !== "string") return [];
  const isAssociated = (): boolean => {
    const associated = associationBinding(subject, live)?.role;
    return typeof associated === "string" && samePrincipal(associated, assumed);
  };
  // The SDKs try IRSA first.
  return podsWith(subject, live, ({ hasIrsa, hasPodIdentity, irsaRoleArn = assumed }) =>
    hasIrsa ? samePrincipal(irsaRoleArn, assumed) : hasPodIdentity && isAssociated(),
  );
}

/** The pods that cannot renew their credentials without the association, whatever takes its place. */
export function podsOnAssociation(key: WorkloadKey, live: World): LivePod[] {
  return podsWith(key, live, ({ hasPodIdentity, hasIrsa }) => hasPodIdentity && !hasIrsa);
}

function podsWith(
  key: WorkloadKey,
  { snapshot }: World,
  test: (container: LiveContainer) => boolean,
): LivePod[] {
  return podsOf(key, snapshot).filter((pod) => !pod.leaving && pod.containers.some(test));
}
