import { addressOf, OIDC_PROVIDER, splitWorkloadKey, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { AGENT } from "../../model/config-parts.ts";
import type { Effect } from "../../model/effect.ts";
import { scalarField } from "../../model/fields.ts";
import { block, decided, type Decision, type Goal, refused, unchanged } from "../../model/goal.ts";
import { sortedSet } from "../../model/json.ts";
import { controllerOf } from "../../model/ownership.ts";
import type { Blocked, Field, Finding } from "../../model/plan.ts";
import { attemptOptional, attemptOr, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { associationFact } from "../association/live.ts";
import { unusableForPods } from "../association/role-check.ts";
import { roleFact } from "../iam/live.ts";
import { oidcProviderFact } from "../oidc-provider/live.ts";
import { missingRole, type ResolvedRole, resolveRole, roleField, roleRef } from "../role/resolve.ts";
import { roleNeeds, type RoleSource } from "../role/spec.ts";
import { trustFindings } from "../service-account/binding.ts";
import { serviceAccountFact, ROLE_FIELD } from "../service-account/live.ts";
import { unannotatedAccounts } from "./annotations.ts";
import {
  addonFact,
  type AddonWrite,
  isAddonBusy,
  knownIrsaAccounts,
  type LiveAddon,
  notInstalled,
} from "./live.ts";

/** An undefined field keeps its live value. */
export interface AddonSpec {
  name: string;
  irsaRole?: RoleSource;
  /** This run makes the OIDC provider if it is missing. */
  providerPlanned?: boolean;
  associations?: { key: WorkloadKey; role: RoleSource }[];
  /** Those of the associations that are ours and not the add-on's. Each has a goal of its own. */
  standalone?: WorkloadKey[];
}

/** The whole identity that an add-on is to have. */
export interface AddonIdentity {
  irsaRole?: ResolvedRole;
  associations: { key: WorkloadKey; role: ResolvedRole }[];
  /** ServiceAccounts that have lost the role's annotation, which EKS writes again with any update. */
  unannotated?: WorkloadKey[];
}

export function addonGoal(spec: AddonSpec): Goal {
  const sources = [spec.irsaRole, ...(spec.associations ?? []).map(({ role }) => role)];
  return {
    address: addressOf("addon", spec.name),
    needs: [
      ...sources.flatMap(roleNeeds),
      ...(spec.standalone ?? []).map((key) => addressOf("pod-identity", key)),
      ...(spec.irsaRole ? [OIDC_PROVIDER] : []),
      ...(spec.associations?.length ? [addressOf("addon", AGENT)] : []),
    ],
    describedBy: [addonFact, associationFact, roleFact, serviceAccountFact],
    decide: (snapshot) => diffAddon(spec, snapshot),
  };
}

/** Takes away the identity that the file declares. The add-on itself stays. */
export function addonRemovalGoal(spec: AddonSpec, reason: string): Goal {
  return {
    address: addressOf("addon", spec.name),
    needs: [],
    removes: true,
    describedBy: [addonFact],
    decide(snapshot) {
      const live = snapshot.get(addonFact, spec.name);
      if (!live) return unchanged("is not installed");
      const { irsaRole, associations } = identityOf(live);
      const declaredRole = spec.irsaRole && resolveRole(spec.irsaRole, snapshot).arn;
      const declared = (spec.associations ?? []).map(({ key }) => accountName(key));
      const identity = {
        irsaRole: samePrincipal(declaredRole, live.irsaRoleArn) ? undefined : irsaRole,
        associations: associations.filter(({ key }) => !declared.includes(accountName(key))),
      };
      return changeIdentity(live, identity, reason);
    },
  };
}

export function identityOf(live: LiveAddon): AddonIdentity {
  return {
    irsaRole: live.irsaRoleArn ? { arn: live.irsaRoleArn } : undefined,
    associations: live.associations.map(({ key, roleArn }) => ({ key, role: { arn: roleArn } })),
  };
}

/** EKS knows an add-on's associations by the name alone. */
export function accountName(key: WorkloadKey): string {
  return splitWorkloadKey(key).name;
}

export function changeIdentity(live: LiveAddon, target: AddonIdentity, reason: string): Decision {
  const path = (key: WorkloadKey): string => `podIdentityAssociations.${accountName(key)}`;
  const liveRoles = new Map(live.associations.map(({ key, roleArn }) => [path(key), roleArn]));
  const dropped = [...liveRoles].filter(([at]) => !target.associations.some(({ key }) => path(key) === at));
  const associationFields: Field[] = [
    ...target.associations.flatMap(({ key, role }) => roleField(path(key), liveRoles.get(path(key)), role)),
    ...dropped.flatMap(([at, roleArn]) => scalarField(at, roleArn, undefined)),
  ];
  const roleFields = target.irsaRole
    ? roleField("serviceAccountRoleARN", live.irsaRoleArn, target.irsaRole)
    : scalarField("serviceAccountRoleARN", live.irsaRoleArn, undefined);
  const annotationFields = (target.unannotated ?? []).flatMap((key) =>
    scalarField(`serviceAccounts.${accountName(key)}.${ROLE_FIELD}`, undefined, live.irsaRoleArn),
  );
  const fields = [...roleFields, ...associationFields, ...annotationFields];
  if (isAddonBusy(live)) return { ...awaitAddon(live, fields), effects: identityEffects(live, target) };
  if (fields.length === 0) return unchanged("matches");

  const associations = target.associations.map(({ key, role }) => ({ key, roleArn: role.arn ?? "" }));
  const write: AddonWrite = {
    op: "UpdateAddon",
    addon: live.name,
    irsaRoleArn: target.irsaRole?.arn,
    associations: associationFields.length > 0 ? associations : undefined,
  };
  const rolesExist =
    associations.every(({ roleArn }) => roleArn) && (!target.irsaRole || target.irsaRole.arn);
  // The write carries the IRSA role and all the associations, and must not put back older ones.
  return decided("update", reason, {
    fields,
    writes: rolesExist ? [write] : [],
    manager: controllerOf(live.tags),
    recheck: [addonFact],
    effects: identityEffects(live, target),
  });
}

function identityEffects(live: LiveAddon, target: AddonIdentity): Effect[] {
  const before = new Map(
    live.associations.map(({ key, roleArn }) => [key, { role: roleArn, addon: live.name }]),
  );
  const after = new Map(
    target.associations.map(({ key, role }) => [key, { role: roleRef(role), addon: live.name }]),
  );
  const irsaRole = target.irsaRole && roleRef(target.irsaRole);
  return [
    { type: "addon-role", addon: live.name, before: live.irsaRoleArn, after: irsaRole },
    ...(target.unannotated ?? []).map((key): Effect => ({ type: "annotation", key, after: irsaRole })),
    ...sortedSet([...before.keys(), ...after.keys()]).map(
      (key): Effect => ({ type: "association", key, before: before.get(key), after: after.get(key) }),
    ),
  ];
}

export function awaitAddon(live: LiveAddon, fields: Field[] = []): Decision {
  const write: AddonWrite = { op: "AwaitAddon", addon: live.name, waits: true };
  return decided("update", `is ${live.status}`, { fields, writes: [write] });
}

function diffAddon(spec: AddonSpec, snapshot: Snapshot): Decision {
  const address = addressOf("addon", spec.name);
  const live = snapshot.get(addonFact, spec.name);
  if (!live) return refused("update", "missing-addon", notInstalled(spec.name));
  const current = identityOf(live);
  const irsaRole = spec.irsaRole && resolveRole(spec.irsaRole, snapshot);
  if (irsaRole && !spec.associations && live.associations.length > 0) return overridden(live, irsaRole);

  const dropsRole = leavesIrsa(spec, live, snapshot);
  const findings = dropsRole ? [] : irsaFindings(spec, live, snapshot);
  let blocked: Blocked | undefined = spec.irsaRole && missingRole(spec.irsaRole, snapshot);
  const refusals = irsaRefusals(spec, live, snapshot);
  findings.push(...refusals);
  if (refusals[0] && live.associations.length > 0)
    blocked ??= {
      code: "dependency",
      message: `Its associations stay until IRSA works. ${refusals[0].message}`,
    };
  const associations: AddonIdentity["associations"] = [];
  for (const { key, role: source } of spec.associations ?? []) {
    const role = resolveRole(source, snapshot);
    const owned = live.associations.some((item) => accountName(item.key) === accountName(key));
    const standalone = owned ? undefined : snapshot.get(associationFact, key);
    blocked ??= unusableForPods(source, key, true, snapshot);
    if (standalone && (spec.standalone?.includes(key) || samePrincipal(standalone.roleArn, role.arn))) {
      const message = `${key} has this role through an association of its own, which an add-on cannot take over. It stays.`;
      findings.push({
        code: "standalone-association",
        severity: "info",
        address,
        message,
        fix: "Delete it to have the add-on own one.",
      });
    } else {
      associations.push({ key, role });
      if (standalone) blocked ??= conflictingAssociation(key, standalone.roleArn);
    }
  }
  const keepsRole = irsaRole && samePrincipal(irsaRole.arn, live.irsaRoleArn);
  const unannotated = keepsRole ? attemptOptional(() => unannotatedAccounts(live, snapshot)) : [];
  if (unannotated instanceof Unreadable) {
    const message = `Whether its ServiceAccounts have the role's annotation was not checked. ${unannotated.message}`;
    findings.push({ code: "not-checked", severity: "info", address, message });
  }
  const target = {
    unannotated: unannotated instanceof Unreadable ? [] : unannotated,
    irsaRole: dropsRole ? undefined : (irsaRole ?? current.irsaRole),
    associations: spec.associations ? associations : current.associations,
  };
  return block({ ...changeIdentity(live, target, "differs from the file"), findings }, blocked);
}

/**
 * Whether associations take the place of the add-on's IRSA role. It stays for a ServiceAccount that gets none, and
 * after a migration, whose own last step removes it.
 */
function leavesIrsa(
  { irsaRole, associations = [] }: AddonSpec,
  live: LiveAddon,
  snapshot: Snapshot,
): boolean {
  if (irsaRole || !live.irsaRoleArn || associations.length === 0) return false;
  if (live.associations.some(({ roleArn }) => samePrincipal(roleArn, live.irsaRoleArn))) return false;
  const served = associations.map(({ key }) => accountName(key));
  return knownIrsaAccounts(live.name, { ...live, associations: [] }, snapshot).every((key) =>
    served.includes(accountName(key)),
  );
}

function irsaRefusals({ irsaRole }: AddonSpec, live: LiveAddon, snapshot: Snapshot): Finding[] {
  if (!irsaRole || "spec" in irsaRole) return [];
  const keys: WorkloadKey[] = attemptOr(() => knownIrsaAccounts(live.name, live, snapshot), []);
  return keys.flatMap((key) => trustFindings(addressOf("addon", live.name), key, irsaRole, snapshot));
}

function irsaFindings(spec: AddonSpec, live: LiveAddon, snapshot: Snapshot): Finding[] {
  const address = addressOf("addon", live.name);
  if (!spec.irsaRole && live.irsaRoleArn) {
    const message = `The add-on keeps its IRSA role ${live.irsaRoleArn}, which the file omits. Where it has an association, that one counts.`;
    const fix =
      "Once each of its ServiceAccounts has an association, `idrecon migrate pod-identity -f FILE --remove-oidc-provider-trust-relationship` removes it.";
    return [{ code: "unstated-field-kept", severity: "info", address, message, fix }];
  }
  if (!spec.irsaRole || "spec" in spec.irsaRole || spec.providerPlanned) return [];
  if (attemptOr(() => snapshot.get(oidcProviderFact), true)) return [];
  const message = "The cluster has no IAM OIDC provider, so the add-on's pods cannot assume its IRSA role.";
  return [
    { code: "missing-oidc-provider", severity: "warning", address, message, fix: "Set iam.withOIDC: true." },
  ];
}

function conflictingAssociation(key: WorkloadKey, roleArn: string): Blocked {
  return {
    code: "standalone-association",
    message: `${key} has an association of its own with the role ${roleArn}, which an add-on cannot take over. Delete it, then run again.`,
  };
}

/** The file gives an IRSA role to an add-on that has associations, and those win. */
function overridden(live: LiveAddon, irsaRole: ResolvedRole): Decision {
  const other = live.associations.find(({ roleArn }) => !samePrincipal(roleArn, irsaRole.arn));
  if (other) {
    const message = `The add-on's association gives ${other.key} the role ${other.roleArn}, which overrides the IRSA role. Declare the association instead, or remove it with podIdentityAssociations: [].`;
    return refused("update", "association-overrides", message);
  }
  return unchanged("has moved to pod identity", [
    {
      code: "migrated",
      severity: "info",
      address: addressOf("addon", live.name),
      message: "The add-on has moved to pod identity with this role, and stays so.",
      fix: "Declare its podIdentityAssociations; `idrecon migrate pod-identity -f FILE --write-config` does that.",
    },
  ]);
}
