import type { CallError } from "./call-error.ts";
import type { Lifetime } from "./lifetime.ts";
import type { Pacer } from "./pacer.ts";

const TRANSIENT_ATTEMPTS = 8;
const UNREACHABLE_ATTEMPTS = 2;
const ATTEMPT_LIMIT_MS = 30_000;

export interface CallerOptions {
  lifetime: Lifetime;
  pacer: Pacer;
  /** Called after each attempt, for `-v`. */
  trace?: (line: string) => void;
}

export interface Call<T> {
  name: string;
  send(signal: AbortSignal): Promise<T>;
  classify(error: unknown): CallError;
  limitMs?: number;
  /** It changes nothing. */
  reads?: boolean;
  /** Many other calls wait for its answer. */
  urgent?: boolean;
}

/** The one retry loop. Throttling is retried for as long as the run lasts; other faults a few times. */
export async function callWithRetries<T>(call: Call<T>, options: CallerOptions): Promise<T> {
  const { lifetime, pacer, trace } = options;
  // A short --timeout still leaves room to try a hung call again.
  const limitMs = Math.min(call.limitMs ?? ATTEMPT_LIMIT_MS, Math.max(lifetime.timeoutMs / 3, 1000));
  let faults = 0;
  for (let attempt = 0; ; attempt++) {
    // A retry goes first, so that work which has started also finishes.
    const release = await pacer.admit(attempt > 0 || Boolean(call.urgent));
    const startedAt = performance.now();
    let failure: CallError | undefined;
    try {
      if (!call.reads) lifetime.noteWrite();
      const mayStart = call.reads && attempt === 0 ? lifetime.mayRead : !lifetime.stopped;
      if (mayStart) return await lifetime.bound(limitMs, (signal) => call.send(signal));
    } catch (error) {
      failure = call.classify(error);
    } finally {
      release(failure?.kind === "throttled");
      trace?.(`${call.name} ${failure?.kind ?? "ok"} (${Math.round(performance.now() - startedAt)} ms)`);
    }
    if (!failure) throw lifetime.stoppedError(attempt > 0 ? call.name : undefined);
    if (failure.kind === "throttled") lifetime.noteThrottle(failure);
    else if (++faults >= attemptsFor(failure)) throw failure;
    const pauseMs = Math.min(
      Math.max(backoffMs(failure, faults), failure.retryAfterMs ?? 0),
      lifetime.timeoutMs,
    );
    if (pauseMs === 0) continue;
    await lifetime.sleep(pauseMs).catch(() => {
      throw lifetime.stoppedError(call.name);
    });
  }
}

/** The pacer spaces throttled calls, and an endpoint that is private should not cost a wait. */
function backoffMs({ kind }: CallError, faults: number): number {
  return kind === "transient" ? Math.min(50 * 2 ** faults, 5000) * (0.5 + Math.random() / 2) : 0;
}

function attemptsFor(failure: CallError): number {
  if (failure.kind === "unreachable") return UNREACHABLE_ATTEMPTS;
  return failure.kind === "transient" ? TRANSIENT_ATTEMPTS : 1;
}

/** Collects every page of a listing. */
export async function allPages<Item>(
  readPage: (token: string | undefined) => Promise<[items: Item[] | undefined, next: string | undefined]>,
): Promise<Item[]> {
  const all: Item[] = [];
  let token: string | undefined;
  do {
    const [items = [], next] = await readPage(token);
    all.push(...items);
    token = next;
  } while (token);
  return all;
}

/** Asks until there is an answer, less often as time passes. */
export async function poll<T>(lifetime: Lifetime, ask: () => Promise<T | undefined>): Promise<T> {
  for (let pauseMs = 250; ; pauseMs = Math.min(pauseMs * 1.3, 5000)) {
    await lifetime.sleep(pauseMs);
    const answer = await ask();
    if (answer !== undefined) return answer;
  }
}
