import { associationAddress } from "../access/role-users.ts";
import { type Address, addressOf, type WorkloadKey, workloadKey } from "../model/address.ts";
import { nameInArn, parsePrincipal, samePrincipal } from "../model/arn.ts";
import type { RoleChoice } from "../model/config.ts";
import { mapTogether, type Snapshot } from "../model/snapshot.ts";
import { judgeSubject, subjectOf, missingPodActions, namesSubject } from "../iam/trust.ts";
import { podDenial, trustingPods } from "../iam/pod-trust.ts";
import { doubtText } from "../iam/wording.ts";
import { accountName } from "../kinds/addon/diff.ts";
import {
  addonNamespace,
  type LiveAddon,
  listedAccounts,
  liveAddons,
  mayBelongTo,
  supportedAccounts,
} from "../kinds/addon/live.ts";
import { associationFact, associationIndexFact, liveAssociations } from "../kinds/association/live.ts";
import { clusterFact, fargateProfilesFact } from "../kinds/cluster/live.ts";
import { isLocalPrincipal, liveTrust, roleFact } from "../kinds/iam/live.ts";
import {
  annotatedRole,
  AUDIENCE_ANNOTATION,
  type LiveServiceAccount,
  liveServiceAccounts,
  serviceAccountFact,
  serviceAccountIndexFact,
} from "../kinds/service-account/live.ts";
import { identityOfRoleStack, isMadeFor, stackHolding } from "../kinds/role/holder.ts";
import { usesOidc } from "../kinds/role/spec.ts";
import { clusterStacksFact } from "../kinds/stack/live.ts";
import type { AgentSettings } from "../kinds/workload/agent.ts";
import { fargateProfilesCovering } from "../kinds/workload/live.ts";
import { isExcluded, isSelected, type Selection } from "../planner/selection.ts";
import { isIrsaRoleOf } from "./irsa-marks.ts";
import { podObstacle } from "../kinds/workload/pod-checks.ts";
import { interruptedMigrations } from "./interrupted.ts";

/** A ServiceAccount that uses IRSA, or that has begun to leave it. */
export interface Candidate {
  /** Empty for an add-on whose ServiceAccounts are not known. */
  key: WorkloadKey;
  roleArn: string;
  addon?: string;
  /** The file, or the role's stack, says that the role is its own. */
  confirmed?: boolean;
  /** Why it cannot move, where that is known from how it was found. */
  obstacle?: string;
}

export function candidateAddress({ key, addon }: Candidate): Address {
  return associationAddress(key, addon);
}

export function nameOf({ key, addon }: Candidate): string {
  return addon ? `The add-on ${addon}` : key;
}

export function isChosen(candidate: Candidate, selection: Selection): boolean {
  const association = addressOf("pod-identity", candidate.key);
  const aliases = [
    association,
    addressOf("service-account", candidate.key),
    addressOf("role", "irsa", candidate.key),
  ];
  return isSelected(selection, candidateAddress(candidate), aliases) && !isExcluded(selection, association);
}

