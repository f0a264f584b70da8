import type { Job } from "../../engine/job.ts";
import { applyJob } from "../../engine/jobs/apply.ts";
import { EXIT } from "../exit-codes.ts";
import type { ApplyFlags } from "../flags.ts";
import { carryOut, showPlan } from "../reconcile.ts";
import { type Session, withSession } from "../session.ts";

export function planCommand(flags: ApplyFlags): Promise<number> {
  const pendingCode = flags.detailedExitcode ? EXIT.pending : EXIT.ok;
  return withSession(flags, "files", (session) =>
    showPlan(session, flags, jobOf(flags, session), pendingCode),
  );
}

export function applyCommand(flags: ApplyFlags): Promise<number> {
  return withSession(flags, "files", (session) => carryOut(session, flags, jobOf(flags, session)));
}

function jobOf(flags: ApplyFlags, { fleet, progress }: Session): Job {
  const job = applyJob(flags, fleet);
  if (flags.prune && fleet.errors.length > 0)
    progress.log("--prune is off for this run, as the input has errors.");
  return job;
}
