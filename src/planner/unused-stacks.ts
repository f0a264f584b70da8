import { roleUsers } from "../access/role-users.ts";
import { liveWorld, withEffects } from "../access/world.ts";
import { roleFact } from "../kinds/iam/live.ts";
import { identityOfRoleStack, stackHolding } from "../kinds/role/holder.ts";
import { recordedUsers } from "../kinds/role/share-record.ts";
import { roleAddress } from "../kinds/role/spec.ts";
import { deleteStackAdvice } from "../kinds/stack/clear.ts";
import type { Address } from "../model/address.ts";
import { nameInArn } from "../model/arn.ts";
import { sortedSet } from "../model/json.ts";
import type { Finding } from "../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../model/snapshot.ts";
import type { Step } from "../model/step.ts";
import { plannedEffects } from "./plan-steps.ts";
import { releasedRoles } from "./shared-roles.ts";

/** The role stacks that lose their last user by these steps, and that the run neither declares nor removes. */
export function unusedStacks(
  steps: Step[],
  isDeclared: (address: Address) => boolean,
  snapshot: Snapshot,
): Finding[] {
  const effects = plannedEffects(steps);
  const bindings = [...effects.values()].filter(({ type }) => type !== "entry" && type !== "row");
  const released = sortedSet(bindings.flatMap(releasedRoles));
  if (released.length === 0) return [];
  const after = withEffects(liveWorld(snapshot), effects);

  function unused(arn: string): Finding[] {
    const stack = after.effectOn("role", nameInArn(arn)) ? undefined : stackHolding(arn, snapshot);
    const identity = stack && identityOfRoleStack(stack, snapshot);
    if (!stack || !identity || isDeclared(roleAddress(identity))) return [];
    const role = snapshot.get(roleFact, nameInArn(arn));
    if (!role || roleUsers(role, after).length > 0) return [];
    // Deleting the stack would take the role from the clusters that share it.
    const isPassedOn = steps.some(({ decision }) => decision.sharing?.role === role.name);
    if (isPassedOn || recordedUsers(role.tags).length > 0) return [];
    return [
      {
        code: "orphaned-stack",
        severity: "warning",
        address: roleAddress(identity),
        message: `The role ${role.name} of the stack ${stack.name} loses its last user on this cluster, and stays with its permissions.`,
        fix: `If nothing else needs it, ${deleteStackAdvice(stack)}.`,
      },
    ];
  }
  // A role that cannot be shown to be unused is not called so.
  return mapTogether(released, (arn) => attemptOr(() => unused(arn), [])).flat();
}
