import { entriesMigration } from "../../migrate/access-entries.ts";
import { podIdentityMigration } from "../../migrate/pod-identity.ts";
import type { AuthenticationMode } from "../../model/config.ts";
import { Failure } from "../../model/failure.ts";
import { defaultOptions } from "../../model/goal.ts";
import type { ChangeFlags } from "../flags.ts";
import { carryOut, type Job, selectionOf } from "../reconcile.ts";
import { withSession } from "../session.ts";

export interface PodIdentityFlags extends ChangeFlags {
  removeOidcProviderTrustRelationship?: boolean;
}

export interface EntriesFlags extends ChangeFlags {
  targetAuthenticationMode: AuthenticationMode;
}

export function migratePodIdentityCommand(flags: PodIdentityFlags): Promise<number> {
  const selection = selectionOf(flags);
  const removeIrsa = flags.removeOidcProviderTrustRelationship ?? false;
  return migrate({
    flags,
    // --include picks the ServiceAccounts, and all that each one needs comes along.
    selection: { ...selection, include: [] },
    goalSet: (config, snapshot) =>
      podIdentityMigration({ config, options: defaultOptions(flags), selection, removeIrsa }, snapshot),
  });
}

export function migrateEntriesCommand(flags: EntriesFlags): Promise<number> {
  return migrate({
    flags,
    selection: selectionOf(flags),
    goalSet: (_config, snapshot) =>
      entriesMigration(flags.targetAuthenticationMode, defaultOptions(flags), snapshot),
  });
}

function migrate(job: Job): Promise<number> {
  const { writeConfig, configFile } = job.flags;
  if (writeConfig && (!configFile || configFile.includes("-"))) {
    throw new Failure(
      "usage",
      "--write-config needs -f with a file to write to, and cannot take standard input.",
    );
  }
  return withSession(job.flags, "files or cluster", (session) =>
    carryOut(session, { ...job, mayMatchNothing: true }),
  );
}
