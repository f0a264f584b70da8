import type { RunError } from "../model/plan.ts";
import { hasWork, type Step } from "../model/step.ts";
import { someOf } from "../model/words.ts";

/** Counts what a whole run deletes, over its clusters and its rounds of planning. */
export class DeleteLimit {
  private readonly limit: number;
  private readonly deletes = new Set<string>();

  constructor(most: number = Infinity) {
    this.limit = most;
  }

  add(cluster: string, steps: Step[]): void {
    for (const { goal, decision } of steps) {
      if (decision.action === "delete" && hasWork(decision))
        this.deletes.add(`${goal.address} on ${cluster}`);
    }
  }

  get excess(): RunError | undefined {
    const { limit: most, deletes } = this;
    if (deletes.size <= most) return undefined;
    const message = `The run would delete ${deletes.size}, and --max-deletes allows ${most}: ${someOf([...deletes].sort())}. Check that the files are complete, then raise the limit.`;
    return { code: "too-many-deletes", message };
  }
}
