import { emrNamespaces } from "../../model/config-parts.ts";
import { optionsAt } from "../../model/ownership.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { awsAuthFact, effectiveRows } from "../aws-auth/live.ts";
import { DECLARED, type Kind, none } from "../kind.ts";
import { leftover, NOT_DECLARED, type ScanContext, type ScanResult } from "../common/leftovers.ts";
import { rbacAddress, rbacGoal, rbacRemovalGoal } from "./diff.ts";
import { EMR, markedRbacFact } from "./live.ts";
import { rbacPermissions } from "./permissions.ts";

/** EMR's Role and RoleBinding in one namespace. They are exported with its row, by `aws-auth`. */
export const rbacKind: Kind = {
  declare: (file) =>
    emrNamespaces(file.config).map((namespace) =>
      rbacGoal(namespace, optionsAt(file, rbacAddress(namespace))),
    ),
  remove: ({ config, options }) =>
    emrNamespaces(config).map((namespace) => rbacRemovalGoal(namespace, DECLARED, options)),
  leftovers: ({ config }) => [
    { what: "RBAC objects", inFile: config.mappings !== undefined, runs: "its section", find: leftoverRbac },
  ],
  export: none,
  permissions: rbacPermissions,
};

function leftoverRbac({ config, options, goals }: ScanContext, snapshot: Snapshot): ScanResult {
  // Listing takes rights in every namespace, so only a prune does it where there is no sign of EMR.
  const usesEmr = (): boolean =>
    effectiveRows(snapshot.get(awsAuthFact)).some(({ username }) => username === EMR);
  if (!options.prune && !attemptOr(usesEmr, false)) return { leftovers: [] };
  const leftovers = snapshot
    .get(markedRbacFact, options.owner)
    .filter((namespace) => !goals.some(({ address }) => address === rbacAddress(namespace)))
    .map((namespace) => leftover(rbacRemovalGoal(namespace, NOT_DECLARED, options), "mappings", config));
  return { leftovers };
}
