import { STANDARD } from "../../model/access.ts";
import { addressOf } from "../../model/address.ts";
import { hasServiceRolePath, principalKey } from "../../model/arn.ts";
import { mappedPrincipals } from "../../model/config-parts.ts";
import type { Goal } from "../../model/goal.ts";
import { mayPrune } from "../../model/managers.ts";
import { isMigratedBy, optionsAt, OWNER_MARK, ownerMark } from "../../model/ownership.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { whyKeptByEks } from "../cluster/kept-by-eks.ts";
import { type ClusterDeclaration, DECLARED, type Kind } from "../kind.ts";
import { declaredRoleFinder, specsAmong } from "../role/sources.ts";
import { roleAddress } from "../role/spec.ts";
import {
  declaredKeys,
  leftover,
  NOT_DECLARED,
  type ScanContext,
  type ScanResult,
  sectionOfMigrated,
  UNMANAGED,
  type Unmanaged,
  watches,
} from "../common/leftovers.ts";
import { onlyIfMigrated } from "../common/migrated.ts";
import { withDeadStackCleanup } from "./dead-stack.ts";
import { entryGoal } from "./diff.ts";
import { draftEntries } from "./export.ts";
import { entryFact, entryIndex, entryPrincipals, type LiveEntry } from "./live.ts";
import { entryPermissions } from "./permissions.ts";
import { entryRemovalGoal } from "./remove.ts";

export const entryKind: Kind = {
  declare: entryGoals,
  remove: removalGoals,
  leftovers: (file) => [
    {
      what: "access entries",
      inFile: file.config.accessEntries !== undefined,
      watched: watches("accessEntries", file),
      runs: "always",
      find: leftoverEntries,
      marks: (snapshot) => listedEntries(entryPrincipals(snapshot), snapshot).map(({ tags }) => tags),
    },
  ],
  export: draftEntries,
  permissions: entryPermissions,
};

function entryGoals({ config, specs, options, cluster }: ClusterDeclaration): Goal[] {
  const declaredRoleAt = declaredRoleFinder(specsAmong(specs.sources), cluster);
  const modePlanned = (config.authenticationMode ?? "CONFIG_MAP") !== "CONFIG_MAP";
  return (config.accessEntries ?? []).map((entry) => {
    const role = declaredRoleAt(entry.principalArn);
    const madeBy = role && [roleAddress(role)];
    const own = optionsAt({ config, options }, entry.at);
    const goal = entryGoal({ ...entry, marks: ownerMark(own), modePlanned, madeBy }, own);
    return withDeadStackCleanup(goal, entry.principalArn);
  });
}

function removalGoals({ config, options }: ClusterDeclaration): Goal[] {
  const declared = (config.accessEntries ?? []).map(({ principalArn }) => principalArn);
  const taken = new Set(declared.map(principalKey));
  const onlyMapped = mappedPrincipals(config).filter((arn) => !taken.has(principalKey(arn)));
  const removal = (arn: string): Goal => entryRemovalGoal(arn, DECLARED, options);
  const tagsOf = (arn: string) => (snapshot: Snapshot) =>
    listedEntries(entryIndex(snapshot).get(principalKey(arn)) ?? [], snapshot)[0]?.tags;
  return [
    ...declared.map(removal),
    ...onlyMapped.map((arn) => onlyIfMigrated(removal(arn), tagsOf(arn), options)),
  ];
}

function listedEntries(arns: string[], snapshot: Snapshot): Omit<LiveEntry, "policies">[] {
  return mapTogether(arns, (arn) => snapshot.get(entryFact, arn) ?? []).flat();
}

function leftoverEntries(context: ScanContext, snapshot: Snapshot): ScanResult {
  const { config, options } = context;
  const declared = new Set(declaredKeys("access-entry", context).map(principalKey));
  const arns = [...entryIndex(snapshot)].flatMap(([key, spellings]) => (declared.has(key) ? [] : spellings));
  const entries = listedEntries(arns, snapshot);
  const mapped = new Set(mappedPrincipals(config).map(principalKey));
  const unmanaged = entries.filter(
    ({ type, tags, principalArn }) =>
      watches("accessEntries", context) &&
      type === STANDARD &&
      !(OWNER_MARK in tags) &&
      !hasServiceRolePath(principalArn),
  );
  return {
    leftovers: entries.flatMap(({ principalArn, tags }) => {
      const migrated = isMigratedBy(tags, options);
      if (tags[OWNER_MARK] !== options.owner || (migrated && mapped.has(principalKey(principalArn))))
        return [];
      const section = migrated ? sectionOfMigrated(config, "accessEntries", "mappings") : "accessEntries";
      return [leftover(entryRemovalGoal(principalArn, NOT_DECLARED, options), section, config)];
    }),
    unmanaged: mapTogether(unmanaged, (entry) => unmanagedEntry(entry, mapped, context, snapshot)),
  };
}

function unmanagedEntry(
  { principalArn, tags }: Omit<LiveEntry, "policies">,
  mapped: Set<string>,
  { options }: ScanContext,
  snapshot: Snapshot,
): Unmanaged {
  const address = addressOf("access-entry", principalArn);
  const mayGo =
    mayPrune(address, tags, options) &&
    // A migration may have made it from that row.
    !mapped.has(principalKey(principalArn)) &&
    !whyKeptByEks(principalArn, snapshot);
  return {
    address,
    what: "entry",
    goal: mayGo ? entryRemovalGoal(principalArn, UNMANAGED, options) : undefined,
  };
}
