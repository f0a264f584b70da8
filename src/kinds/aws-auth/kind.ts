import { nodeTypeOf } from "../../model/access.ts";
import { addressOf, keyOf, kindOf } from "../../model/address.ts";
import { principalKey, rowKey } from "../../model/arn.ts";
import type { ClusterConfig, MappingConfig } from "../../model/config.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterFact, type LiveCluster } from "../cluster/live.ts";
import { DECLARED, type Kind } from "../kind.ts";
import { EMR, EMR_ROLE } from "../rbac/live.ts";
import {
  declaredKeys,
  type Found,
  leftAlone,
  leftover,
  NOT_DECLARED,
  type ScanContext,
} from "../shared/leftovers.ts";
import { accountGoal, mappingRemovalGoal, rowGoal, type RowSpec } from "./diff.ts";
import { draftMappings } from "./export.ts";
import { awsAuthFact, effectiveRows, marksOf } from "./live.ts";
import { awsAuthPermissions } from "./permissions.ts";

export const awsAuthKind: Kind = {
  declare: ({ config, cluster, options }) => [
    ...declaredRows(config, cluster).map((row) => rowGoal(row, config.authenticationMode, options)),
    ...declaredAccounts(config).map((account) => accountGoal(account, config.authenticationMode, options)),
  ],
  remove({ config, cluster, options }) {
    const subjects = [...declaredRows(config, cluster).map((row) => row.arn), ...declaredAccounts(config)];
    return subjects.map((subject) => mappingRemovalGoal(subject, DECLARED, options));
  },
  leftovers: ({ config }) => [
    {
      what: "aws-auth rows",
      inFile: config.mappings !== undefined,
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

/** Every EMR mapping shares one row. */
function declaredRows(config: ClusterConfig, { partition, account }: LiveCluster): RowSpec[] {
  const emrRole = `arn:${partition}:iam::${account}:role/${EMR_ROLE}`;
  const rowOf = (item: MappingConfig): RowSpec[] => {
    if (item.type === "emr-containers") return [{ arn: emrRole, username: EMR }];
    return item.type === "principal" ? [item] : [];
  };
  const rows = (config.mappings ?? []).flatMap(rowOf);
  return [...new Map(rows.map((row) => [principalKey(row.arn), row])).values()];
}

function declaredAccounts({ mappings = [] }: ClusterConfig): string[] {
  return [...new Set(mappings.flatMap((item) => (item.type === "account" ? [item.account] : [])))];
}

function leftoverMappings(context: ScanContext, snapshot: Snapshot): Found {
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
  const counts = config.mappings && snapshot.get(clusterFact).mode !== "API";
  const unmanaged = effectiveRows(awsAuth).filter(
    (row) => counts && !nodeTypeOf(row) && !owners.has(rowKey(row.arn)) && !declared.has(rowKey(row.arn)),
  );
  return { leftovers, findings: unmanaged.map(({ arn }) => leftAlone(addressOf("aws-auth", arn), "row")) };
}
