import type { Fact } from "../model/snapshot.ts";
import type { FactKey, Observer } from "../observer/observer.ts";

/** What the plan read is too old to write on after this long. */
const MAX_PLAN_AGE_MS = 30_000;

/** Steps that want a fact read again within this time of each other share one read of it. */
const SHARED_READ_WINDOW_MS = 500;

/** Decides, for all the steps of one run, what has to be read again. */
export class Rereads {
  private readonly observer: Observer;
  private readonly startedAt = performance.now();
  private readonly forgottenAt = new Map<Fact, Map<string, number>>();

  constructor(observer: Observer) {
    this.observer = observer;
  }

  get planIsOld(): boolean {
    return performance.now() - this.startedAt > MAX_PLAN_AGE_MS;
  }

  only(facts: Fact[], asked: FactKey[]): void {
    for (const { fact, key } of asked) {
      if (facts.includes(fact)) this.observer.forget(fact, key);
    }
  }

  /** Hundreds of steps may each rest on every object of a kind, so a fact that was just dropped is not dropped again. */
  all(asked: FactKey[]): void {
    const now = performance.now();
    for (const { fact, key } of asked) {
      const times = this.forgottenAt.get(fact) ?? new Map<string, number>();
      this.forgottenAt.set(fact, times);
      if (now - (times.get(key) ?? -Infinity) < SHARED_READ_WINDOW_MS) continue;
      times.set(key, now);
      this.observer.forget(fact, key);
    }
  }
}
