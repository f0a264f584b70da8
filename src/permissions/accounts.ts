import { ClusterArns } from "../kinds/common/arns.ts";
import { type IamPolicy, when } from "../kinds/common/statement.ts";
import type { ClusterConfig } from "../model/config.ts";
import { groupBy } from "../model/group.ts";
import { COMMANDS } from "./commands.ts";
import { managedPolicies } from "./managed-policies.ts";
import type { AccountPermissions, ClusterPermissions, Permissions, PoliciesByCommand } from "./types.ts";

const POLICIES_PER_ROLE = 10;

export interface ClusterNeeds {
  config: ClusterConfig;
  permissions: ClusterPermissions;
}

/** What one caller needs for all the clusters of each account. */
export function accountPermissions(fleet: ClusterNeeds[]): AccountPermissions[] {
  const accounts = groupBy(fleet, ({ config }) => new ClusterArns(config).iam("root"));
  return [...accounts.values()].map((members) => {
    const { partition, account } = new ClusterArns(members[0].config);
    const clusters = members.map(({ permissions }) => permissions);
    const caller = byCommand(clusters, ({ iam }) => iam);
    const stacks = byCommand(clusters, ({ cloudFormationRole }) => cloudFormationRole);
    const roles = new Set(members.map(({ config }) => config.assumeRoleArn));
    return {
      account,
      partition,
      clusters: clusters.map(({ name, region }) => ({ name, region })),
      ...caller,
      ...(Object.keys(stacks).length > 0 && { cloudFormationRole: stacks }),
      notes: [
        ...when(
          roles.size > 1,
          "These clusters are reached through different roles. Give each role only its own clusters' policies.",
        ),
        ...when(
          [caller, stacks]
            .flatMap((policies) => Object.values(policies))
            .some((list) => list.length > POLICIES_PER_ROLE),
          `A role takes ${POLICIES_PER_ROLE} managed policies by default. Have that quota raised, or divide the clusters among several roles.`,
        ),
      ],
    };
  });
}

function byCommand(
  clusters: ClusterPermissions[],
  pick: (permissions: Permissions) => IamPolicy | undefined,
): PoliciesByCommand {
  return Object.fromEntries(
    COMMANDS.flatMap((command) => {
      const policies = clusters
        .flatMap((cluster) => cluster[command] ?? [])
        .flatMap((own) => pick(own) ?? []);
      return policies.length > 0 ? [[command, managedPolicies(policies)]] : [];
    }),
  );
}
