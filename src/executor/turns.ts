import pLimit, { type LimitFunction } from "p-limit";

/** Lets one step at a time work on an object whose writes have no version check. */
export class Turns {
  private readonly queues = new Map<string, LimitFunction>();
  private readonly taken = new Set<string>();

  /** `work` is told whether another step has had a turn at any of the objects before it. */
  take<T>(keys: string[], work: (followsAnother: boolean) => Promise<T>): Promise<T> {
    const inTurn = ([key, ...rest]: string[]): Promise<T> => {
      if (key !== undefined) return this.queue(key)(inTurn, rest);
      const followsAnother = keys.some((each) => this.taken.has(each));
      for (const each of keys) this.taken.add(each);
      return work(followsAnother);
    };
    // Every step takes its turns in the same order, so no two can wait for each other.
    return inTurn([...new Set(keys)].sort());
  }

  /** Lets `width` steps at a time work in a lane. */
  inLane<T>(lane: string | undefined, width: number, work: () => Promise<T>): Promise<T> {
    return lane === undefined ? work() : this.queue(`lane/${lane}`, width)(work);
  }

  private queue(key: string, width = 1): LimitFunction {
    const queue = this.queues.get(key) ?? pLimit(width);
    this.queues.set(key, queue);
    return queue;
  }
}
