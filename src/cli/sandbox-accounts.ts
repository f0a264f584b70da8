import { parseArn } from "../model/arn.ts";
import type { ClusterConfig } from "../model/config.ts";
import { groupBy } from "../model/group.ts";
import { openSandbox, type SandboxSession } from "./sandbox-session.ts";

export interface SandboxAccounts extends SandboxSession {
  /** The endpoint of each further account, by its id. */
  endpoints: Map<string, string>;
  stateFiles: string[];
}

/** A sandbox is one account, so a fleet gets one more for each other account in which it assumes a role. */
export async function openSandboxAccounts(
  configs: ClusterConfig[],
  stateFile: string | undefined,
): Promise<SandboxAccounts> {
  const accountOf = ({ assumeRoleArn = "" }: ClusterConfig): string | undefined =>
    parseArn(assumeRoleArn)?.account;
  const byAccount = groupBy(configs, accountOf);
  const home = await openSandbox(byAccount.get(undefined) ?? [...byAccount.values()][0] ?? [], stateFile, {
    select: (account) => configs.filter((config) => (accountOf(config) ?? account) === account),
  });

  const sessions = [home];
  const close = async (): Promise<void> => {
    await Promise.all(sessions.map((each) => each.close()));
  };
  const endpoints = new Map<string, string>();
  const stateFiles = stateFile === undefined ? [] : [stateFile];
  try {
    for (const [account, ofAccount] of byAccount) {
      if (account === undefined || account === home.account) continue;
      const file = stateFile && `${stateFile}.${account}`;
      const session = await openSandbox(ofAccount, file);
      sessions.push(session);
      endpoints.set(account, session.endpoint);
      if (file) stateFiles.push(file);
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { ...home, endpoints, stateFiles, close };
}
