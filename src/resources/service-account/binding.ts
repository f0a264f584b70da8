import { splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import type { Intent } from "../../model/goal.ts";
import type { Blocked, Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { admitsIrsa, subjectOf } from "../../policy/trust.ts";
import { clusterFact } from "../cluster/live.ts";
import { lookUpNamedRole, missingRole, type ResolvedRole, resolveRole } from "../role/resolve.ts";
import { lastingAssociation } from "../role/trust-plan.ts";
import type { RoleSource } from "../role/want.ts";
import { podsOf, workloadsOf } from "../workload/live.ts";

export interface IrsaWant {
  role: RoleSource;
  /** This run prunes an association of ours. */
  prunesAssociation: boolean;
  /** The file gives the ServiceAccount an association as well. */
  hasDeclaredAssociation: boolean;
  /** The add-on to which the file gives an IRSA role for the same ServiceAccount. */
  annotatedByAddon?: string;
}

/** What a declared IRSA role means for a ServiceAccount's annotation. */
export interface Binding {
  /** Undefined if the annotation stays as it is found. */
  role?: ResolvedRole;
  findings: Finding[];
  blocked?: Blocked;
}

export function bindingOf(key: WorkloadKey, want: IrsaWant, intent: Intent, snapshot: Snapshot): Binding {
  const address = `service-account/${key}`;
  if (want.annotatedByAddon) {
    const message = `Both iam.serviceAccounts and the add-on ${want.annotatedByAddon} give it a role. EKS writes the add-on's into the annotation, so that one counts.`;
    const fix = "Give the role in one place, or set roleOnly: true and name the role in the add-on.";
    return { findings: [{ code: "claimed-twice", severity: "warning", address, message, fix }] };
  }

  const role = resolveRole(want.role, snapshot);
  const pruned = want.prunesAssociation && !want.hasDeclaredAssociation;
  const association = lastingAssociation(key, pruned, intent, snapshot);
  const blocked = missingRole(want.role, snapshot);
  if (association && samePrincipal(association.roleArn, role.arn) && !want.hasDeclaredAssociation) {
    const message =
      "It has moved to pod identity with this role. Its annotation and the role's trust stay as they are.";
    const fix =
      "Move the entry to iam.podIdentityAssociations; `idrecon migrate pod-identity -f FILE --write-config` does that.";
    return { findings: [{ code: "migrated", severity: "info", address, message, fix }], blocked };
  }

  const findings = trustFindings(key, want.role, snapshot);
  if (want.hasDeclaredAssociation) {
    const message =
      "The file gives it both an IRSA role and a pod identity association. New pods use the association.";
    const fix = "Keep one of the two once every pod has restarted.";
    findings.push({ code: "claimed-twice", severity: "warning", address, message, fix });
  } else if (association) {
    const whose = association.addon
      ? `The add-on ${association.addon}'s association`
      : "An association that the file does not declare";
    const message = `${whose} gives its pods the role ${association.roleArn}, which overrides the IRSA role. Delete the association, or declare it instead.`;
    return { role, findings, blocked: blocked ?? { code: "association-overrides", message } };
  }
  return { role, findings, blocked };
}

function trustFindings(key: WorkloadKey, source: RoleSource, snapshot: Snapshot): Finding[] {
  const named = "arn" in source && !source.madeBy ? lookUpNamedRole(source, snapshot) : undefined;
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  if (named?.state !== "exists" || admitsIrsa(named.role.trust, provider, key)) return [];
  return [
    {
      code: "trust-refuses-irsa",
      severity: "warning",
      address: `service-account/${key}`,
      message: `The trust policy of ${named.role.arn} does not admit this ServiceAccount, so its pods cannot assume the role.`,
      fix: `Let ${provider} call sts:AssumeRoleWithWebIdentity for the subject ${subjectOf(key)}.`,
    },
  ];
}

/** Pods get their role when they start. */
export function restartFindings(key: WorkloadKey, snapshot: Snapshot): Finding[] {
  const workloads = attemptOr(() => workloadsOf(podsOf(key, snapshot)), undefined);
  if (workloads?.length === 0) return [];
  const { namespace } = splitWorkloadKey(key);
  return [
    {
      code: "restart-needed",
      severity: "warning",
      address: `service-account/${key}`,
      message: `Running pods keep the role that they started with: ${workloads?.join(", ") ?? "they could not be listed"}.`,
      fix: `Restart them afterwards, as with \`kubectl -n ${namespace} rollout restart ${workloads?.find(isRestartable) ?? "deployment/NAME"}\`.`,
    },
  ];
}

function isRestartable(workload: string): boolean {
  return /^(deployment|daemonset|statefulset)\//.test(workload);
}
