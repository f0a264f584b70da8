import { entriesMigration } from "../../migrate/access-entries.ts";
import { podIdentityMigration } from "../../migrate/pod-identity.ts";
import type { AuthenticationMode } from "../../model/config.ts";
import { type ChangeOptions, type Job, optionsFor, selectionOf } from "../job.ts";

export interface PodIdentityOptions extends ChangeOptions {
  removeOidcProviderTrustRelationship?: boolean;
}

export interface EntriesOptions extends ChangeOptions {
  targetAuthenticationMode: AuthenticationMode;
}

export function podIdentityJob(options: PodIdentityOptions): Job {
  const selection = selectionOf(options);
  const removeIrsa = options.removeOidcProviderTrustRelationship ?? false;
  return {
    options,
    mayMatchNothing: true,
    // --include picks the ServiceAccounts, and all that each one needs comes along.
    selection: { ...selection, include: [] },
    goalSet: (config, snapshot) =>
      podIdentityMigration({ config, options: optionsFor(config, options), selection, removeIrsa }, snapshot),
  };
}

export function entriesJob(options: EntriesOptions): Job {
  return {
    options,
    mayMatchNothing: true,
    goalSet: (config, snapshot) =>
      entriesMigration(options.targetAuthenticationMode, optionsFor(config, options), snapshot),
  };
}
