import { addressOf, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { scalarField } from "../../model/fields.ts";
import { decided, type Decision, type Goal, type ReconcileOptions, unchanged } from "../../model/goal.ts";
import { otherManager, OWNER_MARK, SHARED_MARK } from "../../model/ownership.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { resolveRole } from "../role/resolve.ts";
import type { RoleSource } from "../role/spec.ts";
import { awaitingDeletion } from "../common/deletion.ts";
import {
  annotatedRole,
  EKSCTL,
  type LiveServiceAccount,
  MANAGED_BY,
  ORIGIN_MARK,
  ROLE_ANNOTATION,
  ROLE_FIELD,
  ROLE_MARK,
  roleWeGave,
  serviceAccountFact,
  type ServiceAccountWrite,
} from "./live.ts";

export interface ServiceAccountRemoval {
  key: WorkloadKey;
  reason: string;
  /** Set by `delete`, which also removes what eksctl made. */
  declared?: { role?: RoleSource };
}

export function serviceAccountRemovalGoal(removal: ServiceAccountRemoval, options: ReconcileOptions): Goal {
  return {
    address: addressOf("service-account", removal.key),
    needs: [],
    removes: true,
    describedBy: [serviceAccountFact],
    decide: (snapshot) => diffRemoval(removal, options, snapshot),
  };
}

function diffRemoval(
  { key, reason, declared }: ServiceAccountRemoval,
  options: ReconcileOptions,
  snapshot: Snapshot,
): Decision {
  const live = snapshot.get(serviceAccountFact, key);
  if (!live) return unchanged("does not exist");
  const marked = live.labels[OWNER_MARK] === options.owner;
  if (!marked && !declared) return unchanged("is not ours");

  if (live.annotations[ORIGIN_MARK] === "created" || (declared && madeByEksctl(live))) {
    const write: ServiceAccountWrite = {
      op: "DeleteServiceAccount",
      key,
      resourceVersion: live.resourceVersion,
    };
    const removal = decided("delete", reason, {
      fields: scalarField(ROLE_FIELD, annotatedRole(live), undefined),
      writes: [write],
      effects: [{ type: "annotation", key, before: annotatedRole(live) }],
      manager: otherManager(live.labels, options),
    });
    return awaitingDeletion(removal, `The ServiceAccount ${key}`, live.deletion);
  }
  const declaredRole = declared?.role && resolveRole(declared.role, snapshot).arn;
  const isOurRole =
    (marked && roleWeGave(live) !== undefined) || samePrincipal(annotatedRole(live), declaredRole);
  if (!marked && !isOurRole) return unchanged("was made by others, and stays");
  const partly = `${reason}; others made it, so it only loses what idrecon added`;
  return unannotate(live, isOurRole ? annotatedRole(live) : undefined, partly, options);
}

/** eksctl also puts its label on ServiceAccounts that it only patches. */
function madeByEksctl({ key, labels, annotations }: LiveServiceAccount): boolean {
  const builtIn = key === "kube-system/aws-node" || key.endsWith("/default");
  return labels[MANAGED_BY] === EKSCTL && !builtIn && !("meta.helm.sh/release-name" in annotations);
}

/** Takes the role away. One that we only patched loses our marks with it. */
export function withoutRole(live: LiveServiceAccount, reason: string, options: ReconcileOptions): Decision {
  return unannotate(live, annotatedRole(live), reason, options);
}

/** `role` is the annotation that goes, if one does. */
function unannotate(
  live: LiveServiceAccount,
  role: string | undefined,
  reason: string,
  options: ReconcileOptions,
): Decision {
  const unmarking = live.labels[OWNER_MARK] === options.owner && live.annotations[ORIGIN_MARK] !== "created";
  const write: ServiceAccountWrite = {
    op: "PatchServiceAccount",
    key: live.key,
    resourceVersion: live.resourceVersion,
    labels: unmarking
      ? { [OWNER_MARK]: null, ...(SHARED_MARK in live.labels && { [SHARED_MARK]: null }) }
      : {},
    annotations: {
      ...(role ? { [ROLE_ANNOTATION]: null } : {}),
      ...(unmarking ? { [ORIGIN_MARK]: null, [ROLE_MARK]: null } : {}),
    },
  };
  return decided("update", reason, {
    fields: [
      ...scalarField(ROLE_FIELD, role, undefined),
      ...scalarField(`labels.${OWNER_MARK}`, unmarking ? options.owner : undefined, undefined),
    ],
    writes: [write],
    effects: role ? [{ type: "annotation", key: live.key, before: role }] : [],
    manager: otherManager(live.labels, options),
  });
}
