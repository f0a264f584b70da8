import { bindingByAssociation } from "../../access/workload/binding.ts";
import { meaningOf, parsePolicy, statementsField } from "../../iam/canonical.ts";
import { addressOf, type GoalId, type WorkloadKey } from "../../model/address.ts";
import type { AssociationConfig } from "../../model/config.ts";
import { differingKeys, isEmpty, mapFields, scalarField } from "../../model/fields.ts";
import {
  block,
  decided,
  type Decision,
  type Goal,
  type ReconcileOptions,
  unchanged,
} from "../../model/goal.ts";
import type { JsonObject, StringMap } from "../../model/json.ts";
import { claimFindings, mayPrune } from "../../model/managers.ts";
import { claimMark, isOurs, keptFieldFindings, otherManager } from "../../model/ownership.ts";
import type { Blocked, Field } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { roleFact } from "../iam/live.ts";
import { type ResolvedRole, resolveRole, roleField, roleRef } from "../role/resolve.ts";
import { roleNeeds, type RoleSource } from "../role/spec.ts";
import {
  associationFact,
  type AssociationSettings,
  type AssociationWrite,
  type LiveAssociation,
  stateOf,
} from "./live.ts";
import { unusableForPods } from "./role-check.ts";
import { targetFindings } from "./target-check.ts";

export interface AssociationSpec
  extends Pick<AssociationConfig, "targetRoleArn" | "disableSessionTags" | "sessionPolicy" | "tags"> {
  key: WorkloadKey;
  role: RoleSource;
  /** Tags that a new association gets and that are not compared afterwards. */
  marks: StringMap;
  /** A migration's: it gives the role its trust first, and leaves alone what it does not state. */
  migrating?: boolean;
  /** The add-on that owns the live association and gives it up in this run. */
  leavesAddon?: string;
}

type OptionalSettings = Omit<AssociationSettings, "roleArn">;

export function associationGoal(spec: AssociationSpec, options: ReconcileOptions, needs: GoalId[]): Goal {
  return {
    address: addressOf("pod-identity", spec.key),
    needs: [
      ...roleNeeds(spec.role),
      ...needs,
      ...(spec.leavesAddon ? [addressOf("addon", spec.leavesAddon)] : []),
    ],
    describedBy: [associationFact, ...("arn" in spec.role ? [roleFact] : [])],
    lane: "associations",
    decide: (snapshot) => diffAssociation(spec, options, snapshot),
  };
}

export function associationRemovalGoal(key: WorkloadKey, reason: string, options: ReconcileOptions): Goal {
  return {
    address: addressOf("pod-identity", key),
    needs: [],
    removes: true,
    describedBy: [associationFact],
    lane: "associations",
    decide(snapshot) {
      const live = snapshot.get(associationFact, key);
      if (!live) return unchanged("does not exist");
      if (options.prune && !mayPrune(addressOf("pod-identity", key), live.tags, options))
        return unchanged("is not ours");
      const write: AssociationWrite = { op: "DeleteAssociation", key, id: live.id };
      const fields = [...scalarField("roleARN", live.roleArn, undefined), ...extraFields(live, undefined)];
      const decision = decided("delete", reason, {
        fields,
        writes: [write],
        manager: otherManager(live.tags, options),
        effects: [{ type: "association", key, before: stateOf(live) }],
        recheck: options.prune ? [associationFact] : undefined,
      });
      return block(decision, ownedByAddon(live));
    },
  };
}

function diffAssociation(spec: AssociationSpec, options: ReconcileOptions, snapshot: Snapshot): Decision {
  snapshot.expect(associationFact, spec.key);
  const role = resolveRole(spec.role, snapshot);
  const found = snapshot.get(associationFact, spec.key);
  const live = found?.addon && found.addon === spec.leavesAddon ? undefined : found;
  const kept = live && (spec.migrating || !isOurs(live.tags, options)) ? live : undefined;
  const sessionPolicy = (spec.sessionPolicy ?? kept?.sessionPolicy) || undefined;
  const extras: OptionalSettings = {
    targetRoleArn: (spec.targetRoleArn ?? kept?.targetRoleArn) || undefined,
    disableSessionTags: spec.disableSessionTags ?? kept?.disableSessionTags ?? false,
    sessionPolicy,
  };
  const decision = live ? update(spec, live, role, extras, options) : create(spec, role, extras);
  if (kept && !spec.migrating)
    decision.findings.push(...keptFieldFindings(addressOf("pod-identity", spec.key), keptPaths(spec, kept)));
  if (decision.action !== "none") {
    const binding = bindingByAssociation(spec.key, { role: roleRef(role), ...extras });
    decision.findings.push(...targetFindings(binding, snapshot));
  }

  const owned = live && decision.action !== "none" ? ownedByAddon(live) : undefined;
  const unusable = spec.migrating
    ? undefined
    : unusableForPods(spec.role, spec.key, !extras.disableSessionTags, snapshot);
  return block(decision, owned ?? unusable ?? policyNeedsFlag(extras));
}

