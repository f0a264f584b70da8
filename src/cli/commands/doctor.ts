import { CANARY, CANARY_NAMESPACE } from "../../doctor/canary-config.ts";
import { redactedRun } from "../../doctor/canary-report.ts";
import { allChecked, hasFault } from "../../doctor/checks.ts";
import { renderCanaryText, renderDoctorMarkdown, renderDoctorText } from "../../doctor/render.ts";
import { runCanary } from "../../engine/doctor/canary.ts";
import { type DoctorOptions, doctorFleet } from "../../engine/doctor/doctor.ts";
import type { Screen } from "../../inspect/render/layout.ts";
import { Failure, runErrorOf } from "../../model/failure.ts";
import { EXIT } from "../exit-codes.ts";
import type { SessionFlags } from "../flags.ts";
import { printErrors, printJson, textOptions } from "../print.ts";
import { type Session, withSession } from "../session.ts";
import { proseWidth } from "../streams.ts";

declare const IDRECON_VERSION: string;

export interface DoctorFlags extends SessionFlags, DoctorOptions {
  canary?: boolean;
  approve?: boolean;
}

const NOT_APPROVED = `Nothing was changed. With --approve, the canary makes, changes and deletes roles with no permissions, ServiceAccounts and associations named ${CANARY_NAMESPACE}/${CANARY}-*, and an access entry with no policy.`;

export function doctorCommand(flags: DoctorFlags): Promise<number> {
  if (flags.approve && !flags.canary)
    throw new Failure("usage", "--approve goes with --canary. Without it, doctor writes nothing.");
  if (flags.canary && flags.output === "markdown")
    throw new Failure("usage", "The canary prints text or json. Leave out -o, or give -o json.");
  if (flags.canary) return canaryCommand({ ...flags, anonymous: true });
  return withSession(flags, "files or cluster", (session) => diagnose(session, flags));
}

async function canaryCommand(flags: DoctorFlags): Promise<number> {
  try {
    return await withSession(flags, "files or cluster", (session) => canary(session, flags));
  } catch (error) {
    printErrors([runErrorOf(error)], flags);
    return EXIT.failed;
  }
}

function screenOf(flags: DoctorFlags): Screen {
  return { ...textOptions(flags), width: proseWidth(process.stdout) };
}

async function diagnose({ fleet, progress }: Session, flags: DoctorFlags): Promise<number> {
  const report = await doctorFleet(fleet, flags);
  progress.close();
  if (report.clusters.length === 0) printErrors(report.errors, flags);
  else if (flags.output === "json") printJson(report);
  else if (flags.output === "markdown") process.stdout.write(renderDoctorMarkdown(report));
  else process.stdout.write(renderDoctorText(report, screenOf(flags)));

  const links = report.clusters.flatMap((cluster) => cluster.links);
  if (report.errors.length > 0) return EXIT.failed;
  // A failed check leaves those that rest on it unmade, so it comes first.
  if (hasFault(links)) return EXIT.pending;
  return allChecked(links) ? EXIT.ok : EXIT.failed;
}

async function canary({ fleet, progress }: Session, flags: DoctorFlags): Promise<number> {
  const [config, ...others] = fleet.configs;
  if (fleet.errors.length > 0) {
    printErrors(fleet.errors, flags);
    return EXIT.failed;
  }
  if (!config || others.length > 0)
    throw new Failure("usage", "The canary runs on one cluster. Pick it with --cluster.");

  const approved = flags.approve ?? false;
  const run = await runCanary(config, fleet.connection, {
    approved,
    onEvent: (event) => progress.onEvent(event),
    onStage: (name) => progress.log(`Canary: ${name}`),
  });
  if (!approved) progress.log(NOT_APPROVED);
  progress.close();
  if (flags.output === "json") {
    printJson({
      formatVersion: 1,
      version: IDRECON_VERSION,
      node: process.version,
      errors: [],
      clusters: [redactedRun(run)],
    });
  } else {
    process.stdout.write(renderCanaryText(config.name, run, screenOf(flags)));
  }
  if (!approved || hasFault(run.steps)) return EXIT.pending;
  return allChecked(run.steps) ? EXIT.ok : EXIT.failed;
}
