import { Failure } from "../../model/failure.ts";
import { type ReconcileOptions, defaultOptions } from "../../model/goal.ts";
import { declaredGoals } from "../../planner/goals/declared.ts";
import { expectDeclared } from "../../planner/goals/expected.ts";
import { EXIT } from "../exit-codes.ts";
import type { ApplyFlags } from "../flags.ts";
import { carryOut, type Job, selectionOf, showPlan } from "../reconcile.ts";
import { type Session, withSession } from "../session.ts";

export function planCommand(flags: ApplyFlags): Promise<number> {
  const pendingCode = flags.detailedExitcode ? EXIT.pending : EXIT.ok;
  return withSession(flags, "files", (session) => showPlan(session, jobOf(flags, session), pendingCode));
}

export function applyCommand(flags: ApplyFlags): Promise<number> {
  return withSession(flags, "files", (session) => carryOut(session, jobOf(flags, session)));
}

function jobOf(flags: ApplyFlags, { input, progress }: Session): Job {
  if (flags.prune && flags.owner === undefined) {
    throw new Failure(
      "usage",
      "--prune needs --owner, to say whose objects may go. Without one, they were made as --owner default.",
    );
  }
  // What a broken document declares would look undeclared.
  const prune = Boolean(flags.prune) && input.errors.length === 0;
  if (flags.prune && !prune) progress.log("--prune is off for this run, as the input has errors.");
  const options: ReconcileOptions = {
    ...defaultOptions(flags),
    prune,
    claim: flags.claim ?? false,
    roles: flags.roles,
    updateWellKnownPolicies: flags.updateWellKnownPolicies ?? false,
  };
  const override = flags.overrideExistingServiceaccounts ? ["foreign:service-account/*"] : [];
  return {
    flags: { ...flags, force: [...(flags.force ?? []), ...override] },
    selection: selectionOf(flags),
    mayMatchNothing: prune,
    expect: (flags.include ?? flags.exclude) ? undefined : expectDeclared,
    goalSet: (config, snapshot) => declaredGoals(config, options, flags.include !== undefined, snapshot),
  };
}
