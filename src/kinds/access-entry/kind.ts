import { STANDARD } from "../../model/access.ts";
import { addressOf } from "../../model/address.ts";
import { isServiceLinkedRole, principalKey } from "../../model/arn.ts";
import type { Goal } from "../../model/goal.ts";
import { OWNER_MARK, ownerMark } from "../../model/ownership.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { type Declaration, DECLARED, type Kind } from "../kind.ts";
import { declaredRoleFinder, specsAmong } from "../role/sources.ts";
import { roleAddress } from "../role/spec.ts";
import {
  declaredKeys,
  type Found,
  leftAlone,
  leftover,
  NOT_DECLARED,
  type ScanContext,
} from "../shared/leftovers.ts";
import { entryGoal } from "./diff.ts";
import { draftEntries } from "./export.ts";
import { entryFact, entryIndex } from "./live.ts";
import { entryPermissions } from "./permissions.ts";
import { entryRemovalGoal } from "./remove.ts";

export const entryKind: Kind = {
  declare: entryGoals,
  remove: ({ config, options }) =>
    (config.accessEntries ?? []).map((entry) => entryRemovalGoal(entry.principalArn, DECLARED, options)),
  leftovers: ({ config }) => [
    {
      what: "access entries",
      inFile: config.accessEntries !== undefined,
      runs: "always",
      find: leftoverEntries,
    },
  ],
  export: draftEntries,
  permissions: entryPermissions,
};

function entryGoals({ config, specs, options, cluster }: Declaration): Goal[] {
  const declaredRoleAt = declaredRoleFinder(specsAmong(specs.sources), cluster);
  const modePlanned = (config.authenticationMode ?? "CONFIG_MAP") !== "CONFIG_MAP";
  return (config.accessEntries ?? []).map((entry) => {
    const role = declaredRoleAt(entry.principalArn);
    const madeBy = role && [roleAddress(role)];
    return entryGoal({ ...entry, marks: ownerMark(options), modePlanned, madeBy }, options);
  });
}

function leftoverEntries(context: ScanContext, snapshot: Snapshot): Found {
  const { config, options } = context;
  const declared = new Set(declaredKeys("access-entry", context).map(principalKey));
  const arns = [...entryIndex(snapshot)].flatMap(([key, spellings]) => (declared.has(key) ? [] : spellings));
  const entries = mapTogether(arns, (arn) => snapshot.get(entryFact, arn) ?? []).flat();
  const unmanaged = entries.filter(
    ({ type, tags, principalArn }) =>
      config.accessEntries &&
      type === STANDARD &&
      !(OWNER_MARK in tags) &&
      !isServiceLinkedRole(principalArn),
  );
  return {
    leftovers: entries
      .filter(({ tags }) => tags[OWNER_MARK] === options.owner)
      .map(({ principalArn }) =>
        leftover(entryRemovalGoal(principalArn, NOT_DECLARED, options), "accessEntries", config),
      ),
    findings: unmanaged.map(({ principalArn }) =>
      leftAlone(addressOf("access-entry", principalArn), "entry"),
    ),
  };
}
