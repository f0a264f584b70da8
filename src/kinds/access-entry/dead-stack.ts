import type { Address } from "../../model/address.ts";
import type { Goal } from "../../model/goal.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { isRolledBack, withStackDeletion } from "../stack/clear.ts";
import { type LiveStack, stackFact } from "../stack/live.ts";
import { isDead } from "../stack/status.ts";
import { resolvePrincipal } from "./live.ts";
import { entryStackName } from "./remove.ts";

/** `eksctl create accessentry` leaves a dead stack where the entry exists, and its delete then removes only that. */
export function withDeadStackCleanup(goal: Goal, principalArn: string): Goal {
  return {
    ...goal,
    decide(snapshot, planning) {
      const decision = goal.decide(snapshot, planning);
      // The entry comes first, and reading it back does not read the stack again.
      if (decision.blocked || (!planning && decision.action !== "none")) return decision;
      const stack = attemptOr(() => deadStackOf(principalArn, snapshot), undefined);
      if (!stack || decision.fields.some(({ from }) => from === stack.name)) return decision;
      if (isRolledBack(stack)) return withStackDeletion(decision, stack);
      return { ...decision, findings: [...decision.findings, mayHoldEntry(goal.address, stack)] };
    },
  };
}

/** eksctl hashes the ARN as it was typed, which may be without the role's path. */
function deadStackOf(principalArn: string, snapshot: Snapshot): LiveStack | undefined {
  const spellings = new Set([principalArn, resolvePrincipal(principalArn, snapshot).arn]);
  return [...spellings]
    .map((arn) => snapshot.get(stackFact, entryStackName(arn, snapshot)))
    .find((stack) => stack && isDead(stack.status));
}

function mayHoldEntry(address: Address, { name, status }: LiveStack): Finding {
  return {
    code: "dead-stack",
    severity: "warning",
    address,
    message: `Its stack ${name} is in ${status}. It stays, as deleting it could delete the entry.`,
    fix: "Delete the stack, and apply again at once in case the entry went with it.",
  };
}
