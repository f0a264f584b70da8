import { attempt, type Fact, type Snapshot, Unreadable } from "./snapshot.ts";

export interface FailedRead {
  fact: Fact;
  error: Unreadable;
}

/** A snapshot that notes the reads that fail. `drain` gives those since it was last called. */
export function recordFailures(snapshot: Snapshot): { snapshot: Snapshot; drain(): FailedRead[] } {
  const failures = new Map<Unreadable, FailedRead>();
  return {
    snapshot: {
      expect: (fact, key) => snapshot.expect(fact, key),
      get(fact, key) {
        const answer = attempt(() => snapshot.get(fact, key));
        if (!(answer instanceof Unreadable)) return answer;
        failures.set(answer, { fact, error: answer });
        throw answer;
      },
    },
    drain() {
      const drained = [...failures.values()];
      failures.clear();
      return drained;
    },
  };
}

/** Runs code that does without what it cannot read, and tells what that was. */
export function withFailures<T>(snapshot: Snapshot, compute: (watched: Snapshot) => T): [T, FailedRead[]] {
  const reads = recordFailures(snapshot);
  return [compute(reads.snapshot), reads.drain()];
}