/** `declared` holds the file's IRSA ServiceAccounts, which count even when nothing of IRSA is left on them. */
export function findCandidates(declared: Map<string, RoleChoice>, snapshot: Snapshot): Candidate[] {
  for (const fact of [serviceAccountIndexFact, associationIndexFact, fargateProfilesFact, clusterStacksFact])
    snapshot.expect(fact);
  const addons = liveAddons(snapshot);
  const annotated = liveServiceAccounts(snapshot).filter((account) => annotatedRole(account));
  const ofAddons = mapTogether(addons, (addon) => addonCandidates(addon, annotated, snapshot)).flat();
  const taken = new Set([
    ...ofAddons.map(({ key }) => key),
    ...addons.flatMap((addon) => addon.associations.map(({ key }) => key)),
  ]);

  const byAnnotation = annotated
    .filter(({ key }) => !taken.has(key))
    .map((account): Candidate => {
      const roleArn = annotatedRole(account)?.trim() ?? "";
      const stated = declared.get(account.key);
      const confirmed = stated && "arn" in stated && samePrincipal(stated.arn, roleArn);
      return {
        key: account.key,
        roleArn,
        confirmed,
        obstacle: addonConflict(account.key, roleArn, addons, snapshot),
      };
    });
  for (const { key } of byAnnotation) taken.add(key);

  const byAssociation = mapTogether(liveAssociations(snapshot), ({ key, roleArn, addon }) => {
    const isNew = addon ? !ofAddons.some((other) => other.key === key) : !taken.has(key);
    const begun =
      isNew &&
      (declared.has(addon ?? key) ||
        hasIrsaStack({ key, roleArn, addon }, snapshot) ||
        stillTrustsIrsa(key, roleArn, snapshot));
    return begun ? [{ key, roleArn, addon }] : [];
  });
  const interrupted = interruptedMigrations(declared, snapshot).flatMap((user) =>
    taken.has(user.key) ? [] : { ...user, confirmed: true },
  );
  return [...ofAddons, ...byAnnotation, ...byAssociation.flat(), ...interrupted];
}

/** Such a stack's tags, and its entry in the file, may still be to mend. */
function hasIrsaStack(candidate: Candidate, snapshot: Snapshot): boolean {
  const stack = stackHolding(candidate.roleArn, snapshot);
  const identity = stack && identityOfRoleStack(stack, snapshot);
  return identity !== undefined && usesOidc(identity) && isMadeFor({ identity }, candidate);
}

/** Why a ServiceAccount that an add-on may have installed cannot get an association of its own. */
function addonConflict(
  key: WorkloadKey,
  roleArn: string,
  addons: LiveAddon[],
  snapshot: Snapshot,
): string | undefined {
  for (const addon of addons.filter((item) => mayBelongTo(item, key))) {
    if (samePrincipal(addon.irsaRoleArn, roleArn)) {
      return `it has the role of the add-on ${addon.name}, which cannot give it an association`;
    }
    if (
      listedAccounts(addon.name).includes(accountName(key)) &&
      supportedAccounts(addon, snapshot).length === 0
    ) {
      return `it belongs to the add-on ${addon.name}, whose version, ${addon.version}, has no support for it`;
    }
  }
  return undefined;
}

function stillTrustsIrsa(key: WorkloadKey, roleArn: string, snapshot: Snapshot): boolean {
  const trust = liveTrust(roleArn, snapshot);
  return namesSubject(trust, snapshot.get(clusterFact).providerArn ?? "", key);
}

function addonCandidates(addon: LiveAddon, annotated: LiveServiceAccount[], snapshot: Snapshot): Candidate[] {
  const { name, irsaRoleArn: roleArn } = addon;
  if (!roleArn) return [];
  const names = supportedAccounts(addon, snapshot).map((account) => account.name);
  if (names.length === 0) {
    return [
      { key: "", roleArn, addon: name, obstacle: `its version, ${addon.version}, has no support for it` },
    ];
  }
  const namespace = addonNamespace(name, addon);
  const carrying = annotated
    .filter((account) => samePrincipal(annotatedRole(account), roleArn))
    .map((account) => account.key);
  const keys = names.flatMap((account) => {
    const usual = workloadKey(namespace, account);
    return (carrying.includes(usual) ? usual : carrying.find((key) => accountName(key) === account)) ?? [];
  });
  if (carrying.length === 0) {
    const usual = names.map((account) => workloadKey(namespace, account));
    keys.push(
      ...(usual.length === 1 ? usual : usual.filter((key) => hadRole(key, addon, roleArn, snapshot))),
    );
  }
  if (keys.length > 0) return keys.map((key) => ({ key, roleArn, addon: name }));
  if (carrying.length === 0) {
    const obstacle = `neither an annotation nor the role's trust shows which of its ServiceAccounts (${names.join(", ")}) has the role. Declare its podIdentityAssociations yourself`;
    return [{ key: "", roleArn, addon: name, obstacle }];
  }
  return [{ key: "", roleArn, addon: name, obstacle: `it supports that only for ${names.join(", ")}` }];
}

