import { namesRole, neighbourUses, neighbourUseText, outsideUses } from "../../access/outside-uses.ts";
import { roleUsers } from "../../access/role-users.ts";
import { liveWorld, withEffects, type World } from "../../access/world.ts";
import { trustsPods } from "../../iam/trust.ts";
import { type Address, kindOf, workloadInAddress } from "../../model/address.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { indexEffects } from "../../model/effect.ts";
import { withFailures } from "../../model/failed-reads.ts";
import { scalarField } from "../../model/fields.ts";
import {
  block,
  type DecideContext,
  decided,
  type Decision,
  type Goal,
  type ReconcileOptions,
  refused,
  unchanged,
  type Write,
} from "../../model/goal.ts";
import { otherManager } from "../../model/ownership.ts";
import type { Blocked, Finding } from "../../model/plan.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { hasWork } from "../../model/step.ts";
import { someOf } from "../../model/words.ts";
import { awsAuthFact } from "../aws-auth/live.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact } from "../iam/live.ts";
import type { RunGoals } from "../kind.ts";
import { type LiveStack, stackFact } from "../stack/live.ts";
import { deletingWrite, holdsRole, nextStep, stuckStack } from "../stack/status.ts";
import { contentFields, contentOf, without } from "./content.ts";
import { deletionWrites, liveContent } from "./diff-direct.ts";
import { notOurs, ROLE_FACTS } from "./diff.ts";
import { FORMER_STACK_TAG, policyPrefix } from "./direct-record.ts";
import {
  directRolesAt,
  type RoleHolder,
  type RoleLocation,
  rolesLeftBy,
  type Share,
  templateRoleOf,
} from "./locate.ts";
import { iamWrites, onlyDeclared } from "./reconcile-content.ts";
import { identityOfDirectRole } from "./names.ts";
import { leaveRole, releaseRole } from "./release.ts";
import { holdersTrust, othersTrust, sharerOn, usersOn } from "./share-record.ts";
import { otherUsers } from "./sharers.ts";
import { bindingAddress, roleAddress, type RoleIdentity } from "./spec.ts";

export interface RoleRemoval {
  identity: RoleIdentity;
  reason: string;
  locate(snapshot: Snapshot): RoleLocation | undefined;
  run: RunGoals;
  /** The file that no longer declares it. */
  file?: ClusterConfig;
}

export function roleRemovalGoal(removal: RoleRemoval, options: ReconcileOptions): Goal {
  const address = roleAddress(removal.identity);
  return {
    address,
    needs: [],
    removes: true,
    describedBy: ROLE_FACTS,
    decide(snapshot, planning) {
      const location = removal.locate(snapshot);
      if (!location || location.type === "nowhere") {
        // A role whose name the file has dropped is found through its users, and those go first.
        const [role] = location ? directRolesAt(address, snapshot) : [];
        if (!role) return unchanged("has no role that idrecon or eksctl made");
        return removeHeld({ type: "direct", role }, removal, options, { snapshot, planning });
      }
      if (location.type === "contested") return refused("delete", "stack-not-ours", notOurs(location.stack));
      return removeHeld(location, removal, options, { snapshot, planning });
    },
  };
}

function removeHeld(
  holder: RoleHolder | Share,
  removal: RoleRemoval,
  options: ReconcileOptions,
  context: DecideContext,
): Decision {
  const { snapshot } = context;
  const self = sharerOn(snapshot.get(clusterFact), removal.identity);
  const { reason } = removal;
  if (holder.type === "shared") {
    const leaving = leaveRole({ role: holder.role, self, reason, options, ...context });
    return unlessStillUsed(leaving, holder.role, removal, context);
  }
  const role = roleOf(holder, snapshot);
  if (!role) return deleteHeld(holder, role, removal, options, context);

  const unshared = { ...role, trust: without(role.trust, othersTrust(role, self)) };
  const sharers = otherUsers(role, self, snapshot);
  if (sharers.length === 0) return deleteHeld(holder, unshared, removal, options, context);
  const release = releaseRole(holder, sharers, { role, self, reason, options, ...context });
  const decision = unlessStillUsed(release, role, removal, context);
  const { sharing } = decision;
  if (!context.planning || sharing?.move !== "releases") return decision;
  const deletion = deleteHeld(holder, unshared, removal, options, context);
  return hasWork(deletion)
    ? { ...decision, sharing: { ...sharing, alone: { ...deletion, sharing } } }
    : decision;
}

