import { setTimeout as sleep } from "node:timers/promises";
import { ApiError } from "./core/errors.ts";
import { matchesGlob } from "./core/values.ts";
import type { Call, Service } from "./wire/exchange.ts";

/** A glob on the operation (`Create*`) or the action (`eks:*`), or a test of the call. */
export type CallMatch = string | ((call: Call) => boolean);

/** Which of the matching calls a fault hits: `times` of them (default 1), starting at the `nth` (default 1). */
export interface When {
  nth?: number;
  times?: number;
}

/** `drop` closes the connection and `hang` leaves it open for ever. Neither sends a reply. */
export type Verdict = "drop" | "hang";

/** It may be asynchronous, and may return a `Verdict`. */
export type Hook = (call: Call) => unknown;

export interface Fault {
  /** How many calls it has hit. */
  readonly hits: number;
  remove(): void;
}

export interface FailureSpec extends When {
  code: string;
  /** By default the usual status of the code, else 400. */
  status?: number;
  message?: string;
  /** Do the work first and fail anyway. */
  afterWrite?: boolean;
}

type Phase = "before" | "after";

interface Rule {
  phase: Phase;
  applies(call: Call): boolean;
  hook: Hook;
}

const USUAL_STATUSES: [RegExp, number][] = [
  [/^(Server|Internal|ServiceFailure)/, 500],
  [/^ServiceUnavailable/, 503],
  [/^(ThrottlingException|TooManyRequests)/, 429],
  [/^(AccessDenied|Forbidden|ExpiredToken|InvalidClientTokenId|UnrecognizedClient)/, 403],
  [/^Unauthorized$/, 401],
  [/NotFound|NoSuchEntity/, 404],
  [
    /^(ResourceInUse|EntityAlreadyExists|AlreadyExists$|Conflict|DeleteConflict|ConcurrentModification|LimitExceeded$)/,
    409,
  ],
];

const ALWAYS: When = { times: Number.POSITIVE_INFINITY };

function throttled(service: Service): ApiError {
  if (service === "eks") return new ApiError(429, "TooManyRequestsException", "Too Many Requests");
  if (service === "kubernetes")
    return new ApiError(429, "TooManyRequests", "Too many requests, please try again later.");
  return new ApiError(400, "Throttling", "Rate exceeded");
}

function matches(match: CallMatch, call: Call): boolean {
  if (typeof match !== "string") return match(call);
  return matchesGlob(match, call.operation) || matchesGlob(match, call.action);
}

/** Ways to make the sandbox misbehave. */
export class Faults {
  readonly #rules = new Set<Rule>();
  readonly #denials = new Set<{ test: (action: string) => boolean; hits: number }>();

  /** Runs the hook before the call does its work. With a verdict, the work is never done. */
  before(match: CallMatch, hook: Hook, when: When = {}): Fault {
    return this.#add("before", match, hook, when);
  }

  /** Runs the hook after the call has done its work, and before its reply. */
  after(match: CallMatch, hook: Hook, when: When = {}): Fault {
    return this.#add("after", match, hook, when);
  }

  latency(milliseconds: number, match: CallMatch = "*"): Fault {
    return this.before(match, () => sleep(milliseconds), ALWAYS);
  }

  /** A token bucket that starts full. Its `hits` counts the calls that it refused. */
  throttle(service: Service, perSecond: number, burst: number = perSecond): Fault {
    let tokens = burst;
    let filledAt = performance.now();
    const isRefused = (call: Call) => {
      if (call.service !== service) return false;
      const now = performance.now();
      tokens = Math.min(burst, tokens + ((now - filledAt) / 1000) * perSecond);
      filledAt = now;
      if (tokens < 1) return true;
      tokens -= 1;
      return false;
    };
    return this.before(isRefused, () => Promise.reject(throttled(service)), ALWAYS);
  }

  fail(match: CallMatch, spec: FailureSpec): Fault {
    const status = spec.status ?? USUAL_STATUSES.find(([pattern]) => pattern.test(spec.code))?.[1] ?? 400;
    const error = new ApiError(status, spec.code, spec.message ?? `Injected ${spec.code}`);
    return this.#add(spec.afterWrite ? "after" : "before", match, () => Promise.reject(error), spec);
  }

  /** Does the work and then closes the connection. */
  dropReply(match: CallMatch, when: When = {}): Fault {
    return this.after(match, () => "drop", when);
  }

  hang(match: CallMatch, when: When & { afterWrite?: boolean } = {}): Fault {
    return this.#add(when.afterWrite ? "after" : "before", match, () => "hang", when);
  }

  /** Denies actions, given as globs or as a test, to every caller and to stacks that have no service role. */
  deny(...actions: (string | ((action: string) => boolean))[]): Fault {
    const test = (action: string) =>
      actions.some((denied) => (typeof denied === "string" ? matchesGlob(denied, action) : denied(action)));
    const denial = { test, hits: 0, remove: () => void this.#denials.delete(denial) };
    this.#denials.add(denial);
    return denial;
  }

  clear(): void {
    this.#rules.clear();
    this.#denials.clear();
  }

  /** For the server. */
  denies(action: string): boolean {
    const denial = [...this.#denials].find(({ test }) => test(action));
    if (denial) denial.hits += 1;
    return denial !== undefined;
  }

  /** For the server: runs one phase's hooks in the order in which they were added. */
  async intercept(phase: Phase, call: Call): Promise<Verdict | undefined> {
    for (const rule of this.#rules) {
      if (rule.phase !== phase || !rule.applies(call)) continue;
      const verdict = await rule.hook(call);
      if (verdict === "drop" || verdict === "hang") return verdict;
    }
    return undefined;
  }

  #add(phase: Phase, match: CallMatch, hook: Hook, { nth = 1, times = 1 }: When): Fault {
    let seen = 0;
    const fault = { hits: 0, remove: () => void this.#rules.delete(rule) };
    const applies = (call: Call) => {
      if (fault.hits >= times || !matches(match, call)) return false;
      seen += 1;
      if (seen >= nth) fault.hits += 1;
      return seen >= nth;
    };
    const rule: Rule = { phase, hook, applies };
    this.#rules.add(rule);
    return fault;
  }
}
