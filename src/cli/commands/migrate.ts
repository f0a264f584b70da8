import type { Job } from "../../engine/job.ts";
import {
  type EntriesOptions,
  entriesJob,
  type PodIdentityOptions,
  podIdentityJob,
} from "../../engine/jobs/migrate.ts";
import { Failure } from "../../model/failure.ts";
import type { ChangeFlags } from "../flags.ts";
import { runJob } from "../reconcile.ts";
import { withSession } from "../session.ts";

export type PodIdentityFlags = ChangeFlags & PodIdentityOptions;
export type EntriesFlags = ChangeFlags & EntriesOptions;

export function migratePodIdentityCommand(flags: PodIdentityFlags): Promise<number> {
  return migrate(flags, podIdentityJob(flags));
}

export function migrateEntriesCommand(flags: EntriesFlags): Promise<number> {
  return migrate(flags, entriesJob(flags));
}

function migrate(flags: ChangeFlags, job: Job): Promise<number> {
  const { writeConfig, configFile } = flags;
  if (writeConfig && (!configFile || configFile.includes("-"))) {
    throw new Failure(
      "usage",
      "--write-config needs -f with a file to write to, and cannot take standard input.",
    );
  }
  return withSession(flags, "files or cluster", (session) => runJob(session, flags, job));
}
