import type { Approval, Host } from "../engine/host.ts";
import type { Job } from "../engine/job.ts";
import { planFleet } from "../engine/plan-fleet.ts";
import { run } from "../engine/run.ts";
import type { Report } from "../model/plan.ts";
import { withoutRepeats } from "../report/repeats.ts";
import { verdictOf } from "../report/summary.ts";
import { renderPlanText } from "../report/text.ts";
import { wrapLines } from "../report/wrap.ts";
import { EXIT } from "./exit-codes.ts";
import type { ChangeFlags } from "./flags.ts";
import { printReport, textOptions } from "./print.ts";
import { canAsk } from "./prompt.ts";
import { annotate, withFailOn } from "./pull-request.ts";
import { askForApproval, readSavedPlan, savePlan } from "./review.ts";
import type { Session } from "./session.ts";
import { proseWidth } from "./streams.ts";

interface Plan {
  report: Report;
  pending: boolean;
}

/** Prints the plan. `pendingCode` is the exit code for a complete plan that has changes. */
export async function showPlan(
  { fleet }: Session,
  flags: ChangeFlags,
  job: Job,
  pendingCode: number,
): Promise<number> {
  const plan = await planFleet(fleet, job);
  if (flags.out !== undefined) await savePlan(flags.out, plan.report);
  printReport(plan.report, flags, "plan", fleet.configs);
  return conclude(plan.report, flags, fleet, planExitCode(plan, pendingCode));
}

/** Runs the job with the terminal as its host, and prints what came of it. */
export async function runJob(session: Session, flags: ChangeFlags, job: Job): Promise<number> {
  const { fleet, progress } = session;
  const saved = flags.plan === undefined ? undefined : await readSavedPlan(flags.plan);
  const host = new TerminalHost(session, flags);
  const outcome = await run(fleet, job, host, saved);

  if (!outcome.applied) {
    if (!host.printedPlan) printReport(outcome.report, flags, "plan", fleet.configs);
    const advice = flags.approve || host.asked ? "" : " Add --approve to go ahead.";
    if (outcome.pending) progress.log(`Nothing was changed.${advice}`);
    return conclude(outcome.report, flags, fleet, planExitCode(outcome, EXIT.pending));
  }
  progress.close();
  if (host.printedPlan) {
    process.stdout.write("\n");
    printReport(withoutRepeats(outcome.report, host.printedPlan), flags, "result", fleet.configs);
  } else printReport(outcome.report, flags, "plan", fleet.configs);
  const { complete } = verdictOf(outcome.report, true);
  return conclude(outcome.report, flags, fleet, complete ? EXIT.ok : EXIT.failed);
}

function conclude(
  report: Report,
  flags: ChangeFlags,
  { configs }: Session["fleet"],
  exitCode: number,
): number {
  // A report with no cluster was annotated as its errors were printed.
  if (report.clusters.length > 0) annotate(report, flags, configs);
  return withFailOn(exitCode, report, flags);
}

function planExitCode({ report, pending }: Plan, pendingCode: number): number {
  if (!verdictOf(report, false).complete) return EXIT.failed;
  return pending ? pendingCode : EXIT.ok;
}

class TerminalHost implements Host {
  /** The plan, if it is on standard output already. */
  printedPlan?: Report;
  asked = false;
  readonly onEvent: Host["onEvent"];
  readonly saveEdits: Host["saveEdits"];
  private readonly session: Session;
  private readonly flags: ChangeFlags;

  constructor(session: Session, flags: ChangeFlags) {
    const { input, progress } = session;
    this.session = session;
    this.flags = flags;
    this.onEvent = (event) => progress.onEvent(event);
    if (!flags.writeConfig) return;
    this.saveEdits = async (config, edits) => {
      const { writeConfig } = await import("./write-config.ts");
      await writeConfig(input, config, edits, (name) => progress.log(`Updated ${name}.`));
    };
  }

  async approve({ report, pending }: Plan): Promise<Approval> {
    const { flags } = this;
    const { lifetime } = this.session.fleet.connection;
    this.asked = !flags.approve && pending && canAsk() && !lifetime.stopped;
    if (!flags.approve && !this.asked) return "withheld";

    if (pending && flags.output === "text") this.printedPlan = report;
    if (this.printedPlan) printReport(report, flags, "plan", this.session.fleet.configs);
    else if (this.asked) {
      const text = renderPlanText(report, textOptions(flags, process.stderr));
      process.stderr.write(wrapLines(text, proseWidth(process.stderr)));
    }
    if (this.asked && !(await askForApproval(lifetime))) return "withheld";
    if (this.printedPlan) process.stdout.write("\n");
    return this.asked ? "as shown" : "in advance";
  }
}
