import type { Lifetime } from "../net/lifetime.ts";

const MAX_PAUSE_MS = 2000;

/** Under throttling one read can outlast any limit, so time alone is no reason to give up. */
const MIN_TRIES = 8;

/** Tracks how long a step has made no progress, and pauses between its tries. */
export class Backoff {
  pauses = 0;
  private readonly lifetime: Lifetime;
  private stuckSince: number | undefined;

  constructor(lifetime: Lifetime) {
    this.lifetime = lifetime;
  }

  hasExceeded(limitMs: number): boolean {
    this.stuckSince ??= performance.now();
    return this.pauses >= MIN_TRIES && performance.now() - this.stuckSince > limitMs;
  }

  async pause(): Promise<void> {
    const pauseMs = Math.min(50 * 2 ** this.pauses++, MAX_PAUSE_MS);
    await this.lifetime.sleep(pauseMs * (0.75 + Math.random() / 2));
  }

  reset(): void {
    this.stuckSince = undefined;
    this.pauses = 0;
  }
}
