import { accessDiff, type Unjudged } from "../access/diff/access-diff.ts";
import { ALLOW_RBAC_READS, RBAC_FACTS } from "../kinds/authorization/live.ts";
import type { Address } from "../model/address.ts";
import { UNREADABLE } from "../model/goal.ts";
import type { AccessDiff } from "../model/grant.ts";
import { groupBy } from "../model/group.ts";
import type { Blocked, Finding } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Decided } from "./order.ts";
import { impactOnPods } from "./running-pods.ts";

export interface ProposedAccess {
  diff: AccessDiff;
  findings: Finding[];
  /** The changes whose gains or losses rest on a read that failed. */
  unreadable: Map<Address, Blocked>;
  /** Those reads, and the ones that were out of reach. */
  unjudged: Unjudged[];
}

/** Who gains and who loses by these decisions. A blocked one counts, as a flag may pass it. */
export function proposedAccess(decided: Decided[], snapshot: Snapshot): ProposedAccess {
  // Of two effects on one object the later counts, and an address's last stage has no name.
  const inOrder = decided.toSorted((left, right) => Number(!left.goal.stage) - Number(!right.goal.stage));
  const steps = inOrder
    .filter(({ decision }) => decision.action !== "none")
    .map(({ goal, decision }) => ({ address: goal.address, effects: decision.effects ?? [] }));
  const { unjudged, ...diff } = accessDiff(steps, snapshot);

  const failed = unjudged.filter(({ error }) => !error.outOfReach);
  const blocks = failed.flatMap(({ error, causes }) => {
    const message = `Who gains or loses by this could not be worked out. ${error.message}`;
    return causes.map((address): [Address, Blocked] => [address, { code: UNREADABLE, message }]);
  });
  const podImpact = impactOnPods(diff.changes, steps, snapshot);
  return {
    diff,
    findings: [...notChecked(unjudged.filter(({ error }) => error.outOfReach)), ...podImpact.findings],
    unreadable: new Map([...podImpact.blocks, ...blocks]),
    unjudged,
  };
}

const GAPS = {
  rbac: {
    message:
      "What RBAC gives groups and usernames was not checked, so the Access section may show too little.",
    fix: ALLOW_RBAC_READS,
  },
  other: {
    message:
      "What some roles allow, or who uses them, was not checked, so the Access section may show too little.",
    fix: "Give the caller the rights that `idrecon permissions -f FILE --for COMMAND` prints.",
  },
};

function notChecked(refused: Unjudged[]): Finding[] {
  const gaps = groupBy(refused, ({ fact }) => (RBAC_FACTS.includes(fact) ? GAPS.rbac : GAPS.other));
  return [...gaps].map(([{ message, fix }, [{ error }]]) => ({
    code: "not-checked",
    severity: "info",
    message: `${message} ${error.message}`,
    fix,
  }));
}
