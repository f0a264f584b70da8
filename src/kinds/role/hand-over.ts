/*
 * A prune in which one entry leaves the file and another states its `roleName`, as when a ServiceAccount is
 * renamed. The role keeps its id. The new entry's goal adds what it needs; once the former user is gone, the role
 * is retagged.
 */
import { roleUsers } from "../../access/role-users.ts";
import { liveWorld, type World } from "../../access/world.ts";
import { missingStatements } from "../../iam/canonical.ts";
import { withoutSubjects } from "../../iam/trust.ts";
import { nameInArn, samePrincipal } from "../../model/arn.ts";
import { mapFields } from "../../model/fields.ts";
import {
  block,
  decided,
  type Decision,
  type Goal,
  type ReconcileOptions,
  unchanged,
  type Write,
} from "../../model/goal.ts";
import { groupBy } from "../../model/group.ts";
import type { JsonObject, StringMap } from "../../model/json.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { type LiveRole, roleFact } from "../iam/live.ts";
import type { IamWrite } from "../iam/ops.ts";
import type { RunGoals } from "../kind.ts";
import { updatingWrite } from "../stack/status.ts";
import { diffTrust } from "../trust/diff.ts";
import { carryTrustIn } from "./carry-trust.ts";
import { declaredUsers, ROLE_FACTS } from "./diff.ts";
import { heldRoleArn, locateRole, type RoleHolder, templateRoleOf } from "./locate.ts";
import {
  directIdentityTags,
  identityOfDirectRole,
  keyTags,
  POD_IDENTITY_TAG,
  PURPOSE_MARK,
  stackIdentityTags,
} from "./names.ts";
import { worldAfter } from "./remove.ts";
import type { SourceContext } from "./sources.ts";
import {
  bindingAddress,
  formerIdentity,
  mayInherit,
  roleAddress,
  type RoleIdentity,
  type RoleSpec,
} from "./spec.ts";
import { identityOfRoleStack } from "./holder.ts";
import { tagWrites } from "./tags.ts";
import { wantedStatement } from "./trust-plan.ts";
import { markedAmong, type MarkedRole, markedStacks, sectionOf } from "./undeclared.ts";

/** Gives each role that the run would prune to the first entry that states its name. */
export function findPredecessors(
  specs: RoleSpec[],
  { config, options }: SourceContext,
  snapshot: Snapshot,
): void {
  const candidates = specs.filter((spec) => options.isEdited?.(roleAddress(spec)) ?? true);
  const named = groupBy(candidates, (spec) => spec.config.roleName?.toLowerCase());
  const names = [...named.keys()].filter((name) => name !== undefined);
  if (names.length === 0) return;
  // What cannot be read here blocks the entry and the prune.
  const roles = mapTogether(names, (name) => attemptOr(() => snapshot.get(roleFact, name), undefined) ?? []);
  const marked = [
    ...attemptOr(() => markedStacks(options, snapshot), []),
    ...markedAmong(roles.flat(), options, snapshot),
  ];
  const declared = new Set(specs.map(roleAddress));
  const inheritors = new Map(
    specs.filter(mayInherit).map((spec) => [roleAddress(formerIdentity(spec)), spec]),
  );
  for (const role of marked) {
    const address = roleAddress(role.identity);
    const [successor] = named.get(nameInArn(role.arn ?? "").toLowerCase()) ?? [];
    const isPruned = config[sectionOf(role, config)] !== undefined && !declared.has(address);
    if (!successor || !isPruned || (inheritors.get(address) ?? successor) !== successor) continue;
    // Two entries that swap named roles would wait for each other.
    const isMoving = specs.some((spec) => spec.users.includes(role.identity.key) && !spec.config.roleName);
    successor.predecessor = {
      ...role,
      leaving: isMoving && !successor.addon ? bindingAddress(role.identity) : undefined,
    };
  }
}

/** An entry that has a role of its own takes over no other. */
export function successorOf(
  { arn }: MarkedRole,
  specs: RoleSpec[],
  snapshot: Snapshot,
): RoleSpec | undefined {
  const successor = specs.find(({ predecessor }) => samePrincipal(predecessor?.arn, arn));
  const location = successor && locateRole(successor, snapshot);
  const isHeld = location?.type === "stack" || location?.type === "direct";
  return isHeld && samePrincipal(heldRoleArn(location), arn) ? successor : undefined;
}

