/* The user's rules, over a plan and over each step of it. */
import { grantsBeyond } from "../access/diff/access-diff.ts";
import { finishesEntry } from "../access/diff/unfinished-entry.ts";
import { makesAdmin } from "../access/kubernetes/grants.ts";
import { ROLE_PREFIX } from "../access/workload/subjects.ts";
import { RBAC_FACTS } from "../kinds/authorization/live.ts";
import { roleFact, rolePoliciesFact } from "../kinds/iam/live.ts";
import type { Address } from "../model/address.ts";
import { block, type Decision } from "../model/goal.ts";
import type { AccessDiff, GrantChange } from "../model/grant.ts";
import { groupBy } from "../model/group.ts";
import type { Blocked, Finding } from "../model/plan.ts";
import type { Fact, Snapshot } from "../model/snapshot.ts";
import { hasWork } from "../model/step.ts";
import { boundaryChanges } from "../rules/boundary-changes.ts";
import {
  breachFinding,
  type Guardrails,
  judgeGains,
  placesOfChange,
  refusalOf,
  unjudgedBlock,
} from "../rules/judge.ts";
import type { Decided } from "./order.ts";
import { type ProposedAccess, proposedAccess } from "./proposed-access.ts";
import { reviewedGrants } from "./reviewed-access.ts";

export interface RuleResult {
  blocks: Map<Address, Blocked>;
  findings: Finding[];
}

export function applyRules(
  decided: Decided[],
  { diff, unjudged }: Pick<ProposedAccess, "diff" | "unjudged">,
  guardrails: Guardrails,
  snapshot: Snapshot,
): RuleResult {
  const changes = diff.changes.filter((change) => !finishesEntry(change, snapshot));
  const removals = new Set(decided.flatMap(({ goal }) => (goal.removes ? [goal.address] : [])));
  const placesFor = (cause: Address) => placesOfChange(guardrails.config, cause, removals.has(cause));
  const changed = new Set(
    decided.flatMap(({ goal, decision }) => (decision.action === "none" ? [] : [goal.address])),
  );
  const judged = [...changes, ...boundaryChanges(diff.subjects, changed, snapshot)];
  const { breaches, waived } = judgeGains(judged, guardrails, placesFor, snapshot);
  const warnings = breaches.filter(({ rule }) => rule.effect === "warn");
  const findings = [...waived, ...warnings.map((breach) => breachFinding(breach, "gains"))];

  const blocks = new Map<Address, Blocked>();
  const causesOfFailure = new Map(
    unjudged.flatMap(({ causes, error }) => causes.map((cause) => [cause, error.message] as const)),
  );
  // A subject that ends as an admin has been judged as one, so its unread grants cannot matter.
  const admins = new Set(
    diff.subjects.flatMap(({ subject, after }) =>
      makesAdmin(after.filter((grant) => grant.kind === "kubernetes")) ? [subject] : [],
    ),
  );
  for (const { subject, direction, grant, causes } of changes) {
    if (admins.has(subject)) continue;
    const isUnreadRow = grant.kind === "kubernetes" && grant.source.type === "unread-row";
    for (const address of direction === "gains" ? causes : []) {
      const failure = isUnreadRow ? grant.unknown : causesOfFailure.get(address);
      const outcome = failure === undefined ? [] : unjudgedBlock(guardrails, address, failure);
      if (Array.isArray(outcome)) findings.push(...outcome);
      else blocks.set(address, outcome);
    }
  }
  const denials = breaches.filter(({ rule }) => rule.effect === "deny");
  for (const [address, own] of groupBy(denials, (breach) => breach.address))
    blocks.set(address, refusalOf(own));
  return { blocks, findings };
}

/**
 * The facts to read again before these gains are written. The step does not write them, so a change to them causes
 * no 409.
 */
export function factsBehindGains(gains: GrantChange[]): Fact[] {
  const byName = ({ grant }: GrantChange): boolean =>
    grant.kind === "kubernetes" && grant.source.type === "identity";
  return [
    ...(gains.some(({ grant }) => grant.kind === "aws") ? [roleFact, rolePoliciesFact] : []),
    ...(gains.some(byName) ? RBAC_FACTS : []),
  ];
}

/** The check before each write, on the live world plus that step. */
export function stepRuleChecker(
  planned: AccessDiff,
  guardrails: Guardrails,
): (step: Decided, snapshot: Snapshot) => Decision {
  const atPlanTime = reviewedGrants(planned.subjects);
  const isGain = (change: GrantChange): boolean => {
    const held = atPlanTime(change);
    // A role is a subject of its own only until a later step binds it, so the plan does not list it.
    if (!held) return !change.subject.startsWith(ROLE_PREFIX);
    // A step may give back what the one before it took for a moment, as a new entry's policies do.
    return grantsBeyond([change.grant], held.before).length > 0;
  };
  return (step, snapshot) => {
    const { goal, decision } = step;
    if (!hasWork(decision) || !guardrails.rules.rules.some(({ effect }) => effect === "deny"))
      return decision;
    const { diff, unjudged } = proposedAccess([step], snapshot);
    const changes = diff.changes
      .filter((change) => change.direction === "gains" && isGain(change))
      .map((change) => ({ ...change, causes: [goal.address] }));
    const { blocks } = applyRules([step], { diff: { ...diff, changes }, unjudged }, guardrails, snapshot);
    const recheck = [...(decision.recheck ?? []), ...factsBehindGains(changes)];
    return block({ ...decision, recheck }, blocks.get(goal.address));
  };
}
