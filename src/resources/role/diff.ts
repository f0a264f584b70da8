import { type Address, OIDC_PROVIDER } from "../../model/address.ts";
import { mapFields, scalarField } from "../../model/fields.ts";
import { block, type Decision, decided, type Goal, type Intent, refused } from "../../model/goal.ts";
import { otherManager, ownerMark } from "../../model/ownership.ts";
import type { Blocked, Finding } from "../../model/plan.ts";
import { attemptOr, type Fact, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { roleFact, rolePoliciesFact } from "../iam/live.ts";
import { holdingStackFact, type LiveStack, type StackWrite, stackFact } from "../stack/live.ts";
import { deletingWrite, holdsRole, isBusy, nextStep, stuckStack } from "../stack/status.ts";
import { brokenMigrationFindings, contentFindings, missingProvider, unattainable } from "./checks.ts";
import { contentFields, contentOf, grantsOf, without } from "./content.ts";
import { createDirectRole, diffDirectRole } from "./diff-direct.ts";
import { adoptNamedRole } from "./diff-named.ts";
import { diffStackRole } from "./diff-stack.ts";
import { directRolesAt, locateRole } from "./locate.ts";
import { stackIdentityTags } from "./names.ts";
import { currentArn } from "./resolve.ts";
import { stackTags } from "./tags.ts";
import { emptyTemplate, writeTemplate } from "./template.ts";
import { isMigrated, migratedFinding, wantedStatement } from "./trust-plan.ts";
import { rolesLeftBy, usersOfRole } from "./usage.ts";
import { type RoleWant, roleAddress, usesOidc } from "./want.ts";

export const ROLE_FACTS: Fact[] = [stackFact, roleFact, rolePoliciesFact, holdingStackFact];

export function roleGoal(want: RoleWant, intent: Intent): Goal {
  return {
    address: roleAddress(want),
    needs: usesOidc(want) ? [OIDC_PROVIDER] : [],
    describedBy: ROLE_FACTS,
    decide(snapshot) {
      const decision = diffRole(want, intent, snapshot);
      const arn = currentArn(want, snapshot);
      if (want.searches && arn) decision.findings.push(...strayFindings(want, arn, snapshot));
      if (!arn || !isMigrated(want, arn, intent, snapshot)) {
        return block(decision, missingProvider(want, snapshot));
      }
      // Any other entry's ServiceAccount or add-on says so.
      if (want.roleOnly && !want.associatedRole) decision.findings.push(migratedFinding(roleAddress(want)));
      decision.findings.push(...brokenMigrationFindings(want, arn, snapshot));
      return decision;
    },
  };
}

function strayFindings(want: RoleWant, arn: string, snapshot: Snapshot): Finding[] {
  const address = roleAddress(want);
  return attemptOr(() => directRolesAt(address, snapshot), [])
    .filter((role) => role.arn !== arn)
    .map((role) => ({
      code: "undeclared",
      severity: "warning",
      address,
      message: `The role ${role.name} was made for this entry too, under a name that the file no longer gives. Its access remains.`,
      fix: "Delete it in IAM once nothing uses it.",
    }));
}

function diffRole(want: RoleWant, intent: Intent, snapshot: Snapshot): Decision {
  const location = locateRole(want, snapshot);
  switch (location.type) {
    case "nowhere":
      return obtainRole(want, location.stackName, intent, snapshot);
    case "direct":
      return diffDirectRole(want, location, intent, snapshot);
    case "contested":
      return refused("create", "stack-not-ours", notOurs(location.stack));
    case "stack": {
      const stuck = stuckStack(location.stack, snapshot);
      if (stuck) return refused("update", stuck.code, stuck.message);
      if (holdsRole(location.stack.status)) return diffStackRole(want, location, intent, snapshot);
      return remakeStack(want, location.stack, intent, snapshot);
    }
  }
}

export function notOurs(stack: LiveStack): string {
  return `The stack ${stack.name} (${stack.status}) has this role's name, but neither its tags nor its trust show that it is this entry's. Check it, delete it if it is a leftover, and run again.`;
}

function obtainRole(want: RoleWant, stackName: string, intent: Intent, snapshot: Snapshot): Decision {
  const existing =
    want.config.roleName === undefined ? undefined : snapshot.get(roleFact, want.config.roleName);
  if (existing)
    return adoptNamedRole(want, existing, isMigrated(want, existing.arn, intent, snapshot), snapshot);
  return createRole(want, stackName, intent, snapshot);
}

function createRole(want: RoleWant, stackName: string, intent: Intent, snapshot: Snapshot): Decision {
  return intent.roles === "iam"
    ? createDirectRole(want, intent, snapshot)
    : createStack(want, stackName, intent, snapshot);
}

function createStack(want: RoleWant, stack: string, intent: Intent, snapshot: Snapshot): Decision {
  const cluster = snapshot.get(clusterFact);
  const grants = grantsOf(want.config);
  const trust = [wantedStatement(want, cluster)];
  const { roleName } = want.config;
  const target = contentOf(grants, trust, cluster, stack);
  const write: StackWrite = {
    op: "CreateStack",
    stack,
    template: writeTemplate({ template: emptyTemplate(want), grants, trust, roleName }, cluster, stack),
    tags: { ...stackTags(want.tags), ...stackIdentityTags(cluster.name, want), ...ownerMark(intent) },
  };
  const decision = decided("create", "does not exist", {
    fields: [
      ...scalarField("stack", undefined, stack),
      ...scalarField("roleName", undefined, roleName),
      ...contentFields(undefined, target, stack),
      ...mapFields("tags", {}, stackTags(want.tags)),
    ],
    writes: [write],
    findings: contentFindings(want, target, true, snapshot),
  });
  return block(decision, unattainable(undefined, target, snapshot));
}

/** The stack is dead, or on its way in or out. Once it is gone or at rest, the role is decided afresh. */
function remakeStack(want: RoleWant, stack: LiveStack, intent: Intent, snapshot: Snapshot): Decision {
  const step = nextStep(stack.status);
  const { roleName } = want.config;
  const mayHoldRole =
    step !== "clear" || (roleName && snapshot.get(holdingStackFact, roleName) === stack.name);
  const creation = mayHoldRole
    ? createRole(want, stack.name, intent, snapshot)
    : obtainRole(want, stack.name, intent, snapshot);
  const busy = isBusy(stack.status);
  const decision: Decision = {
    ...creation,
    action: "create",
    reason: `its stack ${stack.name} is in ${stack.status}${busy ? "" : ", and is cleared first"}`,
    writes: [deletingWrite(stack)],
    manager: otherManager(stack.tags, intent),
  };
  if (creation.blocked || step !== "clear-if-unused") return block(decision, creation.blocked);
  // Somebody has already asked for this deletion, and the entry's own users get the new role next.
  const following = stack.status === "DELETE_FAILED" ? followersOf(want) : [];
  return block(decision, stillUsed(stack, following, snapshot));
}

function followersOf({ purpose, key, addon, roleOnly }: RoleWant): Address[] {
  if (addon) return [`addon/${addon.toLowerCase()}`];
  if (roleOnly) return [];
  return [purpose === "irsa" ? `service-account/${key}` : `pod-identity/${key}`];
}

function stillUsed(stack: LiveStack, following: Address[], snapshot: Snapshot): Blocked | undefined {
  for (const role of rolesLeftBy(stack, snapshot)) {
    const users = without(usersOfRole(role, snapshot), following);
    if (users.length === 0) continue;
    return {
      code: "role-in-use",
      message: `The stack ${stack.name} is in ${stack.status} and has to be cleared, but ${users.join(", ")} still uses its role ${role.name}. Move that to another role, or delete the stack yourself.`,
    };
  }
  return undefined;
}