/**
 * A cluster leaves a shared role only once its own objects no longer use it. Those of its other entries do not
 * count.
 */
function unlessStillUsed(
  decision: Decision,
  role: LiveRole,
  removal: RoleRemoval,
  { snapshot, planning }: DecideContext,
): Decision {
  const address = roleAddress(removal.identity);
  const cluster = snapshot.get(clusterFact);
  const entries = [
    identityOfDirectRole(role.tags, cluster),
    ...usersOn(cluster, role.tags).map(({ identity }) => identity),
  ];
  const ofOthers = entries.flatMap((entry) =>
    entry && roleAddress(entry) !== address ? bindingAddress(entry) : [],
  );
  const users = without(roleUsers(role, liveWorld(snapshot)), ofOthers);
  const lasting = planning
    ? without(roleUsers(role, worldAfter(users, removal.run, snapshot)), ofOthers)
    : users;
  const isNamed = ofOthers.length === 0 && removal.file && namesRole(removal.file, role.arn);
  const staying = [...lasting, ...(isNamed ? [NAMED_BY_FILE] : [])];
  if (staying.length === 0) return { ...decision, ...afterUsers(users, removal) };
  return planning ? roleStays(address, role.name, staying) : block(decision, roleInUse(role.name, staying));
}

function deleteHeld(
  holder: RoleHolder,
  role: LiveRole | undefined,
  removal: RoleRemoval,
  options: ReconcileOptions,
  { snapshot, planning }: DecideContext,
): Decision {
  const [users, unread] = withFailures(snapshot, (watched) =>
    role ? roleUsers(role, liveWorld(watched)) : [],
  );
  // By the time of the write, the users' own changes have been made, so the live world decides.
  const lasting = role && planning ? roleUsers(role, worldAfter(users, removal.run, snapshot)) : users;
  const staying = [...lasting, ...(role ? otherUses(role, holder, removal, snapshot) : [])];
  if (role && staying.length > 0 && planning)
    return roleStays(roleAddress(removal.identity), role.name, staying);
  if (role && !planning) {
    // At plan time other clusters are judged with the fleet, as the run may end their uses.
    const all =
      staying.length > 0 ? staying : neighbourUses(role.arn, false, snapshot).uses.map(neighbourUseText);
    if (all.length > 0) return decided("delete", removal.reason, { blocked: roleInUse(role.name, all) });
  }

  const live = role && liveContent(role, snapshot);
  const stack = holder.type === "stack" ? holder.stack : undefined;
  const decision = decided("delete", removal.reason, {
    fields: [
      ...scalarField("stack", stack?.name, undefined),
      ...scalarField("roleName", role?.name, undefined),
      ...contentFields(live, undefined, stack?.name ?? policyPrefix(role?.tags ?? {})),
    ],
    writes:
      holder.type === "stack"
        ? stackDeletion(holder.stack, role, snapshot)
        : deletionWrites(holder.role, snapshot),
    manager: otherManager(holder.type === "stack" ? holder.stack.tags : holder.role.tags, options),
    ...afterUsers(users, removal),
    findings: unread.filter(({ fact }) => fact === awsAuthFact).map(({ error }) => rowsNotChecked(error)),
    effects: role && [{ type: "role", name: role.name, before: live }],
    recheck: options.prune ? [stackFact, roleFact] : undefined,
  });
  return block(decision, stack && stuckStack(stack, snapshot));
}