export function handOverGoal(
  former: MarkedRole,
  successor: RoleSpec,
  run: RunGoals,
  options: ReconcileOptions,
): Goal {
  const { identity } = former;
  const address = roleAddress(identity);
  const user = bindingAddress(identity);
  const reason = `is no longer in the file, and its role passes to ${roleAddress(successor)}`;
  return {
    address,
    needs: [],
    removes: true,
    describedBy: ROLE_FACTS,
    decide(snapshot, planning): Decision {
      const holder = former.locate(snapshot);
      const role = snapshot.get(roleFact, nameInArn(former.arn ?? ""));
      if (!holder || !role || !isTaggedFor(identity, holder, snapshot))
        return unchanged("has been passed on");

      const cluster = snapshot.get(clusterFact);
      const world = (): World => (planning ? worldAfter([user], run, snapshot) : liveWorld(snapshot));
      const dropsSubject = identity.purpose === "irsa" && !roleUsers(role, world()).includes(user);
      const edit = (trust: JsonObject[]): JsonObject[] => {
        const kept = dropsSubject ? withoutSubjects(trust, cluster.providerArn ?? "", [identity.key]) : trust;
        return [...missingStatements([wantedStatement(successor, cluster)], kept), ...kept];
      };
      const stackName = holder.type === "stack" ? holder.stack.name : undefined;
      const trust = diffTrust({ address, roleArn: role.arn, stackName, reason, edit }, options, snapshot);
      const retagging = retag(holder, role, identity, successor, snapshot);
      const decision = decided("update", reason, {
        fields: [...trust.fields, ...retagging.fields],
        // The tags go last, as a rerun finds this work by them.
        writes: trust.action === "none" ? retagging.writes : trust.writes,
        needs: [run(user)?.address ?? user],
        successors: [roleAddress(successor), ...declaredUsers(successor)],
        manager: trust.manager,
        recheck: [roleFact],
        effects: [{ type: "trust", name: role.name, before: role.trust, after: edit(role.trust) }],
      });
      return block(decision, trust.blocked);
    },
  };
}

function isTaggedFor(identity: RoleIdentity, holder: RoleHolder, snapshot: Snapshot): boolean {
  const tagged =
    holder.type === "stack"
      ? identityOfRoleStack(holder.stack, snapshot)
      : identityOfDirectRole(holder.role.tags, snapshot.get(clusterFact));
  return tagged !== undefined && roleAddress(tagged) === roleAddress(identity);
}

function retag(
  holder: RoleHolder,
  role: LiveRole,
  former: RoleIdentity,
  successor: RoleIdentity,
  snapshot: Snapshot,
): Pick<Decision, "fields" | "writes"> {
  const cluster = snapshot.get(clusterFact);
  const tagsOf = (identity: RoleIdentity): StringMap =>
    holder.type === "stack"
      ? { ...stackIdentityTags(cluster.name, identity), ...keyTags(identity.key) }
      : directIdentityTags(cluster, identity);
  const [live, wanted] = [holder.type === "stack" ? holder.stack.tags : role.tags, tagsOf(successor)];
  const stale = [...Object.keys(tagsOf(former)), POD_IDENTITY_TAG, PURPOSE_MARK].filter(
    (key) => key in live && !(key in wanted),
  );
  const fields = mapFields("tags", live, wanted);
  if (holder.type === "direct") {
    const untag: IamWrite[] = stale.length > 0 ? [{ op: "UntagRole", role: role.name, keys: stale }] : [];
    return { fields, writes: [...untag, ...tagWrites(role.name, live, wanted)] };
  }
  const { stack } = holder;
  const current = templateRoleOf(stack, snapshot);
  if (!current) return { fields, writes: [] };
  const kept = Object.fromEntries(Object.entries(live).filter(([key]) => !stale.includes(key)));
  const update = updatingWrite(stack, current.template, { ...kept, ...wanted });
  const write: Write = carryTrustIn(stack, current, role.trust, true) ?? update;
  return { fields, writes: [write] };
}
