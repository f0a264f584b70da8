import { type Call, type CallerOptions, callWithRetries } from "../net/caller.ts";
import type { CredentialProvider } from "./credentials.ts";
import { classifyAwsError, ExpiredKeys } from "./errors.ts";
import { abortSignals, carrySignal } from "./handler.ts";

const SHARED_READS = /^(ListAccess|ListNodegroups|ListFargate|GetAccountAuthorization|DescribeCluster)/;

interface Command {
  input: object;
  schema: [kind: number, namespace: string, operation: string];
}

interface SdkClient {
  send(command: Command): Promise<unknown>;
  middlewareStack: { add(middleware: unknown, options: object): void; remove(name: string): void };
  config: { credentials: CredentialProvider };
}

interface PacedOptions extends CallerOptions {
  /** Where the credentials come from, for the errors that are about them. */
  sourceName?: string;
}

/** The client's `send`, under our pacing, retries and time limits. */
export function pacedClient<Client extends { send: unknown }>(
  client: Client,
  service: string,
  options: PacedOptions,
): Pick<Client, "send"> {
  const sdk = client as unknown as SdkClient;
  dropUnusedMiddleware(sdk);
  sdk.middlewareStack.add(carrySignal, { step: "deserialize", priority: "low" });
  const send = (command: Command): Promise<unknown> =>
    callWithKeys(sdkCall(sdk, service, command, options.sourceName), sdk.config.credentials, options);
  return { send } as Pick<Client, "send">;
}

/** These cost CPU time on every call (docs/performance.md). A test fails if an SDK release renames one. */
function dropUnusedMiddleware({ middlewareStack }: SdkClient): void {
  middlewareStack.remove("loggerMiddleware");
  middlewareStack.remove("getUserAgentMiddleware");
  // Signing is placed relative to the retry step, so that one is emptied instead.
  const retry = { name: "retryMiddleware", step: "finalizeRequest", priority: "high", override: true };
  middlewareStack.add((next: unknown) => next, retry);
}

/** Keys are fetched outside the attempts, as the time that a process or a person takes is not the endpoint's. */
async function callWithKeys<T>(
  call: Call<T>,
  credentials: CredentialProvider,
  options: CallerOptions,
): Promise<T> {
  const used = await credentials();
  try {
    return await callWithRetries(call, options);
  } catch (error) {
    if (!(error instanceof ExpiredKeys)) throw error;
    // Another call may have renewed them already.
    if ((await credentials()).accessKeyId === used.accessKeyId) await credentials({ forceRefresh: true });
    return callWithRetries(call, options);
  }
}

function sdkCall(client: SdkClient, service: string, command: Command, sourceName?: string): Call<unknown> {
  const [, , operation] = command.schema;
  // A waiting call keeps only its input: a command is large, and thousands may wait.
  const { input } = command;
  const SameCommand = command.constructor as new (input: object) => Command;
  return {
    name: `${service}:${operation}`,
    limitMs: operation === "GetAccountAuthorizationDetails" ? 90_000 : undefined,
    reads: /^(Get|List|Describe|Simulate|AssumeRole)/.test(operation),
    urgent: SHARED_READS.test(operation),
    classify: (error) => classifyAwsError(error, service, operation, sourceName),
    send(signal) {
      // Each attempt has an input of its own, by which its signal is found.
      const attempt = new SameCommand({ ...input });
      abortSignals.set(attempt.input, signal);
      return client.send(attempt);
    },
  };
}
