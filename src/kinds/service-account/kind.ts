import { addressOf } from "../../model/address.ts";
import { samePrincipal } from "../../model/arn.ts";
import { type Goal, type ReconcileOptions, unchanged } from "../../model/goal.ts";
import { isMigratedBy, optionsAt, OWNER_MARK } from "../../model/ownership.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { isAccountOf, liveAddons } from "../addon/live.ts";
import { associationFact } from "../association/live.ts";
import { DECLARED, type Kind } from "../kind.ts";
import type { RoleSource } from "../role/spec.ts";
import {
  type Leftover,
  leftover,
  NOT_DECLARED,
  type Scan,
  type ScanContext,
  type ScanResult,
  sectionOfMigrated,
  type Unmanaged,
  watches,
} from "../common/leftovers.ts";
import { claims } from "../common/workload-specs.ts";
import { hasSupersededRole, serviceAccountGoal, removeSupersededRole } from "./diff.ts";
import { draftServiceAccounts } from "./export.ts";
import {
  annotatedRole,
  type LiveServiceAccount,
  roleWeGave,
  serviceAccountFact,
  serviceAccountIndexFact,
} from "./live.ts";
import { serviceAccountPermissions } from "./permissions.ts";
import { serviceAccountRemovalGoal } from "./remove.ts";

export const serviceAccountKind: Kind = {
  declare: (file) =>
    [...file.specs.accounts.values()].map((spec) =>
      serviceAccountGoal(spec, optionsAt(file, addressOf("service-account", spec.key))),
    ),
  remove: ({ specs, options }) =>
    [...specs.accounts.values()].map(({ key, irsa }) =>
      serviceAccountRemovalGoal({ key, reason: DECLARED, declared: { role: irsa?.role } }, options),
    ),
  leftovers(file) {
    const { config, specs, options } = file;
    const prunesAssociations = options.prune && config.associations !== undefined;
    const inFile = config.serviceAccounts !== undefined || specs.accounts.size > 0 || prunesAssociations;
    const marks: Scan["marks"] = (now) =>
      [...now.get(serviceAccountIndexFact).values()].map(({ labels }) => labels);
    const watched = watches("serviceAccounts", file);
    return [{ what: "ServiceAccounts", inFile, watched, runs: "its section", find: leftoverAccounts, marks }];
  },
  export: draftServiceAccounts,
  permissions: serviceAccountPermissions,
};

function leftoverAccounts(context: ScanContext, snapshot: Snapshot): ScanResult {
  const { specs, options } = context;
  const marked = [...snapshot.get(serviceAccountIndexFact).values()].filter(
    ({ key, labels }) =>
      labels[OWNER_MARK] === options.owner && !specs.accounts.has(key) && !specs.irsaRoles.has(key),
  );
  return {
    leftovers: mapTogether(marked, (live) => leftoverAccount(live, context, snapshot) ?? []).flat(),
    unmanaged: watches("serviceAccounts", context) ? unmanagedAccounts(context, snapshot) : [],
  };
}

/** No prune takes these: a chart or a controller would put the annotation back. */
function unmanagedAccounts({ specs }: ScanContext, snapshot: Snapshot): Unmanaged[] {
  const annotated = [...snapshot.get(serviceAccountIndexFact).values()].filter(
    (live) =>
      annotatedRole(live) &&
      !(OWNER_MARK in live.labels) &&
      !specs.irsaRoles.has(live.key) &&
      !specs.associations.has(live.key),
  );
  const addons = annotated.length > 0 ? attemptOr(() => liveAddons(snapshot), []) : [];
  const belongsToAddon = (live: LiveServiceAccount): boolean =>
    addons.some(
      (addon) =>
        samePrincipal(addon.irsaRoleArn, annotatedRole(live)) && isAccountOf(addon, live.key, snapshot),
    );
  return annotated
    .filter((live) => !belongsToAddon(live))
    .map((live) => ({
      address: addressOf("service-account", live.key),
      what: `ServiceAccount, annotated with the role ${annotatedRole(live)}`,
    }));
}

function leftoverAccount(
  live: LiveServiceAccount,
  context: ScanContext,
  snapshot: Snapshot,
): Leftover | undefined {
  const { config, specs, options } = context;
  const { key } = live;
  const addon = specs.addons.find((plan) => claims(plan, key))?.spec;
  const declared = specs.associations.get(key) ?? addon?.associations?.find((item) => item.key === key);
  if (declared) {
    if (!hasSupersededRole(live, declared.role, options, snapshot)) return undefined;
    return leftover(supersededRoleGoal(key, declared.role, options), "serviceAccounts", config);
  }
  if (addon || specs.ownedByAddons.has(key)) return undefined;
  const goal = serviceAccountRemovalGoal({ key, reason: NOT_DECLARED }, options);
  if (roleWeGave(live)) return leftover(goal, "serviceAccounts", config);
  const tags = snapshot.get(associationFact, key)?.tags;
  if (tags && isMigratedBy(tags, options))
    return leftover(goal, sectionOfMigrated(config, "associations", "serviceAccounts"), config);
  // With no annotation, it may be a migrated one from a file that has only iam.serviceAccounts.
  const served = !config.serviceAccounts && tags && tags[OWNER_MARK] !== options.owner;
  return leftover(goal, served ? "serviceAccounts" : "associations", config);
}

/** Removes the IRSA annotation of a ServiceAccount that now has an association with another role. */
function supersededRoleGoal(key: string, role: RoleSource, options: ReconcileOptions): Goal {
  return {
    address: addressOf("service-account", key),
    needs: [],
    removes: true,
    describedBy: [serviceAccountFact],
    decide(snapshot) {
      const live = snapshot.get(serviceAccountFact, key);
      return live && hasSupersededRole(live, role, options, snapshot)
        ? removeSupersededRole(live, options, snapshot)
        : unchanged("matches");
    },
  };
}
