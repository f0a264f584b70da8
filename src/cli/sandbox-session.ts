import { partitionOfRegion } from "../model/arn.ts";
import type { ClusterConfig } from "../model/config.ts";
import { Failure } from "../model/failure.ts";
import { type Credentials, SandboxError, startSandbox } from "../sandbox/index.ts";
import { sandboxAccountOf, seedSandbox } from "./sandbox-seed.ts";

export interface SandboxSession {
  account: string;
  endpoint: string;
  credentials: Credentials;
  close(): Promise<void>;
}

function rethrow(error: unknown): never {
  throw error instanceof SandboxError ? new Failure(error.code, error.message) : error;
}

interface SandboxOptions {
  port?: number;
  /** The clusters to provide, once it is known which account a state file holds. */
  select?: (account: string) => ClusterConfig[];
}

/** Starts a sandbox that has each file's cluster and whatever the files refer to without making it. */
export async function openSandbox(
  configs: ClusterConfig[],
  stateFile: string | undefined,
  { port, select }: SandboxOptions = {},
): Promise<SandboxSession> {
  const sandbox = await startSandbox({
    account: sandboxAccountOf(configs),
    partition: partitionOfRegion(configs[0]?.region ?? ""),
    // A file may rely on quotas that its real account has had raised.
    settings: { policiesPerRole: 20, trustPolicySize: 8192 },
    logCalls: false,
    stateFile,
    port,
  }).catch(rethrow);
  const close = () => sandbox.close().catch(rethrow);
  try {
    seedSandbox(sandbox.scene, select?.(sandbox.account) ?? configs);
  } catch (error) {
    await close();
    throw error;
  }
  return { account: sandbox.account, endpoint: sandbox.endpoint, credentials: sandbox.credentials, close };
}
