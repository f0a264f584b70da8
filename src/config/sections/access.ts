import { nameInArn, parsePrincipal } from "../../model/arn.ts";
import type { AccessEntryConfig, AccessPolicy, EntryType, MappingConfig } from "../../model/config.ts";
import type { ReadContext } from "../context.ts";
import type { WrittenAccessEntry, WrittenAccessPolicy, WrittenMapping } from "../schema/written.ts";
import { keysSet, warnIgnored } from "./roles.ts";

function unique(values: string[] | undefined): string[] | undefined {
  return values && [...new Set(values)];
}

function namespacesOf({ accessScope }: WrittenAccessPolicy, context: ReadContext): string[] | undefined {
  const { type, namespaces = [] } = accessScope;
  if (type === "namespace" && namespaces.length === 0) {
    const message = "A scope of type namespace has no namespaces. List them, or use type: cluster.";
    context.error("invalid-scope", context.at(accessScope, "type"), message);
  }
  if (type === "cluster" && namespaces.length > 0) {
    const message =
      "A scope of type cluster cannot list namespaces. Use type: namespace, or remove the list.";
    context.error("invalid-scope", context.at(accessScope, "namespaces"), message);
  }
  return type === "namespace" ? unique(namespaces) : undefined;
}

/** EKS holds one scope for each policy, so repeats are joined. */
function toPolicies(written: WrittenAccessPolicy[], context: ReadContext): AccessPolicy[] {
  const policies = new Map<string, AccessPolicy>();
  for (const item of written) {
    const policyArn = item.policyARN;
    let namespaces = namespacesOf(item, context);
    const earlier = policies.get(policyArn);
    if (earlier) {
      namespaces = earlier.namespaces && namespaces && unique([...earlier.namespaces, ...namespaces]);
      const message = `${nameInArn(policyArn)} is on this entry twice, so it gets both scopes. List it once.`;
      context.warn("merged-scopes", context.at(item), message);
    }
    policies.set(policyArn, namespaces ? { policyArn, namespaces } : { policyArn });
  }
  return [...policies.values()];
}

function checkNodeEntry(entry: WrittenAccessEntry, type: EntryType, context: ReadContext): void {
  if (parsePrincipal(entry.principalARN)?.type !== "role") {
    const message = `An entry of type ${type} must be for an IAM role. Give the node role's ARN, or remove the type.`;
    context.error("invalid-principal", context.at(entry, "principalARN"), message);
  }
  for (const key of keysSet(entry, ["kubernetesGroups", "kubernetesUsername", "accessPolicies"])) {
    // Auto Mode's nodes need an access policy.
    if (type === "EC2" && key === "accessPolicies") continue;
    const message = `EKS does not take ${key} on an entry of type ${type}. Remove it, or use type STANDARD.`;
    context.error("incompatible-fields", context.at(entry, key), message);
  }
}

export function toAccessEntry(entry: WrittenAccessEntry, context: ReadContext): AccessEntryConfig {
  const { principalARN, type, kubernetesGroups, kubernetesUsername, accessPolicies } = entry;
  const at = context.at(entry);
  if (type !== undefined && type !== "STANDARD") checkNodeEntry(entry, type, context);
  else if (keysSet(entry, ["kubernetesGroups", "kubernetesUsername", "accessPolicies"]).length === 0) {
    const message = `The entry for ${principalARN} grants nothing by itself. Add accessPolicies or kubernetesGroups.`;
    context.warn("no-access-granted", at, message);
  }
  return {
    at,
    principalArn: principalARN,
    type,
    groups: unique(kubernetesGroups),
    username: kubernetesUsername,
    policies: accessPolicies && toPolicies(accessPolicies, context),
  };
}

export function toMapping(entry: WrittenMapping, context: ReadContext): MappingConfig | undefined {
  const { arn, username, groups, account, serviceName, namespace } = entry;
  const at = context.at(entry);
  const refuse = (code: "incompatible-fields" | "missing-field", message: string): undefined => {
    context.error(code, at, message);
    return undefined;
  };

  if (account !== undefined) {
    const [other] = keysSet(entry, ["arn", "username", "groups", "serviceName", "namespace"]);
    if (other)
      return refuse("incompatible-fields", `account cannot go with ${other}. Give it a mapping of its own.`);
    return { at, type: "account", account };
  }
  if (serviceName !== undefined) {
    if (namespace === undefined) return refuse("missing-field", "serviceName needs a namespace. Add one.");
    if (keysSet(entry, ["arn", "username", "groups"]).length === 3) {
      return refuse(
        "incompatible-fields",
        "serviceName cannot go with arn, username and groups. Use two mappings.",
      );
    }
    warnIgnored(entry, ["arn", "username", "groups"], "beside serviceName", context);
    return { at, type: serviceName, namespace };
  }
  if (namespace !== undefined) {
    return refuse(
      "incompatible-fields",
      "namespace goes only with serviceName; it cannot confine a role. Remove it.",
    );
  }
  if (arn === undefined)
    return refuse("missing-field", "The mapping names no one. Add arn, account or serviceName.");
  if (keysSet(entry, ["username", "groups"]).length === 0) {
    return refuse("missing-field", `The mapping for ${arn} maps to nothing. Add username or groups.`);
  }
  return { at, type: "principal", arn, username, groups: unique(groups) };
}
