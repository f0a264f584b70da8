import { runStackStep } from "./cfn/lifecycle.ts";
import type { Job } from "./core/state.ts";
import type { World } from "./core/world.ts";
import { finishAddonJob } from "./eks/addon-api.ts";
import { finishClusterUpdate } from "./eks/clusters.ts";

function run(world: World, job: Job): void {
  if (job.type === "stack") {
    const stack = world.state.stacks.get(job.stackId);
    if (stack) runStackStep(world, stack, job.step, job.dueAt);
    return;
  }
  const cluster = world.state.clusters.get(job.cluster);
  const update = cluster?.updates.get(job.updateId ?? "");
  if (cluster && job.type === "addon") finishAddonJob(world, cluster, job);
  else if (cluster && update) finishClusterUpdate(world, cluster, update);
}

/**
 * Does the asynchronous work that is due. It runs before each look at the state and not on timers,
 * so work in progress survives a restart and never keeps the process alive.
 */
export function advance(world: World, until: number = Date.now()): void {
  for (let [job] = world.state.jobs; job && job.dueAt <= until; [job] = world.state.jobs) {
    world.state.jobs.shift();
    run(world, job);
    world.onChange();
  }
}

/** Takes one stack to the end of its operation and leaves other work waiting. */
export function settleStack(world: World, stackId: string): void {
  for (;;) {
    const index = world.state.jobs.findIndex((job) => job.type === "stack" && job.stackId === stackId);
    const [job] = index < 0 ? [] : world.state.jobs.splice(index, 1);
    if (!job) return;
    run(world, job);
  }
}
