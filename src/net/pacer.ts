const FIRST_WINDOW = 48;
/** No call follows the first window until this many have succeeded, as a low limit would throttle those too. */
const SUCCESSES_BEFORE_WIDENING = 24;
/** Calls a second after the first throttle, unless more than that have just succeeded. */
const FIRST_RATE = 16;
const MIN_RATE = 0.5;
const RATE_CUT = 0.8;
const GROWTH_PER_SECOND = 0.12;
const TIMER_SLACK_MS = 20;

/** Given back with the outcome of the call that it admitted. */
export type Release = (throttled: boolean) => void;

/**
 * Decides when the calls to one service in one account may start. AWS publishes no rates, so it widens
 * until the first throttle, and from then on spaces calls at a rate that throttles cut and successes raise.
 */
export class Pacer {
  private readonly maxWindow: number;
  private window: number;
  private inFlight = 0;
  /** Calls a second; undefined until the first throttle. */
  private rate: number | undefined;
  private nextStartAt = 0;
  private lastCutAt = 0;
  private recentSuccesses: number[] = [];
  private waiting: ((release: Release) => void)[] = [];
  private timer: NodeJS.Timeout | undefined;
  private open = false;

  constructor(maxWindow: number) {
    this.maxWindow = maxWindow;
    this.window = Math.min(FIRST_WINDOW, maxWindow);
  }

  admit(urgent: boolean): Promise<Release> {
    return new Promise((resolve) => {
      if (urgent) this.waiting.unshift(resolve);
      else this.waiting.push(resolve);
      this.startWaiting();
    });
  }

  /** Lets every waiting caller through, to find that the run has stopped. */
  close(): void {
    this.open = true;
    clearTimeout(this.timer);
    this.startWaiting();
  }

  private startWaiting(): void {
    while (this.waiting.length > 0 && (this.open || this.mayStart())) {
      const startedAt = performance.now();
      this.inFlight++;
      this.waiting.shift()?.((throttled) => this.finish(startedAt, throttled));
    }
  }

  private mayStart(): boolean {
    if (this.inFlight >= this.window) return false;
    if (this.rate === undefined) {
      const passed = this.recentSuccesses.length;
      return passed >= SUCCESSES_BEFORE_WIDENING || passed + this.inFlight < FIRST_WINDOW;
    }
    const now = performance.now();
    if (now >= this.nextStartAt) {
      // Timers fire late; a little of that is made up, so that the rate is the one intended.
      this.nextStartAt = Math.max(this.nextStartAt, now - TIMER_SLACK_MS) + 1000 / this.rate;
      return true;
    }
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.startWaiting();
    }, this.nextStartAt - now);
    return false;
  }

  private finish(startedAt: number, throttled: boolean): void {
    this.inFlight--;
    if (throttled) this.slowDown(startedAt);
    else this.speedUp();
    this.startWaiting();
  }

  private speedUp(): void {
    this.window = Math.min(this.window + 1, this.maxWindow);
    if (this.rate === undefined) {
      this.recentSuccesses.push(performance.now());
      if (this.recentSuccesses.length > 4000) this.recentSuccesses = this.recentSuccesses.slice(-2000);
    } else if (this.waiting.length > 0) {
      // At `rate` successes a second, this grows the rate by a fixed share each second.
      this.rate += Math.max(GROWTH_PER_SECOND, 1 / this.rate);
    }
  }

  private slowDown(startedAt: number): void {
    // Calls that were sent before the last cut say nothing about the present rate.
    if (startedAt < this.lastCutAt) return;
    const now = performance.now();
    const lastSecond = this.recentSuccesses.filter((at) => at > now - 1000).length;
    const rate = this.rate === undefined ? Math.max(lastSecond, FIRST_RATE) : this.rate * RATE_CUT;
    this.rate = Math.max(rate, MIN_RATE);
    this.lastCutAt = now;
    this.nextStartAt = now + 1000 / this.rate;
  }
}
