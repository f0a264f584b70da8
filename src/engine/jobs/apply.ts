import { Failure } from "../../model/failure.ts";
import { defaultOptions, type ReconcileOptions } from "../../model/goal.ts";
import { declaredGoals } from "../../planner/goals/declared.ts";
import { expectDeclared } from "../../planner/goals/expected.ts";
import type { Declaration } from "../fleet.ts";
import type { ChangeOptions, Job } from "../job.ts";

export interface ApplyOptions extends ChangeOptions, Partial<ReconcileOptions> {
  overrideExistingServiceaccounts?: boolean;
}

/** Makes each cluster match its file. A prune is off if the input has errors. */
export function applyJob(options: ApplyOptions, { errors }: Pick<Declaration, "errors">): Job {
  if (options.prune && options.owner === undefined) {
    throw new Failure(
      "usage",
      "--prune needs --owner, to say whose objects may go. Without one, they were made as --owner default.",
    );
  }
  const defaults = defaultOptions(options);
  const wanted: ReconcileOptions = {
    ...defaults,
    // What a broken document declares would look undeclared.
    prune: Boolean(options.prune) && errors.length === 0,
    claim: options.claim ?? defaults.claim,
    roles: options.roles ?? defaults.roles,
    updateWellKnownPolicies: options.updateWellKnownPolicies ?? defaults.updateWellKnownPolicies,
  };
  const { include, exclude, force = [] } = options;
  const override = options.overrideExistingServiceaccounts ? ["foreign:service-account/*"] : [];
  return {
    options: { ...options, force: [...force, ...override] },
    mayMatchNothing: wanted.prune,
    expect: (include ?? exclude) ? undefined : expectDeclared,
    goalSet: (config, snapshot) => declaredGoals(config, wanted, include !== undefined, snapshot),
  };
}
