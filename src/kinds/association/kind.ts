import { addressOf, type WorkloadKey } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { AGENT, listedAgent } from "../../model/config-parts.ts";
import { fixedGoal, type Goal, unchanged } from "../../model/goal.ts";
import { mayPrune } from "../../model/managers.ts";
import { isMigratedBy, optionsAt, OWNER_MARK } from "../../model/ownership.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { type ClusterDeclaration, DECLARED, type Kind } from "../kind.ts";
import { resolveRole } from "../role/resolve.ts";
import {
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
import { unlessItStrands } from "../workload/readiness.ts";
import { associationGoal, associationRemovalGoal, type AssociationSpec } from "./diff.ts";
import { draftAssociations } from "./export.ts";
import { associationFact, associationIndexFact, liveAssociations } from "./live.ts";
import { associationPermissions } from "./permissions.ts";

export const associationKind: Kind = {
  declare: (file) => [
    ...[...file.specs.associations.values()].map((spec) => declaredGoal(spec, file)),
    ...[...file.specs.ownedByAddons].map(([key, addon]) =>
      fixedGoal(addressOf("pod-identity", key), unchanged(`belongs to the add-on ${addon}`)),
    ),
  ],
  remove: removalGoals,
  leftovers: (file) => [
    {
      what: "associations",
      inFile: file.config.associations !== undefined,
      watched: watches("associations", file),
      runs: "always",
      find: leftoverAssociations,
      marks: (snapshot) => liveAssociations(snapshot).map(({ tags }) => tags),
    },
  ],
  export: draftAssociations,
  permissions: associationPermissions,
};

function declaredGoal(spec: AssociationSpec, file: ClusterDeclaration): Goal {
  const { config, specs } = file;
  const options = optionsAt(file, addressOf("pod-identity", spec.key));
  const goal = associationGoal(spec, options, [addressOf("addon", AGENT)]);
  // A run that has no other need of Kubernetes does not reach it for this.
  const readsAccounts = config.serviceAccounts !== undefined || specs.accounts.has(spec.key);
  return readsAccounts ? unlessItStrands(goal, listedAgent(config)) : goal;
}

function removalGoals({ specs, options }: ClusterDeclaration): Goal[] {
  const removal = (key: WorkloadKey): Goal => associationRemovalGoal(key, DECLARED, options);
  const onlyIrsa = [...specs.irsaRoles.keys()].filter((key) => !specs.associations.has(key));
  return [
    ...[...specs.associations.keys()].map(removal),
    ...onlyIrsa.map((key) =>
      onlyIfMigrated(removal(key), (now) => now.get(associationFact, key)?.tags, options),
    ),
  ];
}

function leftoverAssociations(context: ScanContext, snapshot: Snapshot): ScanResult {
  const { config, specs, options } = context;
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
  const watched = watches("associations", context) ? keys : [];
  const unmanaged = mapTogether(watched, (key) => unmanagedAssociation(key, context, snapshot) ?? []);
  return { leftovers: leftovers.flat(), unmanaged: unmanaged.flat() };
}

function unmanagedAssociation(
  key: string,
  { specs, options }: ScanContext,
  snapshot: Snapshot,
): Unmanaged | undefined {
  const live = snapshot.get(associationFact, key);
  if (!live || live.addon || OWNER_MARK in live.tags) return undefined;
  // The file gives it this role in another form: as a migrated ServiceAccount, or through an add-on.
  const declaredRoles = [
    specs.irsaRoles.get(key),
    ...specs.addons.flatMap(({ spec, irsaUsers }) => [
      spec.associations?.find((item) => item.key === key)?.role,
      irsaUsers?.includes(key) ? spec.irsaRole : undefined,
    ]),
  ];
  if (declaredRoles.some((role) => role && samePrincipal(resolveRole(role, snapshot).arn, live.roleArn)))
    return undefined;
  const goal = associationRemovalGoal(key, UNMANAGED, options);
  const mayGo = mayPrune(goal.address, live.tags, options);
  return {
    address: goal.address,
    what: `association, to the role ${live.roleArn}`,
    goal: mayGo ? goal : undefined,
  };
}