/** Whether a ServiceAccount with no annotation is known to have had the add-on's IRSA role. */
function hadRole(key: WorkloadKey, addon: LiveAddon, roleArn: string, snapshot: Snapshot): boolean {
  const moved = addon.associations.some((item) => item.key === key && samePrincipal(item.roleArn, roleArn));
  return moved || stillTrustsIrsa(key, roleArn, snapshot);
}

/** Why a candidate has to stay with IRSA, if it has to. */
export function obstacleTo(
  candidate: Candidate,
  snapshot: Snapshot,
  listedAgent?: AgentSettings,
): string | undefined {
  const { key, roleArn, obstacle } = candidate;
  if (obstacle) return obstacle;
  if (parsePrincipal(roleArn)?.type !== "role") return `its annotation, "${roleArn}", is not a role's ARN`;
  if (!isLocalPrincipal(roleArn, snapshot)) {
    return `its role, ${roleArn}, is in another account, and an association needs one in the cluster's`;
  }
  const [profile] = fargateProfilesCovering(key, snapshot);
  if (profile)
    return `the Fargate profile ${profile.name} covers its namespace, and Fargate has no pod identity`;

  snapshot.expect(associationFact, key);
  snapshot.expect(roleFact, nameInArn(roleArn));
  const ofPods = podObstacle(key, listedAgent, snapshot);
  if (ofPods) return ofPods;
  const association = snapshot.get(associationFact, key);
  if (association && !samePrincipal(association.roleArn, roleArn)) {
    return `it already has an association with another role, ${association.roleArn}`;
  }
  const role = snapshot.get(roleFact, nameInArn(roleArn));
  if (!role) return `its role, ${roleArn}, does not exist`;
  const cluster = snapshot.get(clusterFact);
  const sessionTags = !association?.disableSessionTags;
  const denial = podDenial(role.trust, { cluster, key, sessionTags });
  if (denial === "deny") return `a Deny in the trust of ${roleArn} refuses pod identity`;
  if (missingPodActions(trustingPods(role.trust, cluster, [key]), cluster, key, sessionTags).length > 0)
    return `a condition on pod identity in the trust of ${roleArn} excludes it`;
  if (association) return undefined;
  if (denial) return `a Deny in the trust of ${roleArn} may refuse pod identity, and cannot be judged`;

  // Anybody who can edit a ServiceAccount can name any role in its annotation.
  const audience = snapshot.get(serviceAccountFact, key)?.annotations[AUDIENCE_ANNOTATION];
  const irsa = judgeSubject(role.trust, cluster.providerArn ?? "", subjectOf(key), audience);
  if (irsa.decision === "allow") return undefined;
  // eksctl takes the OIDC trust away first, so a run of it that stopped leaves this.
  const halfMoved = missingPodActions(role.trust, cluster, key).length === 0;
  if (irsa.decision === "unknown") {
    if (halfMoved) return undefined;
    return `the trust of ${roleArn} depends on ${doubtText(irsa)}, which pod identity's statement would drop. Add a statement for pod identity yourself`;
  }
  if (halfMoved && hasOwnershipEvidence(candidate, snapshot)) return undefined;
  return `the trust of ${roleArn} does not admit it today, so an association would be new access`;
}

/** Whether more than an annotation says that the role is this ServiceAccount's. */
function hasOwnershipEvidence({ key, roleArn, addon, confirmed }: Candidate, snapshot: Snapshot): boolean {
  return Boolean(addon ?? confirmed) || isIrsaRoleOf(key, roleArn, snapshot);
}
