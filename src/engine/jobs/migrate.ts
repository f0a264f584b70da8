import { entriesMigration } from "../../migrate/access-entries.ts";
import { podIdentityMigration } from "../../migrate/pod-identity.ts";
import { podIdentityRollback } from "../../migrate/rollback.ts";
import type { AuthenticationMode } from "../../model/config.ts";
import { type ChangeOptions, type Job, optionsFor, selectionOf } from "../job.ts";

export interface PodIdentityOptions extends ChangeOptions {
  removeOidcProviderTrustRelationship?: boolean;
  rollback?: boolean;
  writeConfig?: boolean;
}

export interface EntriesOptions extends ChangeOptions {
  targetAuthenticationMode: AuthenticationMode;
  usernamePrefix?: string;
}

export function podIdentityJob(options: PodIdentityOptions): Job {
  const selection = selectionOf(options);
  const removeIrsa = options.removeOidcProviderTrustRelationship ?? false;
  const writeConfig = options.writeConfig ?? false;
  const goalsOf = options.rollback ? podIdentityRollback : podIdentityMigration;
  return {
    options,
    mayMatchNothing: true,
    // --include picks the ServiceAccounts, and all that each one needs comes along.
    selection: { ...selection, include: [] },
    goalSet: (config, snapshot) =>
      goalsOf({ config, options: optionsFor(config, options), selection, removeIrsa, writeConfig }, snapshot),
  };
}

export function entriesJob(options: EntriesOptions): Job {
  const { targetAuthenticationMode, usernamePrefix } = options;
  return {
    options,
    mayMatchNothing: true,
    goalSet: (config, snapshot) =>
      entriesMigration(
        targetAuthenticationMode,
        { ...optionsFor(config, options), usernamePrefix },
        snapshot,
      ),
  };
}
