import { missingStatements } from "../../iam/canonical.ts";
import { trustsPods, trustsProvider } from "../../iam/trust.ts";
import type { Address } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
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
import type { JsonObject } from "../../model/json.ts";
import { otherManager } from "../../model/ownership.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact } from "../cluster/live.ts";
import { instanceProfilesFact, type LiveRole, roleFact } from "../iam/live.ts";
import { type LiveStack, stackFact } from "../stack/live.ts";
import { deletingWrite, holdsRole, nextStep, stuckStack } from "../stack/status.ts";
import { contentFields, contentOf } from "./content.ts";
import { deletionWrites, liveContent } from "./diff-direct.ts";
import { notOurs, ROLE_FACTS } from "./diff.ts";
import { DIRECT_PREFIX, isMarkedStatement } from "./direct-record.ts";
import { directRolesAt, type Holder, type Location, templateRoleOf } from "./locate.ts";
import { iamWrites, onlyDeclared } from "./reconcile-content.ts";
import { rolesLeftBy, usersOfRole } from "./usage.ts";

export interface RoleRemoval {
  address: Address;
  reason: string;
  locate(snapshot: Snapshot): Location | undefined;
  /** Whether this run takes the role away from the object at an address. */
  releasedBy(user: Address, role: LiveRole, snapshot: Snapshot): boolean;
  /** The `principalKey`s of the roles that the file names by ARN. */
  namedInFile: Set<string>;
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
  const users = role ? usersOfRole(role, snapshot) : [];
  const released = role ? users.filter((user) => removal.releasedBy(user, role, snapshot)) : [];
  const staying = [
    ...users.filter((user) => !planning || !released.includes(user)),
    ...(role ? otherUses(role, holder, removal, snapshot) : []),
  ];
  if (role && staying.length > 0) {
    const message = `The role ${role.name} stays, as it is still used by ${staying.join(", ")}.`;
    const fix = "Remove that use, then run again.";
    if (!planning) return refused("delete", "role-in-use", `${message} ${fix}`);
    return unchanged("is still in use", [
      { code: "role-in-use", severity: "warning", address: removal.address, message, fix },
    ]);
  }

  const live = role && liveContent(role, snapshot);
  const stack = holder.type === "stack" ? holder.stack : undefined;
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
    needs: released,
    effects: role && [{ type: "role", name: role.name, before: live }],
    recheck: options.prune ? [stackFact, roleFact] : undefined,
  });
  return block(decision, stack && stuckStack(stack, snapshot));
}

function roleOf(holder: Holder, snapshot: Snapshot): LiveRole | undefined {
  if (holder.type === "direct") return holder.role;
  return nextStep(holder.stack.status) === "clear" ? undefined : rolesLeftBy(holder.stack, snapshot)[0];
}

/** Uses that no change in this cluster can end. */
function otherUses(role: LiveRole, holder: Holder, removal: RoleRemoval, snapshot: Snapshot): string[] {
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  const own: JsonObject[] =
    holder.type === "stack"
      ? (templateRoleOf(holder.stack, snapshot)?.trust ?? []).slice(0, 1)
      : role.trust.filter(isMarkedStatement);
  const strangers = missingStatements(role.trust, own).filter(
    (statement) =>
      statement.Effect === "Allow" && !trustsPods(statement) && !trustsProvider(statement, provider),
  );
  return [
    ...(removal.namedInFile.has(principalKey(role.arn)) ? ["the file, which names its ARN"] : []),
    ...strangers.map((statement) => `${JSON.stringify(statement.Principal)}, which its trust admits`),
    ...snapshot.get(instanceProfilesFact, role.name).map((name) => `the instance profile ${name}`),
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
