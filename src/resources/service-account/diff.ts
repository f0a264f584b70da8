import { splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { differingKeys, isEmpty, mapFields, scalarField } from "../../model/fields.ts";
import { block, type Decision, decided, type Goal, type Intent, unchanged } from "../../model/goal.ts";
import type { StringMap } from "../../model/json.ts";
import { claimMark, OWNER_MARK, otherManager, ownerMark } from "../../model/ownership.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { associationFact } from "../association/live.ts";
import { type ResolvedRole, resolveRole, roleField } from "../role/resolve.ts";
import { type RoleSource, roleNeeds } from "../role/want.ts";
import { bindingOf, type IrsaWant, restartFindings } from "./binding.ts";
import {
  annotatedRole,
  EKSCTL,
  type LiveServiceAccount,
  MANAGED_BY,
  ORIGIN_MARK,
  ROLE_ANNOTATION,
  ROLE_FIELD,
  type ServiceAccountWrite,
  serviceAccountFact,
} from "./live.ts";
import { withoutRole } from "./remove.ts";

const READ_AT_POD_START = "annotations.eks.amazonaws.com/";

export interface ServiceAccountWant {
  key: WorkloadKey;
  labels: StringMap;
  annotations: StringMap;
  irsa?: IrsaWant;
  /** The role of its association, if this run prunes an annotation of ours that names another. */
  supersededBy?: RoleSource;
}

export function serviceAccountGoal(want: ServiceAccountWant, intent: Intent): Goal {
  const addon = want.irsa?.claimedByAddon;
  return {
    address: `service-account/${want.key}`,
    needs: [`namespace/${splitWorkloadKey(want.key).namespace}`, ...roleNeeds(want.irsa?.role)],
    after: addon ? [`addon/${addon}`] : undefined,
    describedBy: [serviceAccountFact],
    decide: (snapshot, planning) => diffServiceAccount(want, intent, snapshot, planning),
  };
}

function diffServiceAccount(
  want: ServiceAccountWant,
  intent: Intent,
  snapshot: Snapshot,
  planning: boolean,
): Decision {
  snapshot.expect(serviceAccountFact, want.key);
  if (want.irsa) snapshot.expect(associationFact, want.key);
  const binding = want.irsa && bindingOf(want.key, want.irsa, intent, snapshot);
  const live = snapshot.get(serviceAccountFact, want.key);
  if (live && want.supersededBy && hasSupersededRole(live, want.supersededBy, intent, snapshot)) {
    return shedRole(live, intent);
  }

  const decision = live ? patch(want, live, binding?.role, intent) : create(want, binding?.role, intent);
  decision.findings.push(...(binding?.findings ?? []));
  if (planning && live && decision.fields.some(({ path }) => path.startsWith(READ_AT_POD_START))) {
    const address = `service-account/${want.key}`;
    decision.findings.push(...restartFindings(address, want.key, (pod) => !pod.leaving, snapshot));
  }
  return block(decision, binding?.blocked);
}

export function hasSupersededRole(
  live: LiveServiceAccount,
  associationRole: RoleSource,
  intent: Intent,
  snapshot: Snapshot,
): boolean {
  const annotated = annotatedRole(live);
  if (!annotated || live.labels[OWNER_MARK] !== intent.owner) return false;
  return !samePrincipal(annotated, resolveRole(associationRole, snapshot).arn);
}

export function shedRole(live: LiveServiceAccount, intent: Intent): Decision {
  const decision = withoutRole(live, "now gets its role from an association", intent);
  return { ...decision, needs: [`pod-identity/${live.key}`] };
}

function create(want: ServiceAccountWant, role: ResolvedRole | undefined, intent: Intent): Decision {
  const write: ServiceAccountWrite = {
    op: "CreateServiceAccount",
    key: want.key,
    // eksctl finds its ServiceAccounts by this label.
    labels: { [MANAGED_BY]: EKSCTL, ...want.labels, ...ownerMark(intent) },
    annotations: { ...ownAnnotations(want), ...roleAnnotation(role), [ORIGIN_MARK]: "created" },
  };
  const fields = [
    ...(role ? roleField(ROLE_FIELD, undefined, role) : []),
    ...mapFields("labels", {}, want.labels),
    ...mapFields("annotations", {}, ownAnnotations(want)),
  ];
  return decided("create", "does not exist", { fields, writes: role && !role.arn ? [] : [write] });
}

function patch(
  want: ServiceAccountWant,
  live: LiveServiceAccount,
  role: ResolvedRole | undefined,
  intent: Intent,
): Decision {
  const annotated = annotatedRole(live);
  const roleFields = role ? annotationField(annotated, role) : [];
  const setsRole = roleFields.length > 0;
  const labels = differingKeys(live.labels, { ...comparedLabels(want, live), ...claimMark(intent) });
  const annotations = differingKeys(live.annotations, ownAnnotations(want));
  if (!setsRole && isEmpty(labels) && isEmpty(annotations)) return unchanged("matches");

  const marking = setsRole || OWNER_MARK in labels;
  const write: ServiceAccountWrite = {
    op: "PatchServiceAccount",
    key: want.key,
    resourceVersion: live.resourceVersion,
    labels: { ...labels, ...(marking ? ownerMark(intent) : {}) },
    annotations: {
      ...annotations,
      ...(setsRole ? roleAnnotation(role) : {}),
      ...(marking && !(ORIGIN_MARK in live.annotations) ? { [ORIGIN_MARK]: "patched" } : {}),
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
    manager: otherManager(live.labels, intent) ?? annotator,
  });
}

/** STS wants the ARN exactly, so an annotation without the role's path is wrong. */
function annotationField(annotated: string | undefined, role: ResolvedRole): Decision["fields"] {
  return samePrincipal(annotated, role.arn)
    ? scalarField(ROLE_FIELD, annotated, role.arn)
    : roleField(ROLE_FIELD, annotated, role);
}

/** eksctl overwrites this label whatever the file says, and what eksctl made is unchanged. */
function comparedLabels({ labels }: ServiceAccountWant, live: LiveServiceAccount): StringMap {
  const byEksctl = live.labels[MANAGED_BY] === EKSCTL && live.annotations[ORIGIN_MARK] !== "created";
  return byEksctl ? { ...labels, [MANAGED_BY]: EKSCTL } : labels;
}

function ownAnnotations({ annotations }: ServiceAccountWant): StringMap {
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => key !== ROLE_ANNOTATION));
}

function roleAnnotation(role: ResolvedRole | undefined): StringMap {
  return role?.arn ? { [ROLE_ANNOTATION]: role.arn } : {};
}
