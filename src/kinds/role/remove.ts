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
import { someOf } from "../../model/words.ts";
import { awsAuthFact } from "../aws-auth/live.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact } from "../iam/live.ts";
import type { RunGoals } from "../kind.ts";
import { type LiveStack, stackFact } from "../stack/live.ts";
import { deletingWrite, holdsRole, nextStep, stuckStack } from "../stack/status.ts";
import { contentFields, contentOf } from "./content.ts";
import { deletionWrites, liveContent } from "./diff-direct.ts";
import { notOurs, ROLE_FACTS } from "./diff.ts";
import { DIRECT_PREFIX, isMarkedStatement } from "./direct-record.ts";
import { directRolesAt, type Holder, type Location, rolesLeftBy, templateRoleOf } from "./locate.ts";
import { iamWrites, onlyDeclared } from "./reconcile-content.ts";

export interface RoleRemoval {
  address: Address;
  reason: string;
  locate(snapshot: Snapshot): Location | undefined;
  run: RunGoals;
  /** The file that no longer declares it. */
  file?: ClusterConfig;
}

export function roleRemovalGoal(removal: RoleRemoval, options: ReconcileOptions): Goal {
  return {
    address: removal.address,
    needs: [],
    removes: true,
    describedBy: ROLE_FACTS,
    decide(snapshot, planning) {
      const location = removal.locate(snapshot);
      if (!location || location.type === "nowhere") {
        // A role whose name the file has dropped is found through its users, and those go first.
        const [role] = location ? directRolesAt(removal.address, snapshot) : [];
        if (!role) return unchanged("no role of ours exists");
        return removeHeld({ type: "direct", role }, removal, options, { snapshot, planning });
      }
      if (location.type === "contested") return refused("delete", "stack-not-ours", notOurs(location.stack));
      return removeHeld(location, removal, options, { snapshot, planning });
    },
  };
}

function removeHeld(
  holder: Holder,
  removal: RoleRemoval,
  options: ReconcileOptions,
  moment: { snapshot: Snapshot; planning: boolean },
): Decision {
  const { snapshot, planning } = moment;
  const role = roleOf(holder, snapshot);
  const [users, unread] = withFailures(snapshot, (watched) =>
    role ? roleUsers(role, liveWorld(watched)) : [],
  );
  // By the time of the write, the users' own changes have been made, so the live world decides.
  const lasting = role && planning ? roleUsers(role, worldAfter(users, removal.run, snapshot)) : users;
  const staying = [...lasting, ...(role ? otherUses(role, holder, removal, snapshot) : [])];
  if (role && staying.length > 0 && planning) return roleStays(removal.address, role.name, staying);
  if (role && !planning) {
    // At plan time other clusters are judged with the fleet, as the run may end their uses.
    const all =
      staying.length > 0 ? staying : neighbourUses(role.arn, false, snapshot).uses.map(neighbourUseText);
    if (all.length > 0) return decided("delete", removal.reason, { blocked: roleInUse(role.name, all) });
  }

  const live = role && liveContent(role, snapshot);
  const stack = holder.type === "stack" ? holder.stack : undefined;
  const releases = users.map((user) => removal.run(user)?.address ?? user);
  const decision = decided("delete", removal.reason, {
    fields: [
      ...scalarField("stack", stack?.name, undefined),
      ...scalarField("roleName", role?.name, undefined),
      ...contentFields(live, undefined, stack?.name ?? DIRECT_PREFIX),
    ],
    writes:
      holder.type === "stack"
        ? stackDeletion(holder.stack, role, snapshot)
        : deletionWrites(holder.role, snapshot),
    manager: otherManager(holder.type === "stack" ? holder.stack.tags : holder.role.tags, options),
    needs: releases.filter((user) => isMadeFor(removal.address, user)),
    // Selecting a role must not take away the access of others that share it.
    successors: releases.filter((user) => !isMadeFor(removal.address, user)),
    findings: unread.filter(({ fact }) => fact === awsAuthFact).map(({ error }) => rowsNotChecked(error)),
    effects: role && [{ type: "role", name: role.name, before: live }],
    recheck: options.prune ? [stackFact, roleFact] : undefined,
  });
  return block(decision, stack && stuckStack(stack, snapshot));
}

function isMadeFor(role: Address, user: Address): boolean {
  if (kindOf(user) === "addon") return `${role}/`.startsWith(`role/${user}/`);
  const workload = workloadInAddress(role);
  return workload !== undefined && workload === workloadInAddress(user);
}

const RELEASE_IT = "Remove that use, then run again.";

function stillUsed(name: string, users: string[]): string {
  return `The role ${name} stays, as it is still used by ${someOf(users, 10)}.`;
}

export function roleStays(address: Address, name: string, users: string[]): Decision {
  return unchanged("is still in use", [
    { code: "role-in-use", severity: "warning", address, message: stillUsed(name, users), fix: RELEASE_IT },
  ]);
}

export function roleInUse(name: string, users: string[]): Blocked {
  return { code: "role-in-use", message: `${stillUsed(name, users)} ${RELEASE_IT}` };
}

function rowsNotChecked({ message }: Error): Finding {
  return {
    code: "not-checked",
    severity: "info",
    message: `Whether aws-auth maps the roles that go was not checked. ${message}`,
    fix: "Let the caller get the ConfigMap kube-system/aws-auth.",
  };
}

function roleOf(holder: Holder, snapshot: Snapshot): LiveRole | undefined {
  if (holder.type === "direct") return holder.role;
  return nextStep(holder.stack.status) === "clear" ? undefined : rolesLeftBy(holder.stack, snapshot)[0];
}

/** The live world plus what the run does to these objects. */
export function worldAfter(addresses: Address[], run: RunGoals, snapshot: Snapshot): World {
  const effects = addresses.flatMap((address) => run(address)?.decide(snapshot, true).effects ?? []);
  return withEffects(liveWorld(snapshot), indexEffects(effects));
}

/** Uses that no change in this cluster can end, in words. */
function otherUses(role: LiveRole, holder: Holder, removal: RoleRemoval, snapshot: Snapshot): string[] {
  const declared = holder.type === "stack" ? (templateRoleOf(holder.stack, snapshot)?.trust ?? []) : [];
  // A migration may have removed the entry's own statement, leaving another's first.
  const first = declared.some(trustsPods) ? [] : declared.slice(0, 1);
  const own = holder.type === "stack" ? first : role.trust.filter(isMarkedStatement);
  return [
    ...(removal.file && namesRole(removal.file, role.arn) ? ["the file, which names it"] : []),
    ...outsideUses(role, own, snapshot),
  ];
}

/** Policies from outside the stack can make its deletion fail, so they come off first. */
function stackDeletion(stack: LiveStack, role: LiveRole | undefined, snapshot: Snapshot): Write[] {
  const deletion = deletingWrite(stack);
  const template = role && deletion.op === "DeleteStack" ? templateRoleOf(stack, snapshot) : undefined;
  if (!role || !template || !(holdsRole(stack.status) || stack.status === "DELETE_FAILED")) return [deletion];
  const live = liveContent(role, snapshot);
  const declared = contentOf(template.grants, [], snapshot.get(clusterFact), stack.name);
  return [...iamWrites(role.name, live, onlyDeclared(live, declared)), deletion];
}
