import { defaultOptions } from "../../model/goal.ts";
import { deletionGoals } from "../../planner/goals/deletion.ts";
import type { ChangeOptions, Job } from "../job.ts";

export function deleteJob(options: ChangeOptions): Job {
  return { options, goalSet: (config, snapshot) => deletionGoals(config, defaultOptions(options), snapshot) };
}
