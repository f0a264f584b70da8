import { addressOf, splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { differingKeys, isEmpty, mapFields, scalarField } from "../../model/fields.ts";
import {
  block,
  decided,
  type Decision,
  type Goal,
  type ReconcileOptions,
  unchanged,
} from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import { claimFindings } from "../../model/managers.ts";
import { claimMark, otherManager, OWNER_MARK, ownerMark } from "../../model/ownership.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { associationFact } from "../association/live.ts";
import { type ResolvedRole, resolveRole, roleField, roleRef } from "../role/resolve.ts";
import { roleNeeds, type RoleSource } from "../role/spec.ts";
import { inTerminatingNamespace } from "../namespace/diff.ts";
import { beingDeleted } from "../common/deletion.ts";
import { unprovenFindings } from "../workload/pod-checks.ts";
import { type IrsaSpec, planAnnotation, restartFindings } from "./binding.ts";
import {
  annotatedRole,
  EKSCTL,
  type LiveServiceAccount,
  MANAGED_BY,
  NO_ROLE,
  ORIGIN_MARK,
  ROLE_ANNOTATION,
  ROLE_FIELD,
  ROLE_MARK,
  roleWeGave,
  serviceAccountFact,
  type ServiceAccountWrite,
} from "./live.ts";
import { withoutRole } from "./remove.ts";

const READ_AT_POD_START = "eks.amazonaws.com/";

export interface ServiceAccountSpec {
  key: WorkloadKey;
  labels: StringMap;
  annotations: StringMap;
  irsa?: IrsaSpec;
  /** The role of its association, if this run prunes an annotation of ours that names another. */
  supersededBy?: RoleSource;
}

export function serviceAccountGoal(spec: ServiceAccountSpec, options: ReconcileOptions): Goal {
  const addon = spec.irsa?.claimedByAddon;
  return {
    address: addressOf("service-account", spec.key),
    needs: [addressOf("namespace", splitWorkloadKey(spec.key).namespace), ...roleNeeds(spec.irsa?.role)],
    after: addon ? [addressOf("addon", addon)] : undefined,
    describedBy: [serviceAccountFact],
    decide: (snapshot, planning) => diffServiceAccount(spec, options, snapshot, planning),
  };
}

function diffServiceAccount(
  spec: ServiceAccountSpec,
  options: ReconcileOptions,
  snapshot: Snapshot,
  planning: boolean,
): Decision {
  snapshot.expect(serviceAccountFact, spec.key);
  if (spec.irsa) snapshot.expect(associationFact, spec.key);
  const binding = spec.irsa && planAnnotation(spec.key, spec.irsa, options, snapshot);
  const live = snapshot.get(serviceAccountFact, spec.key);
  if (live && spec.supersededBy && hasSupersededRole(live, spec.supersededBy, options, snapshot)) {
    return removeSupersededRole(live, options, snapshot);
  }

  const decision = live ? patch(spec, live, binding?.role, options) : create(spec, binding?.role, options);
  decision.findings.push(...(binding?.findings ?? []));
  if (planning && live && needsRestart(spec, live, decision)) {
    const address = addressOf("service-account", spec.key);
    decision.findings.push(...restartFindings(address, spec.key, (pod) => !pod.leaving, snapshot));
  }
  const { namespace } = splitWorkloadKey(spec.key);
  const leaving =
    beingDeleted(`The ServiceAccount ${spec.key}`, live?.deletion) ??
    (decision.action === "none" ? undefined : inTerminatingNamespace(namespace, snapshot));
  return block(decision, leaving ?? binding?.blocked);
}

/** EKS reads its annotations, the role's among them, only when a pod starts. */
function needsRestart(
  spec: ServiceAccountSpec,
  live: LiveServiceAccount,
  { effects = [] }: Decision,
): boolean {
  const changed = Object.keys(differingKeys(live.annotations, ownAnnotations(spec)));
  return (
    effects.some(({ type }) => type === "annotation") ||
    changed.some((key) => key.startsWith(READ_AT_POD_START))
  );
}

export function hasSupersededRole(
  live: LiveServiceAccount,
  associationRole: RoleSource,
  options: ReconcileOptions,
  snapshot: Snapshot,
): boolean {
  const annotated = roleWeGave(live);
  if (!annotated || live.labels[OWNER_MARK] !== options.owner) return false;
  return !samePrincipal(annotated, resolveRole(associationRole, snapshot).arn);
}

export function removeSupersededRole(
  live: LiveServiceAccount,
  options: ReconcileOptions,
  snapshot: Snapshot,
): Decision {
  const decision = withoutRole(live, "now gets its role from an association", options);
  const findings = attemptOr(() => unprovenFindings(live.key, snapshot), []);
  return { ...decision, findings, needs: [addressOf("pod-identity", live.key)] };
}

/** Gives the annotation alone. With `marks`, one that has no owner becomes ours, as after any patch. */
export function withRole(
  live: LiveServiceAccount,
  role: ResolvedRole,
  { reason, marks }: { reason: string; marks: boolean },
  options: ReconcileOptions,
): Decision {
  const decision = patch({ key: live.key, labels: {}, annotations: {} }, live, role, options);
  if (decision.action === "none") return decision;
  const { key, resourceVersion } = live;
  const annotations = roleAnnotation(role);
  const bare: ServiceAccountWrite = {
    op: "PatchServiceAccount",
    key,
    resourceVersion,
    labels: {},
    annotations,
  };
  return { ...decision, reason, writes: marks ? decision.writes : [bare] };
}

function create(
  spec: ServiceAccountSpec,
  role: ResolvedRole | undefined,
  options: ReconcileOptions,
): Decision {
  const write: ServiceAccountWrite = {
    op: "CreateServiceAccount",
    key: spec.key,
    // eksctl finds its ServiceAccounts by this label.
    labels: { [MANAGED_BY]: EKSCTL, ...spec.labels, ...ownerMark(options) },
    annotations: {
      ...ownAnnotations(spec),
      ...roleAnnotation(role),
      [ORIGIN_MARK]: "created",
      [ROLE_MARK]: role?.arn ?? NO_ROLE,
    },
  };
  const fields = [
    ...(role ? roleField(ROLE_FIELD, undefined, role) : []),
    ...mapFields("labels", {}, spec.labels),
    ...mapFields("annotations", {}, ownAnnotations(spec)),
  ];
  return decided("create", "does not exist", {
    fields,
    writes: role && !role.arn ? [] : [write],
    effects: role && [{ type: "annotation", key: spec.key, after: roleRef(role) }],
  });
}

function patch(
  spec: ServiceAccountSpec,
  live: LiveServiceAccount,
  role: ResolvedRole | undefined,
  options: ReconcileOptions,
): Decision {
  const annotated = annotatedRole(live);
  const roleFields = role ? annotationField(annotated, role) : [];
  const setsRole = roleFields.length > 0;
  const labels = differingKeys(live.labels, {
    ...comparedLabels(spec, live),
    ...claimMark(live.labels, options),
  });
  const annotations = differingKeys(live.annotations, ownAnnotations(spec));
  if (!setsRole && isEmpty(labels) && isEmpty(annotations)) return unchanged("matches");

  const marking = setsRole || OWNER_MARK in labels;
  const write: ServiceAccountWrite = {
    op: "PatchServiceAccount",
    key: spec.key,
    resourceVersion: live.resourceVersion,
    labels: { ...labels, ...(marking ? ownerMark(options) : {}) },
    annotations: {
      ...annotations,
      ...(setsRole ? roleAnnotation(role) : {}),
      ...(marking && !(ORIGIN_MARK in live.annotations) ? { [ORIGIN_MARK]: "patched" } : {}),
      ...(marking ? { [ROLE_MARK]: role?.arn ?? keptRole(spec, live) ?? NO_ROLE } : {}),
    },
  };
  const unmarked = live.labels[MANAGED_BY] !== EKSCTL && !(OWNER_MARK in live.labels);
  const displaces = setsRole && annotated && !samePrincipal(annotated, role?.arn);
  const annotator = displaces && unmarked ? `whoever gave it the role ${annotated}` : undefined;
  return decided("update", "differs from the file", {
    fields: [
      ...roleFields,
      ...mapFields("labels", live.labels, labels),
      ...mapFields("annotations", live.annotations, annotations),
    ],
    writes: role && !role.arn ? [] : [write],
    findings: claimFindings(addressOf("service-account", spec.key), live.labels, options, live.tool),
    manager: otherManager(live.labels, options) ?? annotator,
    effects:
      role && setsRole
        ? [{ type: "annotation", key: spec.key, before: annotated, after: roleRef(role) }]
        : [],
  });
}

/** The annotation stays as found. It is the file's if the entry has migrated, and else only if it was ours before. */
function keptRole({ irsa }: ServiceAccountSpec, live: LiveServiceAccount): string | undefined {
  if (irsa && !irsa.claimedByAddon) return annotatedRole(live);
  return OWNER_MARK in live.labels ? roleWeGave(live) : undefined;
}

/** STS wants the ARN exactly, so an annotation without the role's path is wrong. */
function annotationField(annotated: string | undefined, role: ResolvedRole): Decision["fields"] {
  return samePrincipal(annotated, role.arn)
    ? scalarField(ROLE_FIELD, annotated, role.arn)
    : roleField(ROLE_FIELD, annotated, role);
}

/** eksctl overwrites this label whatever the file says, and what eksctl made is unchanged. */
function comparedLabels({ labels }: ServiceAccountSpec, live: LiveServiceAccount): StringMap {
  const byEksctl = live.labels[MANAGED_BY] === EKSCTL && live.annotations[ORIGIN_MARK] !== "created";
  return byEksctl ? { ...labels, [MANAGED_BY]: EKSCTL } : labels;
}

function ownAnnotations({ annotations }: ServiceAccountSpec): StringMap {
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => key !== ROLE_ANNOTATION));
}

function roleAnnotation(role: ResolvedRole | undefined): StringMap {
  return role?.arn ? { [ROLE_ANNOTATION]: role.arn } : {};
}
