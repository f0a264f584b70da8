/* The rules over the fleet for entries that join a shared role in this run. Each was planned as if it were alone. */
import { missingStatements } from "../iam/canonical.ts";
import { type LiveRole, roleFact } from "../kinds/iam/live.ts";
import { trustTooLarge } from "../kinds/role/checks.ts";
import { roleInUse } from "../kinds/role/remove.ts";
import type { Sharing } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import type { Fact, Snapshot } from "../model/snapshot.ts";
import { hasWork, type Step, type StepId, stepId } from "../model/step.ts";
import type { ClusterSteps, FleetView, Ruling } from "./fleet.ts";

interface Join {
  home: ClusterSteps;
  step: Step;
  adds: Extract<Sharing, { move: "joins" }>;
}

/** Joining entries fit in the role's trust together, and a holder that goes in the same run passes the role to them. */
export function joinersCount({ clusters }: FleetView): Ruling[] {
  const joins = clusters.flatMap((home) =>
    home.steps.flatMap((step): Join[] => {
      const { sharing } = step.decision;
      return sharing?.move === "joins" && hasWork(step.decision) ? [{ home, step, adds: sharing }] : [];
    }),
  );
  const byRole = groupBy(joins, ({ home, adds }) => sharedRoleKey(home, adds.role));
  const joining = (home: ClusterSteps, role: string): Join[] => byRole.get(sharedRoleKey(home, role)) ?? [];
  return [
    ...[...byRole.values()].flatMap(overflowing),
    ...clusters.flatMap((home) =>
      home.steps
        .filter(({ goal, decision }) => goal.removes && hasWork(decision))
        .flatMap((step) => judgeHolder(home, step, (role) => joining(home, role))),
    ),
  ];
}

export function sharedRoleKey({ account, config }: ClusterSteps, role: string): string {
  return [account, config.region, role.toLowerCase()].join(" ");
}

function overflowing(joins: Join[]): Ruling[] {
  const fitting: Join[] = [];
  return joins.flatMap((join): Ruling[] => {
    const { home, step, adds } = join;
    const role = home.snapshot.get(roleFact, adds.role);
    const blocked = role && trustTooLarge(role, joinedBy([...fitting, join], role).trust, home.snapshot);
    if (blocked) return [{ cluster: home.cluster, goal: step.id, blocked }];
    fitting.push(join);
    return [];
  });
}

function judgeHolder(home: ClusterSteps, step: Step, joining: (role: string) => Join[]): Ruling[] {
  const ruled = { cluster: home.cluster, goal: step.id };
  const { sharing, effects = [] } = step.decision;
  const [ended] = effects.flatMap((effect) => (effect.type === "role" && !effect.after && effect.name) || []);
  if (ended) {
    const joins = joining(ended);
    if (joins.length === 0) return [];
    const release = step.goal.decide(afterJoining(joins, ended, home.snapshot), true);
    if (release.sharing?.move !== "releases") return [];
    return [{ ...ruled, instead: { ...release, sharing: { ...release.sharing, awaitsJoin: true } } }];
  }
  if (sharing?.move !== "releases") return [];
  const needs = joining(sharing.role).map(idOf);
  // With nobody to pass the role to, the step would delete it.
  const isStranded = sharing.awaitsJoin && needs.length === 0;
  const users = sharing.others.map(({ cluster }) => `the file of the cluster ${cluster}`);
  return [{ ...ruled, needs, blocked: isStranded ? roleInUse(sharing.role, users) : undefined }];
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

function idOf({ home, step }: Join): StepId {
  return stepId(home.cluster, step.id);
}
