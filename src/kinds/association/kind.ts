import { addressOf, type WorkloadKey } from "../../model/address.ts";
import { AGENT } from "../../model/config-parts.ts";
import { fixedGoal, type Goal, unchanged } from "../../model/goal.ts";
import { isMigratedBy, OWNER_MARK } from "../../model/ownership.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { type Declaration, DECLARED, type Kind } from "../kind.ts";
import {
  type Found,
  leftover,
  NOT_DECLARED,
  type ScanContext,
  sectionOfMigrated,
} from "../shared/leftovers.ts";
import { onlyIfMigrated } from "../shared/migrated.ts";
import { associationGoal, associationRemovalGoal } from "./diff.ts";
import { draftAssociations } from "./export.ts";
import { associationFact, associationIndexFact, liveAssociations } from "./live.ts";
import { associationPermissions } from "./permissions.ts";

export const associationKind: Kind = {
  declare: ({ specs, options }) => [
    ...[...specs.associations.values()].map((spec) =>
      associationGoal(spec, options, [addressOf("addon", AGENT)]),
    ),
    ...[...specs.ownedByAddons].map(([key, addon]) =>
      fixedGoal(addressOf("pod-identity", key), unchanged(`belongs to the add-on ${addon}`)),
    ),
  ],
  remove: removalGoals,
  leftovers: ({ config }) => [
    {
      what: "associations",
      inFile: config.associations !== undefined,
      runs: "always",
      find: leftoverAssociations,
      marks: (snapshot) => liveAssociations(snapshot).map(({ tags }) => tags),
    },
  ],
  export: draftAssociations,
  permissions: associationPermissions,
};

function removalGoals({ specs, options }: Declaration): Goal[] {
  const removal = (key: WorkloadKey): Goal => associationRemovalGoal(key, DECLARED, options);
  const onlyIrsa = [...specs.irsaRoles.keys()].filter((key) => !specs.associations.has(key));
  return [
    ...[...specs.associations.keys()].map(removal),
    ...onlyIrsa.map((key) =>
      onlyIfMigrated(removal(key), (now) => now.get(associationFact, key)?.tags, options),
    ),
  ];
}

function leftoverAssociations({ config, specs, options }: ScanContext, snapshot: Snapshot): Found {
  const keys = [...snapshot.get(associationIndexFact).keys()].filter(
    (key) => !specs.associations.has(key) && !specs.ownedByAddons.has(key),
  );
  const leftovers = mapTogether(keys, (key) => {
    const live = snapshot.get(associationFact, key);
    if (live?.tags[OWNER_MARK] !== options.owner || live.addon) return [];
    const migrated = isMigratedBy(live.tags, options);
    if (migrated && specs.irsaRoles.has(key)) return [];
    const section = migrated ? sectionOfMigrated(config, "associations", "serviceAccounts") : "associations";
    return [leftover(associationRemovalGoal(key, NOT_DECLARED, options), section, config)];
  });
  return { leftovers: leftovers.flat() };
}
