import { deletionGoals } from "../../planner/goals/deletion.ts";
import { type ChangeOptions, type Job, optionsFor } from "../job.ts";

export function deleteJob(options: ChangeOptions): Job {
  return {
    options,
    goalSet: (config, snapshot) => deletionGoals(config, optionsFor(config, options), snapshot),
    removesDeclared: true,
  };
}