function create(
  { key, tags, marks }: AssociationSpec,
  role: ResolvedRole,
  extras: OptionalSettings,
): Decision {
  const settings = { roleArn: role.arn ?? "", ...extras };
  const write: AssociationWrite = { op: "CreateAssociation", key, settings, tags: { ...tags, ...marks } };
  const fields = [
    ...roleField("roleARN", undefined, role),
    ...extraFields(undefined, extras),
    ...mapFields("tags", {}, tags),
  ];
  return decided("create", "does not exist", {
    fields,
    writes: role.arn ? [write] : [],
    effects: [{ type: "association", key, after: { role: roleRef(role), ...extras } }],
  });
}

function update(
  { key, ...spec }: AssociationSpec,
  live: LiveAssociation,
  role: ResolvedRole,
  extras: OptionalSettings,
  options: ReconcileOptions,
): Decision {
  const settingFields = [...roleField("roleARN", live.roleArn, role), ...extraFields(live, extras)];
  const tags = differingKeys(live.tags, {
    ...spec.tags,
    ...(live.addon ? {} : claimMark(live.tags, options)),
  });
  if (settingFields.length === 0 && isEmpty(tags)) return unchanged("matches");

  const writes: AssociationWrite[] = [];
  if (settingFields.length > 0) {
    const settings = {
      roleArn: role.arn ?? "",
      targetRoleArn: extras.targetRoleArn ?? (live.targetRoleArn && ""),
      disableSessionTags: extras.disableSessionTags,
      sessionPolicy: extras.sessionPolicy ?? (live.sessionPolicy && ""),
    };
    writes.push({ op: "UpdateAssociation", key, id: live.id, settings });
  }
  if (!isEmpty(tags)) writes.push({ op: "TagAssociation", key, arn: live.arn, tags });
  return decided("update", "differs from the file", {
    fields: [...settingFields, ...mapFields("tags", live.tags, tags)],
    findings: live.addon ? [] : claimFindings(addressOf("pod-identity", key), live.tags, options),
    writes: role.arn ? writes : [],
    effects: [{ type: "association", key, before: stateOf(live), after: { role: roleRef(role), ...extras } }],
    manager: otherManager(live.tags, options),
  });
}

function extraFields(from: OptionalSettings | undefined, to: OptionalSettings | undefined): Field[] {
  const statements = (extras: OptionalSettings | undefined): JsonObject[] | undefined =>
    extras?.sessionPolicy ? meaningOf(parsePolicy(extras.sessionPolicy)) : undefined;
  const flagDiffers = Boolean(from?.disableSessionTags) !== Boolean(to?.disableSessionTags);
  return [
    ...scalarField("targetRoleARN", from?.targetRoleArn, to?.targetRoleArn),
    ...(flagDiffers
      ? scalarField("disableSessionTags", from?.disableSessionTags, to?.disableSessionTags)
      : []),
    ...statementsField("policy", statements(from), statements(to)),
  ];
}

function keptPaths(spec: AssociationSpec, live: LiveAssociation): string[] {
  return [
    ...(spec.targetRoleArn === undefined && live.targetRoleArn ? ["targetRoleARN"] : []),
    ...(spec.disableSessionTags === undefined && live.disableSessionTags ? ["disableSessionTags"] : []),
    ...(spec.sessionPolicy === undefined && live.sessionPolicy ? ["policy"] : []),
  ];
}

function ownedByAddon({ addon }: LiveAssociation): Blocked | undefined {
  if (!addon) return undefined;
  return {
    code: "addon-owned",
    message: `The add-on ${addon} owns this association. Declare it under that add-on's podIdentityAssociations.`,
  };
}

function policyNeedsFlag(extras: OptionalSettings): Blocked | undefined {
  if (!extras.sessionPolicy || extras.disableSessionTags) return undefined;
  return {
    code: "policy-needs-flag",
    message:
      'The association has a session policy, which EKS allows only with disableSessionTags: true. Set that, or clear the policy with policy: "".',
  };
}
