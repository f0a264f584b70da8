import type { GoalId } from "../model/address.ts";
import { groupBy } from "../model/group.ts";
import type { FleetStep, Outcome, StepId } from "../model/step.ts";
import { converge, type Execution } from "./converge-step.ts";
import { repairDrift } from "./drift.ts";
import type { Turns } from "./turns.ts";

/** The progress of one step, for the steps that wait for it. */
interface Task {
  node: FleetStep;
  /** Resolves when the step has ended, or has said that others may go ahead. */
  ready: Promise<void>;
  release: () => void;
  outcome?: Outcome;
  /** If the step was not reached, the step at the root of that. */
  obstacle?: Task;
}

/**
 * Runs one graph over all the clusters. A step waits for the steps that it names, in any cluster, and for the
 * earlier phases of its own cluster only, so a slow or failing cluster holds up nothing that does not need it.
 */
export class Executor {
  private readonly tasks: Map<StepId, Task>;
  private readonly byCluster: Map<string, Task[]>;
  private readonly turns: Turns;

  constructor(graph: FleetStep[], turns: Turns) {
    this.tasks = new Map(graph.map((node) => [node.id, pendingTask(node)]));
    this.byCluster = groupBy([...this.tasks.values()], ({ node }) => node.cluster);
    this.turns = turns;
  }

  /** Runs one cluster's steps. Call it for every cluster of the graph, without waiting in between. */
  async run(execution: Execution): Promise<Map<GoalId, Outcome>> {
    const tasks = this.byCluster.get(execution.cluster) ?? [];
    const runStep = this.stepRunner(execution);
    const outcomes = new Map<GoalId, Outcome>();
    execution.observer.distrustListings();
    const phases = [...groupBy(tasks, ({ node }) => node.phase)].sort(([left], [right]) => left - right);
    for (const [, ofPhase] of phases) {
      await Promise.all(
        ofPhase.map(async (task) => {
          task.outcome = await this.whenReady(task, runStep);
          if (task.outcome.state !== "reached") task.obstacle ??= task;
          outcomes.set(task.node.step.id, task.outcome);
          task.release();
        }),
      );
    }
    const nodes = tasks.map(({ node }) => node);
    await repairDrift(nodes, outcomes, execution.observer, (node) => runStep(node, () => {}));
    return outcomes;
  }

  private async whenReady(task: Task, runStep: RunStep): Promise<Outcome> {
    const { node } = task;
    const tasksOf = (ids: StepId[]): Task[] => ids.flatMap((id) => this.tasks.get(id) ?? []);
    const needs = tasksOf(node.needs);
    await Promise.all([...needs, ...tasksOf(node.after)].map(({ ready }) => ready));

    if (node.step.decision.blocked) return { state: "skipped", changed: false };
    task.obstacle = needs.find(({ obstacle }) => obstacle)?.obstacle;
    if (task.obstacle) return { state: "skipped", changed: false, error: needsText(node, task.obstacle) };
    // What matched at plan time is looked at again only if a step that it needs has changed something.
    const needChanged = needs.some(({ outcome }) => outcome?.changed ?? true);
    if (node.step.decision.action === "none" && !needChanged) return { state: "reached", changed: false };
    return runStep(node, task.release);
  }

  private stepRunner(execution: Execution): RunStep {
    const { turns } = this;
    const { cluster, laneWidth } = execution;
    return ({ step, roles, fleetLane }, usable) =>
      turns.take(
        roles.map(({ key }) => key),
        (followsAnother) => {
          if (followsAnother) for (const { name } of roles) execution.forgetRole(name);
          const lane = fleetLane ?? (step.goal.lane && `${cluster} ${step.goal.lane}`);
          return turns.inLane(lane, laneWidth, () => converge(step, execution, usable));
        },
      );
  }
}

type RunStep = (node: FleetStep, usable: () => void) => Promise<Outcome>;

function pendingTask(node: FleetStep): Task {
  let release = (): void => {};
  const ready = new Promise<void>((resolve) => {
    release = resolve;
  });
  return { node, ready, release };
}

function needsText(waiting: FleetStep, { node, outcome }: Task): string {
  const place = node.cluster === waiting.cluster ? "" : ` on ${node.cluster}`;
  const result = outcome?.state === "failed" ? "failed" : "was skipped";
  return `It needs ${node.step.goal.address}${place}, which ${result}.`;
}
