import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { CallError } from "./call-error.ts";

const GRACE_MS = 3000;
/** A throttle counts as a cause of a timeout that comes this soon after it. */
const RECENT_MS = 10_000;

/** The time that a run has: it ends at the deadline, or when the user interrupts. */
export class Lifetime {
  readonly timeoutMs: number;
  private readonly stopping = new AbortController();
  private readonly inFlight = new Set<AbortController>();
  private readonly ending = new AbortController();
  private readonly deadline: NodeJS.Timeout;
  private reason = "";
  private cause = "";
  private throttle: { message: string; until: number } | undefined;
  private hasWritten = false;
  private graceEndsAt = Infinity;

  constructor(timeoutMs: number) {
    this.timeoutMs = timeoutMs;
    setMaxListeners(0, this.stopping.signal, this.ending.signal);
    this.deadline = setTimeout(() => this.expire(), timeoutMs).unref();
  }

  /** Stops as at the deadline. */
  expire(): void {
    const { throttle } = this;
    if (!this.stopped && throttle && performance.now() < throttle.until) {
      this.cause = `, while calls were being throttled. ${throttle.message} Give a longer --timeout or a lower --concurrency.`;
    }
    this.stop(`--timeout (${Math.round(this.timeoutMs / 1000)}s) ran out`, 0);
  }

  noteThrottle({ message, retryAfterMs = 0 }: CallError): void {
    this.throttle = { message, until: performance.now() + retryAfterMs + RECENT_MS };
  }

  get stopped(): boolean {
    return this.stopping.signal.aborted;
  }

  /** Says that a write is being sent. */
  noteWrite(): void {
    this.hasWritten = true;
  }

  /** A write that was in flight at the stop can be reported as done only if it can still be read back. */
  get mayRead(): boolean {
    return !this.stopped || (this.hasWritten && performance.now() < this.graceEndsAt);
  }

  /** No write starts after this. Calls in flight have a moment to finish. */
  stop(reason: string, graceMs: number = GRACE_MS): void {
    if (!this.stopped) this.reason = reason;
    this.graceEndsAt = Math.min(this.graceEndsAt, performance.now() + graceMs);
    this.stopping.abort();
    setTimeout(() => {
      for (const call of this.inFlight) call.abort();
    }, graceMs).unref();
  }

  /** For a process that outlives the run: gives up what is still in flight, and lets the run be collected. */
  end(): void {
    clearTimeout(this.deadline);
    this.stop("The run had ended", 0);
    this.ending.abort();
  }

  get ended(): AbortSignal {
    return this.ending.signal;
  }

  onStop(listener: () => void): void {
    this.stopping.signal.addEventListener("abort", listener, { once: true });
  }

  stoppedError(doing?: string): CallError {
    const during = doing ? ` during ${doing}` : "";
    return new CallError("stopped", "", this.reason + during + this.cause);
  }

  async sleep(ms: number): Promise<void> {
    try {
      await delay(ms, undefined, { signal: this.stopping.signal });
    } catch {
      throw this.stoppedError();
    }
  }

  /** Runs one attempt at a call, and gives up on it after `limitMs` even if it ignores its signal. */
  async bound<T>(limitMs: number, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), limitMs);
    this.inFlight.add(controller);
    try {
      return await new Promise<T>((resolve, reject) => {
        controller.signal.addEventListener("abort", () => reject(noAnswer(limitMs)));
        call(controller.signal).then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      this.inFlight.delete(controller);
    }
  }
}

function noAnswer(limitMs: number): Error {
  return Object.assign(new Error(`no answer within ${Math.ceil(limitMs / 1000)}s`), { name: "TimeoutError" });
}
