import { EMR_ROLE, groupsBeyond, nodeTypeOf } from "../../model/access.ts";
import { addressOf, keyOf, kindOf } from "../../model/address.ts";
import { principalKey, rowKey } from "../../model/arn.ts";
import type { ClusterConfig, MappingConfig } from "../../model/config.ts";
import { optionsAt } from "../../model/ownership.ts";
import type { Position } from "../../model/plan.ts";
import { mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { whyKeptByEks } from "../cluster/kept-by-eks.ts";
import { clusterFact, type LiveCluster } from "../cluster/live.ts";
import { DECLARED, type Kind } from "../kind.ts";
import { EMR } from "../rbac/live.ts";
import {
  declaredKeys,
  leftover,
  NOT_DECLARED,
  type ScanContext,
  type ScanResult,
  UNMANAGED,
  type Unmanaged,
  watches,
} from "../common/leftovers.ts";
import { accountGoal, mappingRemovalGoal, rowGoal, type RowSpec } from "./diff.ts";
import { draftMappings } from "./export.ts";
import { awsAuthFact, effectiveRows, marksOf } from "./live.ts";
import { awsAuthPermissions } from "./permissions.ts";

export const awsAuthKind: Kind = {
  declare: ({ config, cluster, options }) => [
    ...declaredRows(config, cluster).map((row) =>
      rowGoal(row, config.authenticationMode, optionsAt({ config, options }, row.at)),
    ),
    ...declaredAccounts(config).map((account) =>
      accountGoal(
        account,
        config.authenticationMode,
        optionsAt({ config, options }, addressOf("aws-auth", account)),
      ),
    ),
  ],
  remove({ config, cluster, options }) {
    const subjects = [...declaredRows(config, cluster).map((row) => row.arn), ...declaredAccounts(config)];
    return subjects.map((subject) => mappingRemovalGoal(subject, DECLARED, options));
  },
  leftovers: (file) => [
    {
      what: "aws-auth rows",
      inFile: file.config.mappings !== undefined,
      watched: watches("mappings", file) && file.cluster.mode !== "API",
      runs: "its section",
      find: leftoverMappings,
      marks(snapshot) {
        const awsAuth = snapshot.get(awsAuthFact);
        return [...awsAuth.owners.keys()].map((key) => marksOf(awsAuth, key));
      },
    },
  ],
  export: draftMappings,
  permissions: awsAuthPermissions,
};

type DeclaredRow = RowSpec & { at: Position };

/** Every EMR mapping shares one row. */
function declaredRows(config: ClusterConfig, { partition, account }: LiveCluster): DeclaredRow[] {
  const emrRole = `arn:${partition}:iam::${account}:role/${EMR_ROLE}`;
  const rowOf = (item: MappingConfig): DeclaredRow[] => {
    if (item.type === "emr-containers") return [{ at: item.at, arn: emrRole, username: EMR }];
    return item.type === "principal" ? [item] : [];
  };
  const rows = (config.mappings ?? []).flatMap(rowOf);
  return [...new Map(rows.map((row) => [principalKey(row.arn), row])).values()];
}

function declaredAccounts({ mappings = [] }: ClusterConfig): string[] {
  return [...new Set(mappings.flatMap((item) => (item.type === "account" ? [item.account] : [])))];
}

function leftoverMappings(context: ScanContext, snapshot: Snapshot): ScanResult {
  const { config, options } = context;
  const declared = new Set(declaredKeys("aws-auth", context).map(rowKey));
  // A node repair writes a row too, and any write drops the marks that have none.
  const written = new Set(
    context.goals.flatMap(({ address }) => (kindOf(address) === "aws-auth" ? [rowKey(keyOf(address))] : [])),
  );
  const awsAuth = snapshot.get(awsAuthFact);
  const { owners, rows, accounts, faults } = awsAuth;
  const leftovers = [...owners].flatMap(([key, owner]) => {
    // A row that is not found may be in a part that cannot be parsed.
    const subject =
      rows.get(key)?.at(-1)?.arn ?? (faults.length > 0 || accounts.includes(key) ? key : undefined);
    const dropsMark = options.prune && config.mappings !== undefined && !written.has(key);
    if (owner !== options.owner || declared.has(key) || !(subject || dropsMark)) return [];
    return [leftover(mappingRemovalGoal(subject ?? key, NOT_DECLARED, options), "mappings", config)];
  });
  const counts = watches("mappings", context) && snapshot.get(clusterFact).mode !== "API";
  return { leftovers, unmanaged: counts ? unmanagedMappings(declared, context, snapshot) : [] };
}

function unmanagedMappings(declared: Set<string>, context: ScanContext, snapshot: Snapshot): Unmanaged[] {
  const { config, options } = context;
  const awsAuth = snapshot.get(awsAuthFact);
  // Where the file has only entries, a row that one of them shadows grants nothing.
  const hidden = new Set(config.mappings ? [] : declaredKeys("access-entry", context).map(principalKey));
  const isUnmanaged = (subject: string): boolean =>
    !awsAuth.owners.has(rowKey(subject)) &&
    !declared.has(rowKey(subject)) &&
    !hidden.has(principalKey(subject));
  const found = (subject: string, what: string, isKept: () => unknown): Unmanaged[] => {
    if (!isUnmanaged(subject)) return [];
    const goal = mappingRemovalGoal(subject, UNMANAGED, options);
    return [{ address: goal.address, what, goal: options.takesUnmarked && !isKept() ? goal : undefined }];
  };
  const ofRows = mapTogether(effectiveRows(awsAuth), (row) => {
    const type = nodeTypeOf(row);
    if (type && groupsBeyond(type, row.groups).length === 0) return [];
    return found(
      row.arn,
      "row",
      () => row.groups.includes("system:nodes") || whyKeptByEks(row.arn, snapshot),
    );
  });
  return [...ofRows.flat(), ...awsAuth.accounts.flatMap((account) => found(account, "account", () => false))];
}
