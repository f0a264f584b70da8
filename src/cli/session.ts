import type { MfaCodeProvider } from "../aws/sdk-providers.ts";
import { connectFleet, kubeconfigOf } from "../engine/connect.ts";
import { regionFromEnvironment, settingsFromProcess } from "../engine/environment.ts";
import type { Fleet } from "../engine/fleet.ts";
import type { Input } from "../engine/input.ts";
import type { ClusterConfig } from "../model/config.ts";
import { Failure } from "../model/failure.ts";
import { Lifetime } from "../net/lifetime.ts";
import { EXIT } from "./exit-codes.ts";
import type { SessionFlags } from "./flags.ts";
import { readClusters, readConfigFiles } from "./input.ts";
import { printErrors } from "./print.ts";
import { createProgress, type Progress } from "./progress.ts";
import { canAsk, readAnswer } from "./prompt.ts";
import type { SandboxAccounts } from "./sandbox-accounts.ts";
import { wantsColour } from "./streams.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
const SANDBOX_REGION = "us-west-2";

/** One run of a command that talks to clusters. */
export interface Session {
  input: Input;
  fleet: Fleet;
  progress: Progress;
}

/** Reads the input, connects, and runs `work`, whose exit code stands unless a signal came. */
export async function withSession(
  flags: SessionFlags,
  needs: "files" | "files or cluster",
  work: (session: Session) => Promise<number>,
): Promise<number> {
  const defaultRegion = async (): Promise<string | undefined> =>
    flags.sandbox !== undefined ? SANDBOX_REGION : regionFromEnvironment(process.env, flags.profile);
  const input = await (needs === "files" ? readConfigFiles(flags) : readClusters(flags, defaultRegion));
  if (input.configs.length === 0 && !input.toList) {
    printErrors(input.errors, flags);
    return EXIT.failed;
  }

  const lifetime = new Lifetime(flags.timeout);
  const progress = createProgress(process.stderr, {
    live: Boolean(process.stderr.isTTY) && !process.env.CI && process.env.TERM !== "dumb",
    colour: wantsColour(process.stderr),
    manyClusters: input.configs.length > 1,
  });
  const interruption = listenForSignals(lifetime, progress);
  if (flags.sandbox !== undefined && flags.kubeconfig !== undefined)
    throw new Failure("usage", "--sandbox reaches no real cluster, so it takes no --kubeconfig.");
  const kubeconfig = await kubeconfigOf(flags, input, process.env);
  const sandbox = await sandboxOf(flags, input.configs, progress);
  try {
    const { profile, concurrency, assumeRoleArn, expectAccount, cfnRoleArn } = flags;
    const aws = sandbox
      ? { network: { proxyFor: () => "" }, sandbox }
      : {
          ...(await settingsFromProcess(process.env, profile)),
          mfaCodeProvider: mfaPrompt(lifetime, progress),
        };
    const trace = flags.verbose ? (line: string) => progress.log(line) : undefined;
    const settings = { lifetime, concurrency, assumeRoleArn, expectAccount, cfnRoleArn, kubeconfig, trace };
    const exitCode = await work({ input, fleet: connectFleet(input, { ...aws, ...settings }), progress });
    return interruption() ?? exitCode;
  } finally {
    progress.close();
    await sandbox?.close();
  }
}

function mfaPrompt(lifetime: Lifetime, progress: Progress): MfaCodeProvider | undefined {
  if (!canAsk()) return undefined;
  return (serial) => {
    progress.log(`Enter the MFA code for ${serial}:`);
    return readAnswer(lifetime);
  };
}

/** The first signal lets calls in flight finish and be reported; a second ends the process at once. */
function listenForSignals(lifetime: Lifetime, progress: Progress): () => number | undefined {
  let exitCode: number | undefined;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (exitCode !== undefined) process.exit(exitCode);
      exitCode = EXIT[signal];
      progress.log("Interrupted. Nothing new is started; run the same command again to finish.");
      lifetime.stop("The run was interrupted");
    });
  }
  return () => exitCode;
}

async function sandboxOf(
  { sandbox, assumeRoleArn, expectAccount }: SessionFlags,
  configs: ClusterConfig[],
  progress: Progress,
): Promise<SandboxAccounts | undefined> {
  if (sandbox === undefined) return undefined;
  const stateFile = sandbox === true || sandbox === "" ? undefined : sandbox;
  const { openSandboxAccounts } = await import("./sandbox-accounts.ts");
  const withFlags = configs.map((config) => ({
    ...config,
    assumeRoleArn: config.assumeRoleArn ?? assumeRoleArn,
    expectAccount: config.expectAccount ?? expectAccount,
  }));
  const session = await openSandboxAccounts(withFlags, stateFile);
  const kept = stateFile
    ? `Its state is kept in ${session.stateFiles.join(", ")}.`
    : "Its state is lost when the command ends.";
  progress.log(`Sandbox: this is a simulation on this machine, not AWS. ${kept}`);
  return session;
}
