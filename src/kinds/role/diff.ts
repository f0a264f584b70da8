import { roleUsers } from "../../access/role-users.ts";
import { liveWorld } from "../../access/world.ts";
import { type Address, OIDC_PROVIDER } from "../../model/address.ts";
import { mapFields, scalarField } from "../../model/fields.ts";
import {
  block,
  type DecideContext,
  decided,
  type Decision,
  type Goal,
  type ReconcileOptions,
  refused,
} from "../../model/goal.ts";
import { otherManager, ownerMark } from "../../model/ownership.ts";
import type { Blocked } from "../../model/plan.ts";
import { type Fact, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { roleFact, rolePoliciesFact } from "../iam/live.ts";
import { unsendable } from "../common/unsendable.ts";
import { holdingStackFact, type LiveStack, stackFact, type StackWrite } from "../stack/live.ts";
import { deletingWrite, holdsRole, isBusy, nextStep, stuckStack } from "../stack/status.ts";
import { brokenMigrationFindings, contentFindings, missingProvider, iamRefusal } from "./checks.ts";
import { contentFields, contentOf, grantsOf, without } from "./content.ts";
import { createDirectRole, diffDirectRole } from "./diff-direct.ts";
import { adoptNamedRole } from "./diff-named.ts";
import { diffSharedRole, mayJoin } from "./diff-shared.ts";
import { diffStackRole } from "./diff-stack.ts";
import { unusedRoleFindings, withUnusedStack } from "./unused-holders.ts";
import { locateRole, type RoleLocation, rolesLeftBy } from "./locate.ts";
import { LIMITED_MARK, stackIdentityTags } from "./names.ts";
import { currentArn } from "./resolve.ts";
import { invitation, recordedUsers } from "./share-record.ts";
import { bindingAddress, isRoleOnly, roleAddress, type RoleSpec, usesOidc } from "./spec.ts";
import { stackTags } from "./tags.ts";
import { emptyTemplate, writeTemplate } from "./template.ts";
import { isMigrated, migratedFinding, wantedStatement } from "./trust-plan.ts";

export const ROLE_FACTS: Fact[] = [stackFact, roleFact, rolePoliciesFact, holdingStackFact];

export function roleGoal(spec: RoleSpec, options: ReconcileOptions): Goal {
  return {
    address: roleAddress(spec),
    needs: usesOidc(spec) ? [OIDC_PROVIDER] : [],
    describedBy: ROLE_FACTS,
    decide(snapshot, planning) {
      const location = locateRole(spec, snapshot);
      const decision = withUnusedStack(
        diffRole(spec, location, options, { snapshot, planning }),
        spec,
        location,
      );
      const { leaving } = spec.predecessor ?? {};
      if (leaving && decision.action !== "none") decision.successors = [leaving];
      const arn = currentArn(spec, snapshot);
      if (arn) decision.findings.push(...unusedRoleFindings(spec, arn, location, options, snapshot));
      if (!arn || !isMigrated(spec, arn, options, snapshot)) {
        return block(decision, missingProvider(spec, snapshot));
      }
      // For other entries, the ServiceAccount's or the add-on's goal reports the migration.
      if (isRoleOnly(spec) && !spec.associatedRole)
        decision.findings.push(migratedFinding(roleAddress(spec)));
      decision.findings.push(...brokenMigrationFindings(spec, arn, snapshot));
      return decision;
    },
  };
}

function diffRole(
  spec: RoleSpec,
  location: RoleLocation,
  options: ReconcileOptions,
  context: DecideContext,
): Decision {
  const { snapshot } = context;
  switch (location.type) {
    case "nowhere":
      return obtainRole(spec, location.stackName, options, context);
    case "shared":
      return diffSharedRole(spec, location.role, options, context);
    case "direct":
      return diffDirectRole(spec, location, options, snapshot);
    case "contested":
      return refused("create", "stack-not-ours", notOurs(location.stack));
    case "stack": {
      const stuck = stuckStack(location.stack, snapshot);
      if (stuck) return refused("update", stuck.code, stuck.message);
      if (holdsRole(location.stack.status)) return diffStackRole(spec, location, options, snapshot);
      return remakeStack(spec, location.stack, options, context);
    }
  }
}

export function notOurs(stack: LiveStack): string {
  return `The stack ${stack.name} (${stack.status}) has this role's name, but neither its tags nor its trust show that it is this entry's. Check it, delete it if it is a leftover, and run again.`;
}

function obtainRole(
  spec: RoleSpec,
  stackName: string,
  options: ReconcileOptions,
  context: DecideContext,
): Decision {
  const { snapshot } = context;
  const existing =
    spec.config.roleName === undefined ? undefined : snapshot.get(roleFact, spec.config.roleName);
  if (existing && mayJoin(spec, existing, snapshot)) return diffSharedRole(spec, existing, options, context);
  if (existing)
    return adoptNamedRole(spec, existing, isMigrated(spec, existing.arn, options, snapshot), snapshot);
  return createRole(spec, stackName, options, snapshot);
}

function createRole(
  spec: RoleSpec,
  stackName: string,
  options: ReconcileOptions,
  snapshot: Snapshot,
): Decision {
  const creation =
    options.roles === "iam"
      ? createDirectRole(spec, options, snapshot)
      : createStack(spec, stackName, options, snapshot);
  const role = spec.config.roleName;
  return role ? { ...creation, sharing: { move: "creates", role, stated: spec.config } } : creation;
}

function createStack(spec: RoleSpec, stack: string, options: ReconcileOptions, snapshot: Snapshot): Decision {
  const cluster = snapshot.get(clusterFact);
  const grants = grantsOf(spec.config);
  const trust = [wantedStatement(spec, cluster)];
  const { roleName } = spec.config;
  const target = contentOf(grants, trust, cluster, stack);
  const limited = spec.purpose === "addon-irsa" && spec.users.length > 0;
  const marks = { ...ownerMark(options), ...invitation(spec), ...(limited && { [LIMITED_MARK]: "true" }) };
  const write: StackWrite = {
    op: "CreateStack",
    stack,
    template: writeTemplate({ template: emptyTemplate(spec), grants, trust, roleName }, cluster, stack),
    tags: { ...stackTags(spec.tags), ...stackIdentityTags(cluster.name, spec), ...marks },
  };
  const decision = decided("create", "does not exist", {
    fields: [
      ...scalarField("stack", undefined, stack),
      ...scalarField("roleName", undefined, roleName),
      ...contentFields(undefined, target, stack),
      ...mapFields("tags", {}, stackTags(spec.tags)),
    ],
    writes: [write],
    effects: [{ type: "role", name: roleName, ref: roleAddress(spec), after: target }],
    findings: contentFindings(spec, target, true, snapshot),
  });
  return block(decision, iamRefusal(undefined, target, snapshot));
}

/** The stack is dead, or on its way in or out. Once it is gone or at rest, the role is decided afresh. */
function remakeStack(
  spec: RoleSpec,
  stack: LiveStack,
  options: ReconcileOptions,
  context: DecideContext,
): Decision {
  const { snapshot } = context;
  const step = nextStep(stack.status);
  const { roleName } = spec.config;
  const mayHoldRole =
    step !== "clear" || (roleName && snapshot.get(holdingStackFact, roleName) === stack.name);
  const creation = mayHoldRole
    ? createRole(spec, stack.name, options, snapshot)
    : obtainRole(spec, stack.name, options, context);
  const busy = isBusy(stack.status);
  const decision: Decision = {
    ...creation,
    action: "create",
    reason: `its stack ${stack.name} is in ${stack.status}${busy ? "" : ", and is cleared first"}`,
    writes: [deletingWrite(stack)],
    manager: otherManager(stack.tags, options),
  };
  const blocked = creation.blocked ?? unsendable(creation.writes, snapshot);
  if (blocked || step !== "clear-if-unused") return block(decision, blocked);
  // Somebody has already asked for this deletion, and the entry's own users get the new role next.
  const repointed = stack.status === "DELETE_FAILED" ? declaredUsers(spec) : [];
  return block(decision, roleInUse(stack, repointed, snapshot));
}

/** The objects that this run points at the role. */
export function declaredUsers(spec: RoleSpec): Address[] {
  return isRoleOnly(spec) ? [] : [bindingAddress(spec)];
}

function roleInUse(stack: LiveStack, repointed: Address[], snapshot: Snapshot): Blocked | undefined {
  for (const role of rolesLeftBy(stack, snapshot)) {
    const sharers = recordedUsers(role.tags).map(({ cluster }) => `the cluster ${cluster}`);
    const users = [...without(roleUsers(role, liveWorld(snapshot)), repointed), ...sharers];
    if (users.length === 0) continue;
    return {
      code: "role-in-use",
      message: `The stack ${stack.name} is in ${stack.status} and has to be cleared, but ${users.join(", ")} still uses its role ${role.name}. Move that to another role, or delete the stack yourself.`,
    };
  }
  return undefined;
}
