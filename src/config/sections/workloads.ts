import type { AssociationConfig, RoleChoice, ServiceAccountConfig } from "../../model/config.ts";
import { isJsonObject } from "../../model/json.ts";
import type { ReadContext } from "../context.ts";
import { MAX_DEPTH } from "../limits.ts";
import type { WrittenAssociation, WrittenServiceAccount } from "../schema/written.ts";
import { actionsIn, policyFaults } from "./policy-document.ts";
import { checkedTags, irsaRoleToMake, keysSet, reportPolicyFault, roleToMake, warnIgnored } from "./roles.ts";

function serviceAccountRole(entry: WrittenServiceAccount, context: ReadContext): RoleChoice {
  if (entry.attachRoleARN !== undefined) {
    const why = "beside attachRoleARN, as that role is used as it is";
    warnIgnored(entry, ["attachPolicyARNs", "attachPolicy", "wellKnownPolicies"], why, context);
    warnIgnored(entry, ["roleName", "permissionsBoundary", "subjectPattern", "tags"], why, context);
    return { arn: entry.attachRoleARN };
  }
  // As in eksctl, `attachPolicy: {}` asks for a role with no policy.
  if (!entry.attachPolicy && keysSet(entry, ["attachPolicyARNs", "wellKnownPolicies"]).length === 0) {
    const message = `The service account ${entry.metadata.name} has no role. Give attachPolicyARNs, attachPolicy, wellKnownPolicies or attachRoleARN.`;
    context.error("missing-role", context.at(entry), message);
  }
  return { make: irsaRoleToMake(entry, context) };
}

export function toServiceAccount(entry: WrittenServiceAccount, context: ReadContext): ServiceAccountConfig {
  const { name, namespace = "default", labels = {}, annotations = {} } = entry.metadata;
  const role = serviceAccountRole(entry, context);
  return {
    at: context.at(entry),
    namespace,
    name,
    labels,
    annotations,
    role,
    roleOnly: entry.roleOnly ?? false,
    subjectPattern: "make" in role ? entry.subjectPattern : undefined,
    tags: checkedTags(entry.tags, "make" in role, context),
  };
}

export function associationRole(entry: WrittenAssociation, context: ReadContext): RoleChoice {
  const [policyKey] = keysSet(entry, ["permissionPolicyARNs", "permissionPolicy", "wellKnownPolicies"]);
  if (entry.roleARN !== undefined) {
    if (policyKey) {
      const message = `${policyKey} cannot go with roleARN, as an existing role is never edited. Keep one of the two.`;
      context.error("incompatible-fields", context.at(entry, policyKey), message);
    }
    warnIgnored(
      entry,
      ["roleName", "permissionsBoundaryARN", "permissionPolicyName"],
      "beside roleARN",
      context,
    );
    return { arn: entry.roleARN };
  }
  if (!policyKey && !entry.permissionPolicy && !context.source.namesSuffice) {
    const message = `The association for ${entry.serviceAccountName} has no role. Give roleARN, permissionPolicyARNs, permissionPolicy or wellKnownPolicies.`;
    context.error("missing-role", context.at(entry), message);
  }
  if (entry.permissionPolicyName !== undefined && !entry.permissionPolicy) {
    const message =
      "permissionPolicyName names the permissionPolicy, and there is none. Add one, or remove the name.";
    context.error("incompatible-fields", context.at(entry, "permissionPolicyName"), message);
  }
  const fields = {
    policyArns: entry.permissionPolicyARNs,
    policy: entry.permissionPolicy,
    policyName: entry.permissionPolicyName,
    wellKnown: entry.wellKnownPolicies,
    roleName: entry.roleName,
    boundary: entry.permissionsBoundaryARN,
  };
  return { make: roleToMake(entry, fields, context) };
}

function isShallow(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((item) => isShallow(item, levels - 1));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function checkSessionPolicy(entry: WrittenAssociation, context: ReadContext): void {
  if (!entry.policy) return;
  const at = context.at(entry, "policy");
  if (entry.disableSessionTags !== true) {
    const message = "EKS takes a session policy only with session tags off. Add disableSessionTags: true.";
    context.error("incompatible-fields", at, message);
  }
  const policy = parseJson(entry.policy);
  if (!isJsonObject(policy) || !isShallow(policy, MAX_DEPTH)) {
    context.error(
      "invalid-policy",
      at,
      "policy is not a JSON policy document. Check its quotes, commas and braces.",
    );
    return;
  }
  for (const fault of policyFaults(policy)) reportPolicyFault(fault, at, context);
  for (const { action } of actionsIn(policy)) context.problems.actions.push({ action, at });
}

export function toAssociation(entry: WrittenAssociation, context: ReadContext): AssociationConfig {
  checkSessionPolicy(entry, context);
  const role = associationRole(entry, context);
  return {
    at: context.at(entry),
    namespace: entry.namespace,
    name: entry.serviceAccountName,
    role,
    createServiceAccount: entry.createServiceAccount ?? false,
    tags: checkedTags(entry.tags, "make" in role, context),
    targetRoleArn: entry.targetRoleARN,
    disableSessionTags: entry.disableSessionTags,
    sessionPolicy: entry.policy,
  };
}