function afterUsers(
  users: Address[],
  { identity, run }: RoleRemoval,
): Pick<Decision, "needs" | "successors"> {
  const releases = users.map((user) => run(user)?.address ?? user);
  const isOwn = (user: Address): boolean => isOwnUser(roleAddress(identity), user);
  // Selecting a role must not take away the access of others that share it.
  return { needs: releases.filter(isOwn), successors: releases.filter((user) => !isOwn(user)) };
}

function isOwnUser(role: Address, user: Address): boolean {
  if (kindOf(user) === "addon") return `${role}/`.startsWith(`role/${user}/`);
  const workload = workloadInAddress(role);
  return workload !== undefined && workload === workloadInAddress(user);
}

const NAMED_BY_FILE = "the file, which names it";
const IN_USE_FIX = "Remove that use, then run again.";

function stillUsed(name: string, users: string[]): string {
  return `The role ${name} stays, as it is still used by ${someOf(users, 10)}.`;
}

export function roleStays(address: Address, name: string, users: string[]): Decision {
  return unchanged("is still in use", [
    { code: "role-in-use", severity: "warning", address, message: stillUsed(name, users), fix: IN_USE_FIX },
  ]);
}

export function roleInUse(name: string, users: string[]): Blocked {
  return { code: "role-in-use", message: `${stillUsed(name, users)} ${IN_USE_FIX}` };
}

function rowsNotChecked({ message }: Error): Finding {
  return {
    code: "not-checked",
    severity: "info",
    message: `Whether aws-auth maps the roles that go was not checked. ${message}`,
    fix: "Let the caller get the ConfigMap kube-system/aws-auth.",
  };
}

function roleOf(holder: RoleHolder, snapshot: Snapshot): LiveRole | undefined {
  if (holder.type === "direct") return holder.role;
  return nextStep(holder.stack.status) === "clear" ? undefined : rolesLeftBy(holder.stack, snapshot)[0];
}

/** The live world plus what the run does to these objects. */
export function worldAfter(addresses: Address[], run: RunGoals, snapshot: Snapshot): World {
  const effects = addresses.flatMap((address) => run(address)?.decide(snapshot, true).effects ?? []);
  return withEffects(liveWorld(snapshot), indexEffects(effects));
}

/** Uses that no change in this cluster can end, in words. */
function otherUses(role: LiveRole, holder: RoleHolder, removal: RoleRemoval, snapshot: Snapshot): string[] {
  const declared = holder.type === "stack" ? (templateRoleOf(holder.stack, snapshot)?.trust ?? []) : [];
  // A migration may have removed the entry's own statement, leaving another's first.
  const first = declared.some(trustsPods) ? [] : declared.slice(0, 1);
  const own = holder.type === "stack" ? first : holdersTrust(role, snapshot.get(clusterFact));
  return [
    ...(removal.file && namesRole(removal.file, role.arn) ? [NAMED_BY_FILE] : []),
    ...outsideUses(role, own, snapshot),
  ];
}

/** Policies from outside the stack can make its deletion fail, so they come off first. */
function stackDeletion(stack: LiveStack, role: LiveRole | undefined, snapshot: Snapshot): Write[] {
  const deletion = deletingWrite(stack);
  const template = role && deletion.op === "DeleteStack" ? templateRoleOf(stack, snapshot) : undefined;
  if (!role || !template || !(holdsRole(stack.status) || stack.status === "DELETE_FAILED")) return [deletion];
  // The stack was told to keep the role for users that have left since.
  if (role.tags[FORMER_STACK_TAG] === stack.name) return [...deletionWrites(role, snapshot), deletion];
  const live = liveContent(role, snapshot);
  const declared = contentOf(template.grants, [], snapshot.get(clusterFact), stack.name);
  return [...iamWrites(role.name, live, onlyDeclared(live, declared)), deletion];
}
