import type { ReadContext } from "../context.ts";
import { booleanOf, type Entry, entryOf, isNull, type MapNode, type Node } from "../text/tree.ts";

/** Ways into the cluster that eksctl manages and idrecon does not. */
const WAYS_IN = ["identityProviders", "capabilities"];

/** Fields that give a role to the cluster, its nodes or Karpenter. A list stands for each of its items. */
const OTHER_ROLES = [
  "iam.serviceRoleARN",
  "iam.serviceRolePermissionsBoundary",
  "iam.vpcResourceControllerPolicy",
  "iam.fargatePodExecutionRoleARN",
  "iam.fargatePodExecutionRolePermissionsBoundary",
  "nodeGroups.iam",
  "managedNodeGroups.iam",
  "fargateProfiles.podExecutionRoleARN",
  "autoModeConfig.nodeRoleARN",
  "autoModeConfig.permissionsBoundaryARN",
  "remoteNetworkConfig.iam",
  "karpenter",
];

/** Says which of the file's statements about access a plan is silent on. */
export function reportNotReconciled(root: MapNode, context: ReadContext): void {
  for (const section of WAYS_IN) {
    const entry = stated(root, [section]);
    if (!entry) continue;
    const message = `${section} gives access to the cluster, but is not reconciled. Apply it with eksctl; \`idrecon audit\` shows what is live.`;
    context.warn("not-reconciled", context.at(entry.key), message);
  }
  const found = OTHER_ROLES.flatMap((path) => {
    const entry = stated(root, path.split("."));
    return entry ? [{ path, entry }] : [];
  });
  const [first] = found;
  if (!first) return;
  const message = `The roles in ${found.map(({ path }) => path).join(", ")} are not reconciled. Change them with eksctl.`;
  context.problems.warn("not-reconciled", context.at(first.entry.key), message, "info");
}

/** The first entry at the path that says something. */
function stated(node: Node, path: string[]): Entry | undefined {
  const [name = "", ...rest] = path;
  for (const item of node.kind === "list" ? node.items : [node]) {
    const entry = entryOf(item, name);
    const found = entry && rest.length > 0 ? stated(entry.value, rest) : entry;
    if (found && !isEmpty(found.value)) return found;
  }
  return undefined;
}

function isEmpty(node: Node): boolean {
  if (node.kind === "scalar") return isNull(node) || node.text === "" || booleanOf(node.text) === false;
  return (node.kind === "list" ? node.items : node.entries).length === 0;
}
