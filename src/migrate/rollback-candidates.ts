import { admitsIrsa, AUDIENCE, irsaStatement, subjectOf } from "../iam/trust.ts";
import { addonFact } from "../kinds/addon/live.ts";
import { associationFact, liveAssociations } from "../kinds/association/live.ts";
import { clusterFact } from "../kinds/cluster/live.ts";
import { liveTrust, roleFact } from "../kinds/iam/live.ts";
import { originOf } from "../kinds/role/holder.ts";
import { usesOidc } from "../kinds/role/spec.ts";
import { annotatedRole, AUDIENCE_ANNOTATION, serviceAccountFact } from "../kinds/service-account/live.ts";
import { clusterStacksFact } from "../kinds/stack/live.ts";
import type { WorkloadKey } from "../model/address.ts";
import { nameInArn, samePrincipal } from "../model/arn.ts";
import { MIGRATED_MARK } from "../model/ownership.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import type { Candidate } from "./candidates.ts";
import { halfMigrated, isInterrupted } from "./interrupted.ts";

/** Each association, and each workload whose migration stopped short of one. */
export function rollbackCandidates(snapshot: Snapshot): Candidate[] {
  snapshot.expect(clusterStacksFact);
  const associated = liveAssociations(snapshot).map(({ key, roleArn, addon }) => ({ key, roleArn, addon }));
  const begun = mapTogether(halfMigrated(snapshot), (user) =>
    samePrincipal(irsaRoleOf(user, snapshot), user.roleArn) || isInterrupted(user, snapshot) ? [user] : [],
  );
  return [...associated, ...begun.flat()];
}

export function audienceOf(key: WorkloadKey, snapshot: Snapshot): string {
  return snapshot.get(serviceAccountFact, key)?.annotations[AUDIENCE_ANNOTATION] || AUDIENCE;
}

/** The IRSA role that it has now. */
export function irsaRoleOf({ key, addon }: Candidate, snapshot: Snapshot): string | undefined {
  if (addon) return snapshot.get(addonFact, addon)?.irsaRoleArn;
  return annotatedRole(snapshot.get(serviceAccountFact, key))?.trim();
}

/** Whether anything shows that an association's role was its IRSA role before. */
export function cameFromIrsa(candidate: Candidate, snapshot: Snapshot): boolean {
  const { key, roleArn } = candidate;
  snapshot.expect(roleFact, nameInArn(roleArn));
  if (snapshot.get(associationFact, key)?.tags[MIGRATED_MARK]) return true;
  if (samePrincipal(irsaRoleOf(candidate, snapshot), roleArn)) return true;
  const origin = originOf(roleArn, snapshot);
  if (origin) return usesOidc(origin.identity);
  const trust = liveTrust(roleArn, snapshot);
  return admitsIrsa(trust, snapshot.get(clusterFact).providerArn ?? "", key);
}

/** Why IRSA cannot give its pods what the association gives them, if it cannot. */
export function obstacleToIrsa(candidate: Candidate, snapshot: Snapshot): string | undefined {
  const { key, roleArn, addon } = candidate;
  const association = snapshot.get(associationFact, key);
  if (association?.targetRoleArn) return "its association has a target role, which IRSA does not assume";
  if (association?.sessionPolicy)
    return "its association has a session policy, without which its pods could do more";
  const role = snapshot.get(roleFact, nameInArn(roleArn));
  if (!role) return `its role, ${roleArn}, does not exist`;
  const origin = originOf(roleArn, snapshot);
  if (origin && !usesOidc(origin.identity))
    return "its role was made for pod identity. Declare it with IRSA's fields, and apply with --prune";
  if (!addon && !snapshot.get(serviceAccountFact, key)) return "it has no ServiceAccount to annotate";

  const roles = addon ? (snapshot.get(addonFact, addon)?.associations ?? []).map((item) => item.roleArn) : [];
  const other = [irsaRoleOf(candidate, snapshot), ...roles].find(
    (arn) => arn && !samePrincipal(arn, roleArn),
  );
  if (other) return `it also has the role ${other}, and IRSA gives only one`;
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  const audience = audienceOf(key, snapshot);
  const restored = [...role.trust, irsaStatement(provider, [subjectOf(key)], "exact", audience)];
  return admitsIrsa(restored, provider, key, audience)
    ? undefined
    : `a Deny in the trust of ${roleArn} refuses IRSA`;
}
