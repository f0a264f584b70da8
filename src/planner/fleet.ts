import type { GoalId } from "../model/address.ts";
import { parsePrincipal } from "../model/arn.ts";
import type { ClusterConfig } from "../model/config.ts";
import type { Effect, RoleRef } from "../model/effect.ts";
import { groupBy } from "../model/group.ts";
import type { Blocked } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type FleetStep, hasWork, type Step, type StepId, stepId } from "../model/step.ts";

/** One cluster's plan, as it stands when the plans are judged together. */
export interface ClusterSteps {
  /** Unique in the run, and fit to show. */
  cluster: string;
  account: string;
  config: ClusterConfig;
  steps: Step[];
  snapshot: Snapshot;
}

export interface FleetView {
  /** All that the files declare, also for the clusters that were not selected or could not be planned. */
  declared: ClusterConfig[];
  clusters: ClusterSteps[];
}

/** What a rule over the fleet says of one step. */
export interface Ruling {
  cluster: string;
  goal: GoalId;
  /** Steps of other clusters that must succeed first. */
  needs?: StepId[];
  blocked?: Blocked;
}

const RULES: ((fleet: FleetView) => Ruling[])[] = [rolesOutliveTheirUsers];

/** The one place where the plans of a run are judged together. */
export function judgeFleet(fleet: FleetView): Ruling[] {
  return RULES.flatMap((rule) => rule(fleet));
}

/** A role is deleted only after the other clusters' steps that stop using it. */
function rolesOutliveTheirUsers({ clusters }: FleetView): Ruling[] {
  const steps = clusters.flatMap(({ cluster, account, steps }) =>
    steps.map((step) => ({ cluster, account, step })),
  );
  const releases = groupBy(
    steps.flatMap((item) =>
      (item.step.decision.effects ?? []).flatMap(releasedRole).map((role) => ({ ...item, role })),
    ),
    ({ role }) => role,
  );
  return steps.flatMap(({ cluster, account, step }): Ruling[] => {
    if (!step.goal.removes || !hasWork(step.decision)) return [];
    const users = (step.decision.effects ?? [])
      .flatMap((effect) => (effect.type === "role" && effect.name && !effect.after ? effect.name : []))
      .flatMap((name) => releases.get(roleKey(account, name)) ?? [])
      .filter((user) => user.cluster !== cluster);
    if (users.length === 0) return [];
    const stuck = users.find((user) => user.step.decision.blocked);
    const blocked: Blocked | undefined = stuck && {
      code: "dependency",
      message: `It needs ${stuck.step.goal.address} on ${stuck.cluster}, which is blocked.`,
    };
    return [
      { cluster, goal: step.id, needs: users.map((user) => stepId(user.cluster, user.step.id)), blocked },
    ];
  });
}

/** IAM's names are unique in an account, whatever their case. */
function roleKey(account: string, name: string): string {
  return `${account} ${name.toLowerCase()}`;
}

/** The `roleKey` of the role that a workload stops using. */
function releasedRole(effect: Effect): string[] {
  const [before, after] = workloadRoles(effect).map((role) => {
    const principal = typeof role === "string" ? parsePrincipal(role) : undefined;
    return principal && roleKey(principal.account, principal.name);
  });
  return before !== undefined && before !== after ? [before] : [];
}

function workloadRoles(effect: Effect): (RoleRef | undefined)[] {
  if (effect.type === "association") return [effect.before?.role, effect.after?.role];
  return effect.type === "annotation" || effect.type === "addon-role" ? [effect.before, effect.after] : [];
}

/** Joins the clusters' steps into one graph. */
export function fleetGraph(
  clusters: Pick<ClusterSteps, "cluster" | "account" | "steps">[],
  rulings: Ruling[],
): FleetStep[] {
  const ruled = groupBy(rulings, ({ cluster, goal }) => stepId(cluster, goal));
  const graph = clusters.flatMap(({ cluster, account, steps }) =>
    steps.map((step): FleetStep => {
      const id = stepId(cluster, step.id);
      const abroad = (ruled.get(id) ?? []).flatMap(({ needs = [] }) => needs);
      return {
        id,
        cluster,
        step,
        needs: [...step.needs.map((need) => stepId(cluster, need)), ...abroad],
        after: step.after.map((earlier) => stepId(cluster, earlier)),
        phase: step.phase,
        roles: rolesWrittenBy(step).map((name) => ({ name, key: roleKey(account, name) })),
      };
    }),
  );
  raisePhases(graph);
  return graph;
}

function rolesWrittenBy({ decision: { effects = [] } }: Step): string[] {
  return effects.flatMap((effect) =>
    effect.type === "role" || effect.type === "trust" ? (effect.name ?? []) : [],
  );
}

/** No step may be in an earlier phase than one that it waits for, or two clusters could wait for each other. */
function raisePhases(graph: FleetStep[]): void {
  const byId = new Map(graph.map((node) => [node.id, node]));
  const visits = new Map<StepId, "entered" | "left">();
  function raise(node: FleetStep): number {
    if (visits.get(node.id) === "left") return node.phase;
    if (visits.has(node.id)) throw new Error(`the step ${node.id} depends on itself`);
    visits.set(node.id, "entered");
    for (const id of [...node.needs, ...node.after]) {
      const earlier = byId.get(id);
      if (!earlier) throw new Error(`the step ${node.id} depends on ${id}, which is not in the plan`);
      node.phase = Math.max(node.phase, raise(earlier));
    }
    visits.set(node.id, "left");
    return node.phase;
  }
  for (const node of graph) raise(node);
}
