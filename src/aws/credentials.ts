import { messageOf } from "../model/failure.ts";
import { CallError, redact } from "../net/call-error.ts";
import type { Lifetime } from "../net/lifetime.ts";

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

/** `forceRefresh` says that AWS has refused the last keys. */
export type CredentialProvider = (options?: { forceRefresh?: boolean }) => Promise<Credentials>;

/** The one place that a run's credentials come from. */
export interface CredentialSource {
  /** For messages, as in `the profile "staging"`. */
  name: string;
  /** `signal` aborts when nobody waits for the answer any more. */
  fetch: (forceRefresh: boolean, signal: AbortSignal) => Promise<Credentials>;
  /** How long `fetch` may take. */
  limitMs: number;
}

export const RENEW_CREDENTIALS =
  "Set or renew your AWS credentials (environment, --profile or SSO login), then run again.";

const RENEW_BEFORE_MS = 30_000;
/** A failed fetch is cached for this long, so that waiting calls do not each retry the source. */
const FAILURE_CACHE_MS = 5000;
const MAX_QUOTE_LENGTH = 1000;

/** Gives all of a run's clients the same keys, so that a process is run, or a person asked, only once. */
export function sharedCredentials(source: CredentialSource, lifetime: Lifetime): CredentialProvider {
  let latest: Promise<Credentials> | undefined;
  let state: "fetching" | "fetched" | "failed" = "fetching";
  let staleAt = Infinity;

  async function renew(forceRefresh: boolean): Promise<Credentials> {
    [state, staleAt] = ["fetching", Infinity];
    try {
      const keys = await fetchInTime(source, lifetime, forceRefresh);
      const leftMs = (keys.expiration?.getTime() ?? Infinity) - Date.now();
      [state, staleAt] = ["fetched", Date.now() + Math.max(leftMs - RENEW_BEFORE_MS, leftMs / 2, 1000)];
      return keys;
    } catch (error) {
      [state, staleAt] = ["failed", Date.now() + FAILURE_CACHE_MS];
      throw error;
    }
  }

  return memoized(({ forceRefresh = false } = {}) => {
    if (!latest || Date.now() >= staleAt || (forceRefresh && state === "fetched")) {
      latest = renew(forceRefresh);
    }
    return latest;
  });
}

/** The mark keeps the SDK's clients from putting a cache of their own in front. */
export function memoized(provider: CredentialProvider): CredentialProvider {
  return Object.assign(provider, { memoized: true });
}

async function fetchInTime(
  { name, fetch, limitMs }: CredentialSource,
  lifetime: Lifetime,
  forceRefresh: boolean,
): Promise<Credentials> {
  if (!lifetime.mayRead) throw lifetime.stoppedError();
  try {
    // The SDK writes a note of its own on the keys that it is given.
    return { ...(await lifetime.bound(limitMs, async (signal) => fetch(forceRefresh, signal))) };
  } catch (error) {
    if (lifetime.stopped) throw lifetime.stoppedError(`the wait for credentials from ${name}`);
    const failed = `No credentials came from ${name}`;
    // A refusal of the source's own call must not pass for a refusal of the call that wanted the keys.
    if (error instanceof CallError) {
      const kind = error.kind === "unreachable" ? error.kind : "credentials";
      throw new CallError(kind, "sts", `${failed}: ${error.message}`);
    }
    const cause = causeOf(error);
    const advice = /certificate/.test(cause) ? "If a proxy signs it, set AWS_CA_BUNDLE." : RENEW_CREDENTIALS;
    throw new CallError("credentials", "sts", `${failed}: ${cause}. ${advice}`);
  }
}

function causeOf(error: unknown): string {
  const message = redact(messageOf(error));
  // Node puts the command line first, and that may hold a secret.
  const stderr = /^Command failed: .*\n?([^]*)/.exec(message)?.[1];
  if (stderr === undefined) return oneLine(message).replace(/\.$/, "");
  const said = oneLine(stderr).slice(-MAX_QUOTE_LENGTH);
  return said ? `the credential_process failed, saying "${said}"` : "the credential_process failed silently";
}

function oneLine(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}
