import type { Job } from "../../engine/job.ts";
import { applyJob, whyPruneIsOff } from "../../engine/jobs/apply.ts";
import { EXIT } from "../exit-codes.ts";
import type { ApplyFlags } from "../flags.ts";
import { runJob, showPlan } from "../reconcile.ts";
import { type Session, withSession } from "../session.ts";

export function planCommand(flags: ApplyFlags): Promise<number> {
  const pendingCode = flags.detailedExitcode ? EXIT.pending : EXIT.ok;
  return withSession(flags, "files", (session) =>
    showPlan(session, flags, jobOf(flags, session), pendingCode),
  );
}

export function applyCommand(flags: ApplyFlags): Promise<number> {
  return withSession(flags, "files", (session) => runJob(session, flags, jobOf(flags, session)));
}

function jobOf(flags: ApplyFlags, { fleet, progress }: Session): Job {
  const job = applyJob(flags, fleet);
  const obstacle = flags.prune && whyPruneIsOff(fleet);
  if (obstacle) progress.log(`--prune is off for this run, as ${obstacle}.`);
  return job;
}
