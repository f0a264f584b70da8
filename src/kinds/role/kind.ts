import type { Address } from "../../model/address.ts";
import { optionsAt } from "../../model/ownership.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { workloadRolesFact } from "../iam/live.ts";
import { DECLARED, type Kind, none } from "../kind.ts";
import {
  type Leftover,
  leftover,
  NOT_DECLARED,
  type ScanContext,
  type ScanResult,
} from "../common/leftovers.ts";
import { clusterOfStack, clusterStacksFact } from "../stack/live.ts";
import { roleGoal } from "./diff.ts";
import { handOverGoal, successorOf } from "./hand-over.ts";
import { locateRole } from "./locate.ts";
import { identityOfDirectRole } from "./names.ts";
import { rolePermissions } from "./permissions.ts";
import { roleRemovalGoal } from "./remove.ts";
import { specsAmong } from "./sources.ts";
import { formerIdentity, mayInherit, roleAddress } from "./spec.ts";
import { markedDirectRoles, type MarkedRole, markedShares, markedStacks, sectionOf } from "./undeclared.ts";

export const roleKind: Kind = {
  // An add-on's roles are declared with the add-on.
  declare: (file) =>
    specsAmong(file.specs.sources)
      .filter(({ addon }) => !addon)
      .map((spec) => roleGoal(spec, optionsAt(file, roleAddress(spec)))),
  remove: ({ specs, options }, run) =>
    specsAmong(specs.sources).map((spec) =>
      roleRemovalGoal(
        { identity: spec, reason: DECLARED, locate: (now) => locateRole(spec, now), run },
        options,
      ),
    ),
  leftovers({ config, options, cluster }) {
    const inFile = Boolean(config.serviceAccounts ?? config.associations ?? config.addons);
    return [
      {
        what: "role stacks",
        inFile,
        runs: "always",
        find: (context, now) => leftoverRoles(markedStacks(options, now), context, now),
        marks: (now) =>
          now
            .get(clusterStacksFact)
            .filter((stack) => clusterOfStack(stack) === cluster.name)
            .map(({ tags }) => tags),
      },
      {
        what: "roles",
        inFile,
        runs: "pruning",
        find: (context, now) => ({
          leftovers: [
            ...leftoverRoles(markedDirectRoles(options, now), context, now).leftovers,
            ...leftoverShares(context, now),
          ],
        }),
        marks: (now) =>
          now
            .get(workloadRolesFact)
            .map(({ tags }) => tags)
            .filter((tags) => identityOfDirectRole(tags, cluster)),
      },
    ];
  },
  // A file declares a role inside the entry that uses it, so those kinds export it, through `export.ts`.
  export: none,
  permissions: rolePermissions,
};

function leftoverShares({ config, specs, options, run }: ScanContext, snapshot: Snapshot): Leftover[] {
  const declared = new Set(specsAmong(specs.sources).map(roleAddress));
  return markedShares(options, snapshot)
    .filter(({ identity }) => !declared.has(roleAddress(identity)))
    .map((share) => {
      const goal = roleRemovalGoal({ ...share, reason: NOT_DECLARED, file: config, run }, options);
      return leftover(goal, sectionOf(share, config), config);
    });
}

function leftoverRoles(
  marked: MarkedRole[],
  { config, specs, options, run }: ScanContext,
  snapshot: Snapshot,
): ScanResult {
  const roles = specsAmong(specs.sources);
  const declared = new Set(roles.map(roleAddress));
  // The roles that a blocked add-on would use by default are not known.
  const blockedAddons = specs.addons.filter(({ verdict }) => verdict?.blocked).map(({ spec }) => spec.name);
  const isInherited = (address: Address): boolean =>
    roles.some((spec) => {
      if (!mayInherit(spec) || roleAddress(formerIdentity(spec)) !== address) return false;
      const location = locateRole(spec, snapshot);
      return "inherited" in location && location.inherited;
    });
  const leftovers = mapTogether(marked, (role) => {
    const { identity, locate } = role;
    const { addon = "" } = identity;
    const address = roleAddress(identity);
    if (declared.has(address) || blockedAddons.includes(addon.toLowerCase()) || isInherited(address))
      return [];
    const heir = successorOf(role, roles, snapshot);
    const goal = heir
      ? handOverGoal(role, heir, run, options)
      : roleRemovalGoal({ identity, reason: NOT_DECLARED, locate, file: config, run }, options);
    return [leftover(goal, sectionOf(role, config), config)];
  });
  return { leftovers: leftovers.flat() };
}
