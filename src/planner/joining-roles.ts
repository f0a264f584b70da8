/* The rules over the fleet for entries that join a shared role in this run. Each was planned as if it were alone. */
import { missingStatements } from "../iam/canonical.ts";
import { type LiveRole, roleFact } from "../kinds/iam/live.ts";
import { trustTooLarge } from "../kinds/role/checks.ts";
import { roleInUse } from "../kinds/role/remove.ts";
import type { RoleSharing } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import type { Fact, Snapshot } from "../model/snapshot.ts";
import { hasWork, type Step, type StepId, stepId } from "../model/step.ts";
import type { ClusterSteps, FleetRuling, FleetView } from "./fleet.ts";

interface Join {
  plan: ClusterSteps;
  step: Step;
  adds: Extract<RoleSharing, { move: "joins" }>;
}

/**
 * Blocks joins that together overflow the role's trust policy. A holder that goes in the same run passes the role
 * on.
 */
export function judgeRoleJoins({ clusters }: FleetView): FleetRuling[] {
  const joins = clusters.flatMap((plan) =>
    plan.steps.flatMap((step): Join[] => {
      const { sharing } = step.decision;
      return sharing?.move === "joins" && hasWork(step.decision) ? [{ plan, step, adds: sharing }] : [];
    }),
  );
  const byRole = groupBy(joins, ({ plan, adds }) => sharedRoleKey(plan, adds.role));
  const joining = (plan: ClusterSteps, role: string): Join[] => byRole.get(sharedRoleKey(plan, role)) ?? [];
  return [
    ...[...byRole.values()].flatMap(blockOversizedTrust),
    ...clusters.flatMap((plan) =>
      plan.steps
        .filter(({ goal, decision }) => goal.removes && hasWork(decision))
        .flatMap((step) => judgeHolder(plan, step, (role) => joining(plan, role))),
    ),
  ];
}

export function sharedRoleKey({ account, config }: ClusterSteps, role: string): string {
  return [account, config.region, role.toLowerCase()].join(" ");
}

function blockOversizedTrust(joins: Join[]): FleetRuling[] {
  const fitting: Join[] = [];
  return joins.flatMap((join): FleetRuling[] => {
    const { plan, step, adds } = join;
    const role = plan.snapshot.get(roleFact, adds.role);
    const blocked = role && trustTooLarge(role, joinedBy([...fitting, join], role).trust, plan.snapshot);
    if (blocked) return [{ cluster: plan.cluster, goal: step.id, blocked }];
    fitting.push(join);
    return [];
  });
}

function judgeHolder(plan: ClusterSteps, step: Step, joining: (role: string) => Join[]): FleetRuling[] {
  const ruled = { cluster: plan.cluster, goal: step.id };
  const { sharing, effects = [] } = step.decision;
  const [ended] = effects.flatMap((effect) => (effect.type === "role" && !effect.after && effect.name) || []);
  if (ended) {
    const joins = joining(ended);
    if (joins.length === 0) return [];
    const release = step.goal.decide(afterJoining(joins, ended, plan.snapshot), true);
    if (release.sharing?.move !== "releases") return [];
    return [{ ...ruled, instead: { ...release, sharing: { ...release.sharing, awaitsJoin: true } } }];
  }
  if (sharing?.move !== "releases") return [];
  const needs = joining(sharing.role).map(idOf);
  // With nobody to pass the role to, the step would delete it.
  const hasNoSuccessor = sharing.awaitsJoin && needs.length === 0;
  const users = sharing.others.map(({ cluster }) => `the file of the cluster ${cluster}`);
  return [{ ...ruled, needs, blocked: hasNoSuccessor ? roleInUse(sharing.role, users) : undefined }];
}

function joinedBy(joins: Join[], role: LiveRole): LiveRole {
  return joins.reduce(
    (joined, { adds }) => ({
      ...joined,
      tags: { ...joined.tags, ...adds.tags },
      trust: [...joined.trust, ...missingStatements(adds.trust, joined.trust)],
    }),
    role,
  );
}

function afterJoining(joins: Join[], name: string, snapshot: Snapshot): Snapshot {
  return {
    get<T>(fact: Fact<T>, key?: string): T {
      const role = (fact as Fact) === roleFact ? snapshot.get(roleFact, key) : undefined;
      return role?.name === name ? (joinedBy(joins, role) as T) : snapshot.get(fact, key);
    },
    expect: (fact, key) => snapshot.expect(fact, key),
  };
}

function idOf({ plan, step }: Join): StepId {
  return stepId(plan.cluster, step.id);
}
