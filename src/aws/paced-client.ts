import { type Call, type CallerOptions, callWithRetries } from "../net/caller.ts";
import { classifyAwsError } from "./errors.ts";
import { abortSignals, carrySignal } from "./handler.ts";

const SHARED_READS = /^(ListAccess|ListNodegroups|ListFargate|GetAccountAuthorization|DescribeCluster)/;

interface Command {
  input: object;
  schema: [kind: number, namespace: string, operation: string];
}

interface SdkClient {
  send(command: Command): Promise<unknown>;
  middlewareStack: { add(middleware: unknown, options: object): void };
  config: { credentials: (options: { forceRefresh: boolean }) => Promise<unknown> };
}

/** The client's `send`, under our pacing, retries and time limits. */
export function pacedClient<Client extends { send: unknown }>(
  client: Client,
  service: string,
  options: CallerOptions,
): Pick<Client, "send"> {
  const sdk = client as unknown as SdkClient;
  sdk.middlewareStack.add(carrySignal, { step: "deserialize", priority: "low" });
  const send = (command: Command): Promise<unknown> =>
    callWithRetries(sdkCall(sdk, service, command), options);
  return { send } as Pick<Client, "send">;
}

function sdkCall(client: SdkClient, service: string, command: Command): Call<unknown> {
  const [, , operation] = command.schema;
  // A waiting call keeps only its input: a command is large, and thousands may wait.
  const { input } = command;
  const SameCommand = command.constructor as new (input: object) => Command;
  return {
    name: `${service}:${operation}`,
    limitMs: operation === "GetAccountAuthorizationDetails" ? 90_000 : undefined,
    reads: /^(Get|List|Describe|AssumeRole)/.test(operation),
    urgent: SHARED_READS.test(operation),
    classify: (error) => classifyAwsError(error, service, operation),
    async send(signal) {
      // Each attempt has an input of its own, by which its signal is found.
      const attempt = new SameCommand({ ...input });
      abortSignals.set(attempt.input, signal);
      try {
        return await client.send(attempt);
      } catch (error) {
        if (!(error instanceof Error) || !error.name.startsWith("ExpiredToken")) throw error;
        await client.config.credentials({ forceRefresh: true });
        return client.send(attempt);
      }
    },
  };
}
