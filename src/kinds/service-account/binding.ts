import { admitsIrsa, subjectOf } from "../../iam/trust.ts";
import { type Address, addressOf, splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { RoleChoice } from "../../model/config.ts";
import type { ReconcileOptions } from "../../model/goal.ts";
import { mayPrune } from "../../model/managers.ts";
import type { Blocked, Finding } from "../../model/plan.ts";
import { shellCommand } from "../../model/shell.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import type { LiveAssociation } from "../association/live.ts";
import { clusterFact } from "../cluster/live.ts";
import { lookUpNamedRole, missingRole, type ResolvedRole, resolveRole } from "../role/resolve.ts";
import type { RoleSource } from "../role/spec.ts";
import { isMigrated, lastingAssociation, migratedFinding, wantedStatement } from "../role/trust-plan.ts";
import { isRestartable, type LivePod, podsOf, workloadsOf } from "../workload/live.ts";

export interface IrsaSpec {
  role: RoleSource;
  /** This run prunes an association of ours. */
  prunesAssociation: boolean;
  /** The role that the file gives the ServiceAccount through an association as well. */
  associatedRole?: RoleChoice;
  /** The add-on to which the file gives a role for the same ServiceAccount. */
  claimedByAddon?: string;
  /** The add-on that owns its association, and gives that up once the annotation is in place. */
  leavesAddon?: string;
}

/** What a declared IRSA role means for a ServiceAccount's annotation. */
export interface AnnotationPlan {
  /** Undefined if the annotation stays as it is found. */
  role?: ResolvedRole;
  findings: Finding[];
  blocked?: Blocked;
}

export function planAnnotation(
  key: WorkloadKey,
  spec: IrsaSpec,
  options: ReconcileOptions,
  snapshot: Snapshot,
): AnnotationPlan {
  const address = addressOf("service-account", key);
  if (spec.claimedByAddon) {
    const message = `Both iam.serviceAccounts and the add-on ${spec.claimedByAddon} give it a role. The add-on's counts, and the annotation is left to EKS.`;
    const fix = "Give the role in one place, or set roleOnly: true and name the role in the add-on.";
    return { findings: [{ code: "claimed-twice", severity: "warning", address, message, fix }] };
  }

  const role = resolveRole(spec.role, snapshot);
  const lasting = lastingAssociation(key, spec.prunesAssociation, options, snapshot);
  const association = spec.leavesAddon ? undefined : lasting;
  const blocked = missingRole(spec.role, snapshot);
  // Only a migration lets an IRSA role of the file's serve pods; a role named by ARN may do both by design.
  const migrated =
    "spec" in spec.role
      ? role.arn !== undefined && isMigrated(spec.role.spec, role.arn, options, snapshot)
      : !spec.associatedRole && samePrincipal(association?.roleArn, role.arn);
  if (migrated) return { findings: spec.associatedRole ? [] : [migratedFinding(address)], blocked };

  const findings = trustFindings(address, key, spec.role, snapshot);
  if (spec.associatedRole) {
    const message =
      "The file gives it both an IRSA role and a pod identity association. New pods use the association.";
    const fix = "Keep one of the two once every pod has restarted.";
    findings.push({ code: "claimed-twice", severity: "warning", address, message, fix });
  } else if (association && !(spec.prunesAssociation && isPruned(association, options))) {
    const whose = association.addon
      ? `The add-on ${association.addon}'s association`
      : "An association that the file does not declare";
    const message = `${whose} gives its pods the role ${association.roleArn}, which overrides the IRSA role. Delete the association, or declare it instead.`;
    return { role, findings, blocked: blocked ?? { code: "association-overrides", message } };
  }
  return { role, findings, blocked };
}

function isPruned({ key, tags, addon }: LiveAssociation, options: ReconcileOptions): boolean {
  return !addon && mayPrune(addressOf("pod-identity", key), tags, options);
}

/** Warns if a role that is named by its ARN will not admit a ServiceAccount once the run has made its changes. */
export function trustFindings(
  address: Address,
  key: WorkloadKey,
  source: RoleSource,
  snapshot: Snapshot,
): Finding[] {
  if ("spec" in source) return [];
  const named = lookUpNamedRole(source, snapshot);
  if (named.state === "missing" || named.state === "elsewhere") return [];
  const cluster = snapshot.get(clusterFact);
  const provider = cluster.providerArn ?? "";
  const trust = [
    ...(named.state === "exists" ? named.role.trust : []),
    ...(source.madeBy ? [wantedStatement(source.madeBy, cluster)] : []),
  ];
  if (admitsIrsa(trust, provider, key)) return [];
  return [
    {
      code: "trust-refuses-irsa",
      severity: "warning",
      address,
      message: `The trust policy of ${source.arn} does not admit the ServiceAccount ${key}, so its pods cannot assume the role.`,
      fix: `Let ${provider} call sts:AssumeRoleWithWebIdentity for the subject ${subjectOf(key)}.`,
    },
  ];
}

/** Pods get their role when they start. */
export function restartFindings(
  address: Address,
  key: WorkloadKey,
  isStale: (pod: LivePod) => boolean,
  snapshot: Snapshot,
): Finding[] {
  const workloads = attemptOr(() => workloadsOf(podsOf(key, snapshot).filter(isStale)), undefined);
  if (workloads?.length === 0) return [];
  const { namespace } = splitWorkloadKey(key);
  const restartable = workloads?.filter(isRestartable) ?? [];
  const command = `, as with ${shellCommand("kubectl", "-n", namespace, "rollout", "restart", ...restartable)}`;
  return [
    {
      code: "restart-needed",
      severity: "warning",
      address,
      message: `Running pods keep the credentials that they started with: ${workloads?.join(", ") ?? "they could not be listed"}.`,
      fix: `Restart them afterwards${restartable.length > 0 ? command : ""}.`,
    },
  ];
}
