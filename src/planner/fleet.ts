import type { GoalId } from "../model/address.ts";
import type { ClusterConfig } from "../model/config.ts";
import type { Decision } from "../model/goal.ts";
import { groupBy } from "../model/group.ts";
import type { Blocked, Finding } from "../model/plan.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type FleetStep, type Step, type StepId, stepId } from "../model/step.ts";
import { judgeRoleJoins } from "./joining-roles.ts";
import { judgeSharedPermissions } from "./shared-permissions.ts";
import { rolesKeepWhatOthersState, rolesOutliveTheirUsers } from "./shared-roles.ts";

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
  /** Of those, what is to be there afterwards: all but the clusters that a `delete` selects. */
  lasting: ClusterConfig[];
  clusters: ClusterSteps[];
}

/** What a rule over the fleet says of one step. */
export interface FleetRuling {
  cluster: string;
  goal: GoalId;
  /** Steps of other clusters that must succeed first. */
  needs?: StepId[];
  blocked?: Blocked;
  /** Takes the place of the step's own decision, as when a role stays. */
  instead?: Decision;
  findings?: Finding[];
}

const RULES: ((fleet: FleetView) => FleetRuling[])[] = [
  rolesOutliveTheirUsers,
  rolesKeepWhatOthersState,
  judgeSharedPermissions,
  // Last, so that passing a role to a joining cluster overrides keeping it for that cluster's file.
  judgeRoleJoins,
];

/** The one place where the plans of a run are judged together. */
export function judgeFleet(fleet: FleetView): FleetRuling[] {
  return RULES.flatMap((rule) => rule(fleet));
}

/** IAM's names are unique in an account, whatever their case. */
function roleKey(account: string, name: string): string {
  return `${account} ${name.toLowerCase()}`;
}

/** Joins the clusters' steps into one graph. */
export function fleetGraph(
  clusters: Pick<ClusterSteps, "cluster" | "account" | "steps">[],
  rulings: FleetRuling[],
): FleetStep[] {
  const ruled = groupBy(rulings, ({ cluster, goal }) => stepId(cluster, goal));
  const graph = clusters.flatMap(({ cluster, account, steps }) =>
    steps.map((step): FleetStep => {
      const id = stepId(cluster, step.id);
      const inOtherClusters = (ruled.get(id) ?? []).flatMap(({ needs = [] }) => needs);
      return {
        id,
        cluster,
        step,
        needs: [...step.needs.map((need) => stepId(cluster, need)), ...inOtherClusters],
        after: step.after.map((earlier) => stepId(cluster, earlier)),
        phase: step.phase,
        roles: rolesWrittenBy(step).map((name) => ({ name, key: roleKey(account, name) })),
        // CloudFormation's own calls share the account's IAM rate, whatever the region.
        fleetLane: step.decision.writes.some((write) => "stack" in write) ? `stacks ${account}` : undefined,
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
