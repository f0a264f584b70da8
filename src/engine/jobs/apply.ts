import type { Address } from "../../model/address.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { failsOnUnmanaged } from "../../model/fail-on.ts";
import { Failure } from "../../model/failure.ts";
import type { ReconcileOptions } from "../../model/goal.ts";
import { declaredGoals } from "../../planner/goals/declared.ts";
import { expectDeclared } from "../../planner/goals/expected.ts";
import { findWaiver } from "../../rules/waivers.ts";
import type { Declaration } from "../fleet.ts";
import { type ChangeOptions, type Job, optionsFor } from "../job.ts";

export interface ApplyOptions extends ChangeOptions, Partial<ReconcileOptions> {
  overrideExistingServiceaccounts?: boolean;
  exclusive?: boolean;
  failOn?: string[];
}

/** Makes each cluster match its file. A prune is off if the input has errors. */
export function applyJob(
  options: ApplyOptions,
  { errors, rules }: Pick<Declaration, "errors" | "rules">,
): Job {
  if (options.exclusive && !options.prune)
    throw new Failure("usage", "--exclusive widens a prune, so it needs --prune.");
  const isUnwaived = (address: Address): boolean => !rules || !findWaiver(rules, "unmanaged", address);
  // What a broken document declares would look undeclared.
  const prune = Boolean(options.prune) && errors.length === 0;
  const wanted = (config: ClusterConfig): ReconcileOptions => {
    const defaults = optionsFor(config, options);
    return {
      ...defaults,
      prune,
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
    expect: (include ?? exclude) ? undefined : expectDeclared,
    goalSet: (config, snapshot) => declaredGoals(config, wanted(config), include !== undefined, snapshot),
  };
}
