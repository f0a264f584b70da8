import type { WorkloadKey } from "../../model/address.ts";
import type { AssociationConfig } from "../../model/config.ts";
import { differingKeys, isEmpty, mapFields, scalarField } from "../../model/fields.ts";
import { block, type Decision, decided, type Goal, type Intent, unchanged } from "../../model/goal.ts";
import type { JsonObject, StringMap } from "../../model/json.ts";
import { claimMark, isOurs, keptFieldFindings, OWNER_MARK, otherManager } from "../../model/ownership.ts";
import type { Blocked, Field } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { meaningOf, parsePolicy, statementsField } from "../../policy/canonical.ts";
import { roleFact } from "../iam/live.ts";
import { type ResolvedRole, resolveRole, roleField } from "../role/resolve.ts";
import { type RoleSource, roleNeeds } from "../role/want.ts";
import {
  type AssociationSettings,
  type AssociationWrite,
  associationFact,
  type LiveAssociation,
} from "./live.ts";
import { unusableForPods } from "./role-check.ts";

export interface AssociationWant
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

type Extras = Omit<AssociationSettings, "roleArn">;

export function associationGoal(want: AssociationWant, intent: Intent, needs: string[]): Goal {
  return {
    address: `pod-identity/${want.key}`,
    needs: [...roleNeeds(want.role), ...needs, ...(want.leavesAddon ? [`addon/${want.leavesAddon}`] : [])],
    describedBy: [associationFact, ...("arn" in want.role ? [roleFact] : [])],
    lane: "associations",
    decide: (snapshot) => diffAssociation(want, intent, snapshot),
  };
}

export function associationRemovalGoal(key: WorkloadKey, reason: string, intent: Intent): Goal {
  return {
    address: `pod-identity/${key}`,
    needs: [],
    removes: true,
    describedBy: [associationFact],
    lane: "associations",
    decide(snapshot) {
      const live = snapshot.get(associationFact, key);
      if (!live) return unchanged("does not exist");
      if (intent.prune && live.tags[OWNER_MARK] !== intent.owner) return unchanged("is not ours");
      const write: AssociationWrite = { op: "DeleteAssociation", key, id: live.id };
      const fields = [...scalarField("roleARN", live.roleArn, undefined), ...extraFields(live, undefined)];
      const decision = decided("delete", reason, {
        fields,
        writes: [write],
        manager: otherManager(live.tags, intent),
        recheck: intent.prune ? [associationFact] : undefined,
      });
      return block(decision, ownedByAddon(live));
    },
  };
}

function diffAssociation(want: AssociationWant, intent: Intent, snapshot: Snapshot): Decision {
  snapshot.expect(associationFact, want.key);
  const role = resolveRole(want.role, snapshot);
  const found = snapshot.get(associationFact, want.key);
  const live = found?.addon && found.addon === want.leavesAddon ? undefined : found;
  const kept = live && (want.migrating || !isOurs(live.tags, intent)) ? live : undefined;
  const sessionPolicy = (want.sessionPolicy ?? kept?.sessionPolicy) || undefined;
  const extras: Extras = {
    targetRoleArn: (want.targetRoleArn ?? kept?.targetRoleArn) || undefined,
    disableSessionTags: want.disableSessionTags ?? kept?.disableSessionTags ?? false,
    sessionPolicy,
  };
  const decision = live ? update(want, live, role, extras, intent) : create(want, role, extras);
  if (kept && !want.migrating)
    decision.findings.push(...keptFieldFindings(`pod-identity/${want.key}`, keptPaths(want, kept)));

  const owned = live && decision.action !== "none" ? ownedByAddon(live) : undefined;
  const unusable = want.migrating
    ? undefined
    : unusableForPods(want.role, want.key, !extras.disableSessionTags, snapshot);
  return block(decision, owned ?? unusable ?? policyNeedsFlag(extras));
}

function create({ key, tags, marks }: AssociationWant, role: ResolvedRole, extras: Extras): Decision {
  const settings = { roleArn: role.arn ?? "", ...extras };
  const write: AssociationWrite = { op: "CreateAssociation", key, settings, tags: { ...tags, ...marks } };
  const fields = [
    ...roleField("roleARN", undefined, role),
    ...extraFields(undefined, extras),
    ...mapFields("tags", {}, tags),
  ];
  return decided("create", "does not exist", { fields, writes: role.arn ? [write] : [] });
}

function update(
  { key, ...want }: AssociationWant,
  live: LiveAssociation,
  role: ResolvedRole,
  extras: Extras,
  intent: Intent,
): Decision {
  const settingFields = [...roleField("roleARN", live.roleArn, role), ...extraFields(live, extras)];
  const tags = differingKeys(live.tags, { ...want.tags, ...(live.addon ? {} : claimMark(intent)) });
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
    writes: role.arn ? writes : [],
    manager: otherManager(live.tags, intent),
  });
}

function extraFields(from: Extras | undefined, to: Extras | undefined): Field[] {
  const statements = (extras: Extras | undefined): JsonObject[] | undefined =>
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

function keptPaths(want: AssociationWant, live: LiveAssociation): string[] {
  return [
    ...(want.targetRoleArn === undefined && live.targetRoleArn ? ["targetRoleARN"] : []),
    ...(want.disableSessionTags === undefined && live.disableSessionTags ? ["disableSessionTags"] : []),
    ...(want.sessionPolicy === undefined && live.sessionPolicy ? ["policy"] : []),
  ];
}

function ownedByAddon({ addon }: LiveAssociation): Blocked | undefined {
  if (!addon) return undefined;
  return {
    code: "addon-owned",
    message: `The add-on ${addon} owns this association. Declare it under that add-on's podIdentityAssociations.`,
  };
}

function policyNeedsFlag(extras: Extras): Blocked | undefined {
  if (!extras.sessionPolicy || extras.disableSessionTags) return undefined;
  return {
    code: "policy-needs-flag",
    message:
      'The association has a session policy, which EKS allows only with disableSessionTags: true. Set that, or clear the policy with policy: "".',
  };
}
