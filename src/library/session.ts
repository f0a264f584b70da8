import { connectFleet, kubeconfigOf } from "../engine/connect.ts";
import { settingsFromEnvironment, settingsFromProcess } from "../engine/environment.ts";
import type { Fleet, FleetDeclaration } from "../engine/fleet.ts";
import { DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from "../engine/options.ts";
import { withRules } from "../engine/rules.ts";
import { Failure, runErrorOf } from "../model/failure.ts";
import type { RunError } from "../model/plan.ts";
import { Lifetime } from "../net/lifetime.ts";
import { checkOptions, type OptionSet } from "./arguments.ts";
import { pathsAndTexts } from "./config.ts";
import { processEnvironment } from "./process-environment.ts";
import type { PlanOptions, RunOptions } from "./types.ts";

interface Envelope<Cluster> {
  formatVersion: 1;
  errors: RunError[];
  clusters: Cluster[];
}

export interface Call {
  declaration: () => FleetDeclaration;
  optionSet: OptionSet;
  options: PlanOptions;
}

/** Makes one run, and gives what `-o json` would print of it, on failure too. */
export async function reportOf<Cluster>(
  { declaration, optionSet, options }: Call,
  work: (fleet: Fleet) => Promise<Envelope<Cluster>>,
): Promise<Envelope<Cluster>> {
  let report: Envelope<Cluster>;
  try {
    checkOptions(optionSet, options);
    const declared = await withRules(declaration(), ...pathsAndTexts(options.rules ?? []));
    if (declared.configs.length === 0 && !declared.toList)
      report = { formatVersion: 1, errors: declared.errors, clusters: [] };
    else report = await withFleet(declared, options, work);
  } catch (error) {
    report = { formatVersion: 1, errors: [runErrorOf(error)], clusters: [] };
  }
  // The copy has no undefined keys, and shares nothing with the loaded files.
  return JSON.parse(JSON.stringify(report)) as Envelope<Cluster>;
}

/** Connects for one run. No timer, listener or socket of it outlives `work`. */
async function withFleet<T>(
  declaration: FleetDeclaration,
  options: PlanOptions,
  work: (fleet: Fleet) => Promise<T>,
): Promise<T> {
  const { signal, timeoutMs = DEFAULT_TIMEOUT_MS, concurrency = DEFAULT_CONCURRENCY } = options;
  const { assumeRoleArn, expectAccount, cfnRoleArn, mfaCodeProvider } = options;
  const aws = await awsSettingsOf(options);
  const kubeconfig = await kubeconfigOf(options, declaration, options.env ?? processEnvironment());

  const lifetime = new Lifetime(Math.min(timeoutMs, MAX_TIMEOUT_MS));
  const network = { ...aws.network, closing: lifetime.ended };
  const interrupt = (): void => lifetime.stop("The run was interrupted");
  signal?.addEventListener("abort", interrupt);
  if (signal?.aborted) interrupt();
  try {
    const settings = { network, lifetime, concurrency, kubeconfig, assumeRoleArn, expectAccount, cfnRoleArn };
    return await work(connectFleet(declaration, { ...aws, ...settings, mfaCodeProvider }));
  } finally {
    signal?.removeEventListener("abort", interrupt);
    lifetime.end();
  }
}

async function awsSettingsOf({
  env = processEnvironment(),
  profile,
  credentials,
}: RunOptions): ReturnType<typeof settingsFromProcess> {
  if (profile !== undefined && (credentials || env !== processEnvironment())) {
    throw new Failure(
      "usage",
      "options.profile: It cannot go with env or credentials. Give one source of credentials.",
    );
  }
  if (env !== processEnvironment()) return settingsFromEnvironment(env, credentials);
  return settingsFromProcess(env, profile, credentials);
}
