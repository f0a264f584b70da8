/* What a permission set needs beside its role's own goal: a block, or the removal of what its earlier roles left. */
import { entryFact, entryPrincipals } from "../../kinds/access-entry/live.ts";
import { entryRemovalGoal } from "../../kinds/access-entry/remove.ts";
import { mappingRemovalGoal } from "../../kinds/aws-auth/diff.ts";
import { awsAuthFact, effectiveRows } from "../../kinds/aws-auth/live.ts";
import { localPrincipal } from "../../kinds/iam/live.ts";
import type { ClusterDeclaration } from "../../kinds/kind.ts";
import type { NamedSet } from "../../kinds/common/permission-sets.ts";
import { type Address, addressOf, keyOf, kindOf } from "../../model/address.ts";
import { rowKey } from "../../model/arn.ts";
import { fixedGoal, type Goal, refused, unchanged, unreadable } from "../../model/goal.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { namesPrincipal } from "../../model/permission-set.ts";
import type { Action, Blocked } from "../../model/plan.ts";
import { attempt, mapTogether, type Snapshot, Unreadable } from "../../model/snapshot.ts";
import { subjectKey } from "./repairs.ts";

const ROLE_IS_GONE = "its permission set's role is gone";

/** For `plan` and `apply`. What an earlier role left goes once the present role has its access. */
export function permissionSetGoals(file: ClusterDeclaration, declared: Goal[], snapshot: Snapshot): Goal[] {
  return mapTogether(file.sets, (set) => {
    if (set.blocked) return [blockedGoal(set.address, "create", set.blocked)];
    if (file.options.isEdited?.(set.address) === false) return [];
    return earlierRoleGoals(set, file, declared, snapshot).map(
      (goal): Goal => ({
        ...goal,
        decide: (now, planning) => ({ ...goal.decide(now, planning), successors: [set.address] }),
      }),
    );
  }).flat();
}

/** For `delete`, where a permission set that has no role is not an error. */
export function permissionSetRemovals(
  file: ClusterDeclaration,
  declared: Goal[],
  snapshot: Snapshot,
): Goal[] {
  return mapTogether(file.sets, (set) => {
    if (set.blocked && !set.hasNoRole) return [blockedGoal(set.address, "delete", set.blocked)];
    const earlier = earlierRoleGoals(set, file, declared, snapshot);
    return set.hasNoRole && earlier.length === 0
      ? [fixedGoal(set.address, unchanged("does not exist"))]
      : earlier;
  }).flat();
}

/** Whether a prune must leave an object to these goals: one of them removes it, or a blocked set may mean it. */
export function isLeftToSets(address: Address, { sets }: ClusterDeclaration, goals: Goal[]): boolean {
  const matching = sets.filter(({ pattern }) => namesPrincipal(pattern, keyOf(address)));
  if (matching.length === 0) return false;
  return (
    matching.some(({ blocked }) => blocked) || goals.some((goal) => goal.removes && goal.address === address)
  );
}

function blockedGoal(address: Address, action: Action, { code, message }: Blocked): Goal {
  return fixedGoal(address, refused(action, code, message));
}

function earlierRoleGoals(
  set: NamedSet,
  file: ClusterDeclaration,
  declared: Goal[],
  snapshot: Snapshot,
): Goal[] {
  const { kind, pattern } = set;
  const isDeclared = (arn: string): boolean => {
    const subject = subjectKey({ address: addressOf(kind, arn) });
    return declared.some((goal) => kindOf(goal.address) === kind && subjectKey(goal) === subject);
  };
  const isLeft = (arn: string): boolean =>
    namesPrincipal(pattern, arn) &&
    !isDeclared(arn) &&
    ownerOf(kind, arn, snapshot) === file.options.owner &&
    !localPrincipal(arn, snapshot);
  const left = attempt(() => principalsOf(kind, snapshot).filter(isLeft));
  if (left instanceof Unreadable) {
    const message = `What earlier roles of the permission set have left could not be looked for. ${left.message}`;
    return [{ ...fixedGoal(addressOf(kind, pattern), unreadable(message)), incidental: true }];
  }
  // As in a prune, the mark is checked again before the write.
  const options = { ...file.options, prune: true, takesUnmarked: undefined };
  const removalGoal = kind === "aws-auth" ? mappingRemovalGoal : entryRemovalGoal;
  return left.map((arn) => ({ ...removalGoal(arn, ROLE_IS_GONE, options), incidental: true }));
}

function principalsOf(kind: NamedSet["kind"], snapshot: Snapshot): string[] {
  if (kind === "access-entry") return entryPrincipals(snapshot);
  return effectiveRows(snapshot.get(awsAuthFact)).map(({ arn }) => arn);
}

function ownerOf(kind: NamedSet["kind"], arn: string, snapshot: Snapshot): string | undefined {
  if (kind === "access-entry") return snapshot.get(entryFact, arn)?.tags[OWNER_MARK];
  return snapshot.get(awsAuthFact).owners.get(rowKey(arn));
}
