import { addressOf } from "../../model/address.ts";
import { AGENT } from "../../model/config-parts.ts";
import { fixedGoal, unchanged } from "../../model/goal.ts";
import { OWNER_MARK } from "../../model/ownership.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { DECLARED, type Kind } from "../kind.ts";
import { type Found, leftover, NOT_DECLARED, type ScanContext } from "../shared/leftovers.ts";
import { associationGoal, associationRemovalGoal } from "./diff.ts";
import { draftAssociations } from "./export.ts";
import { associationFact, associationIndexFact } from "./live.ts";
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
  remove: ({ specs, options }) =>
    [...specs.associations.keys()].map((key) => associationRemovalGoal(key, DECLARED, options)),
  leftovers: ({ config }) => [
    {
      what: "associations",
      inFile: config.associations !== undefined,
      runs: "always",
      find: leftoverAssociations,
    },
  ],
  export: draftAssociations,
  permissions: associationPermissions,
};

function leftoverAssociations({ config, specs, options }: ScanContext, snapshot: Snapshot): Found {
  const keys = [...snapshot.get(associationIndexFact).keys()].filter(
    (key) => !specs.associations.has(key) && !specs.ownedByAddons.has(key),
  );
  const leftovers = mapTogether(keys, (key) => {
    const live = snapshot.get(associationFact, key);
    if (live?.tags[OWNER_MARK] !== options.owner || live.addon) return [];
    return [leftover(associationRemovalGoal(key, NOT_DECLARED, options), "associations", config)];
  });
  return { leftovers: leftovers.flat() };
}
