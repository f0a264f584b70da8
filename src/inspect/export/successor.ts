/* `export --successor`: the same identity, for a cluster that is to share this one's roles. */
import { clusterName } from "../../config/schema/rules.ts";
import type { ExportItem, Fields } from "../../kinds/common/export-item.ts";
import type { ClusterConfig } from "../../model/config.ts";
import { Failure } from "../../model/failure.ts";
import type { Finding } from "../../model/plan.ts";
import { commentLines } from "./yaml.ts";

export function checkSuccessor(successor: string | undefined, targets: ClusterConfig[]): void {
  if (successor === undefined) return;
  if (clusterName(successor))
    throw new Failure("usage", `--successor takes a cluster's name, and "${successor}" is not one.`);
  if (targets.length > 1)
    throw new Failure("usage", "--successor is for one cluster. Pick it with --cluster.");
  if (targets[0]?.name === successor)
    throw new Failure("usage", `The cluster ${successor} cannot be its own successor.`);
}

export function successorOf(target: ClusterConfig, name: string | undefined): ClusterConfig {
  return name === undefined ? target : { ...target, name, sharesRolesWith: target.name };
}

export function successorLines(target: ClusterConfig, name: string | undefined): string[] {
  if (name === undefined) return [];
  return commentLines(
    `It is written for ${name}, which shares each role that has a roleName with ${target.name}.`,
  );
}

/** The IRSA roles that the annotation cannot share. Trust for pod identity names no cluster, so it needs no word. */
export function unsharedRole(
  { section, address, forms }: ExportItem,
  successor: string | undefined,
): Finding[] {
  if (successor === undefined || (section !== "serviceAccounts" && section !== "addons")) return [];
  const form = forms[0] as Fields;
  const arn = form.attachRoleARN ?? form.serviceAccountRoleARN;
  const about = { code: "role-not-shared", severity: "warning", address } as const;
  if (typeof arn === "string") {
    const message = `The role ${arn} is named by its ARN, so idrecon does not add the issuer of ${successor} to its trust.`;
    return [{ ...about, message, fix: "Add that trust where the role is managed." }];
  }
  const makesRole = Boolean(form.wellKnownPolicies ?? form.attachPolicyARNs ?? form.attachPolicy);
  if (section !== "addons" || !makesRole) return [];
  const message = `An add-on's IRSA role has no roleName, so ${successor} gets its own, with another ARN.`;
  return [{ ...about, message, fix: "Add the new ARN to any policy that names the old one." }];
}
