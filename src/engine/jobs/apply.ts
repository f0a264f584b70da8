import type { Address } from "../../model/address.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { failsOnUnmanaged } from "../../model/fail-on.ts";
import { Failure } from "../../model/failure.ts";
import type { ReconcileOptions } from "../../model/goal.ts";
import { declaredGoals } from "../../planner/goals/declared.ts";
import { expectDeclared } from "../../planner/goals/expected.ts";
import { findWaiver } from "../../rules/waivers.ts";
import { editsSince, type FleetDeclaration } from "../fleet.ts";
import { type ChangeOptions, type Job, optionsFor } from "../job.ts";

export interface ApplyOptions extends ChangeOptions, Partial<ReconcileOptions> {
  overrideExistingServiceaccounts?: boolean;
  exclusive?: boolean;
  failOn?: string[];
}

/** What a broken or emptied file declares would look undeclared. */
export function whyPruneIsOff({ errors, declared }: Omit<FleetDeclaration, "configs">): string | undefined {
  if (errors.length > 0) return "the input has errors";
  const hasEmptyFile = declared.some(({ findings }) => findings.some(({ code }) => code === "empty-file"));
  return hasEmptyFile ? "a file is empty" : undefined;
}

/** Makes each cluster match its file. */
export function applyJob(options: ApplyOptions, input: Omit<FleetDeclaration, "configs">): Job {
  const { rules } = input;
  if (options.exclusive && !options.prune)
    throw new Failure("usage", "--exclusive widens a prune, so it needs --prune.");
  const isUnwaived = (address: Address): boolean => !rules || !findWaiver(rules, "unmanaged", address);
  const pruneObstacle = whyPruneIsOff(input);
  const prune = Boolean(options.prune) && !pruneObstacle;
  const reconcileOptions = (config: ClusterConfig): ReconcileOptions => {
    const defaults = optionsFor(config, options);
    return {
      ...defaults,
      prune,
      pruneObstacle,
      takesUnmarked: prune && options.exclusive ? isUnwaived : undefined,
      failsOnUnmanaged: failsOnUnmanaged(options.failOn),
      claim: options.claim ?? defaults.claim,
      roles: options.roles ?? defaults.roles,
      updateWellKnownPolicies: options.updateWellKnownPolicies ?? defaults.updateWellKnownPolicies,
    };
  };
  const { include, exclude, force = [] } = options;
  const override = options.overrideExistingServiceaccounts ? ["foreign:service-account/*"] : [];
  return {
    options: { ...options, force: [...force, ...override] },
    needsOwner: options.prune,
    mayMatchNothing: prune,
    expect(config, snapshot) {
      const isWhole = !(include ?? exclude ?? input.since);
      if (isWhole) expectDeclared(config, reconcileOptions(config), snapshot);
    },
    goalSet: (config, snapshot) =>
      declaredGoals(
        config,
        reconcileOptions(config),
        editsSince(input, config) ?? include !== undefined,
        snapshot,
      ),
  };
}
