import { type Address, addressOf, AUTH_MODE, workloadKey } from "../model/address.ts";
import { nameInArn, parseArn } from "../model/arn.ts";
import { hasIdentity } from "../model/config-items.ts";
import { statedAccount } from "../model/config-parts.ts";
import type { ClusterConfig, RoleChoice } from "../model/config.ts";
import { declaredAssociations, declaredIrsa } from "../model/declared-roles.ts";
import type { Finding } from "../model/plan.ts";
import { mayBelongTo } from "./match.ts";
import { type Resource, textAt } from "./state.ts";

/* What stays Terraform's after a hand-over, and that idrecon writes too. */

interface Overwrite {
  address: Address;
  /** Completes "Terraform still writes". */
  what: string;
  fix: string;
}

/** A role of the file. One that it asks to have made has no account of its own. */
interface NamedRole {
  address: Address;
  account?: string;
  hasPolicies: boolean;
}

function ignoring(attributes: string): string {
  return `Add \`lifecycle { ignore_changes = [${attributes}] }\` to it, or make each change there too.`;
}

function namedRoles(config: ClusterConfig): Map<string, NamedRole> {
  const roles = new Map<string, NamedRole>();
  const add = (role: RoleChoice, madeAt: Address): void => {
    if ("arn" in role) {
      const named = { address: addressOf("trust", role.arn), account: parseArn(role.arn)?.account };
      const name = nameInArn(role.arn).toLowerCase();
      if (!roles.has(name)) roles.set(name, { ...named, hasPolicies: false });
    } else if (role.make.roleName) {
      const made = { address: madeAt, account: statedAccount(config), hasPolicies: true };
      roles.set(role.make.roleName.toLowerCase(), made);
    }
  };
  for (const [key, role] of declaredIrsa(config))
    add(role, addressOf("role", key.includes("/") ? "irsa" : "addon", key));
  for (const { key, role, addon } of declaredAssociations(config).values())
    add(role, addon ? addressOf("role", "addon", addon) : addressOf("role", "pod-identity", key));
  return roles;
}

function ofRole(resource: Resource, roles: Map<string, NamedRole>): Overwrite | undefined {
  if (resource.type === "aws_iam_role") {
    const arn = textAt(resource, "arn");
    const role = roles.get((textAt(resource, "name") || nameInArn(arn)).toLowerCase());
    const account = parseArn(arn)?.account;
    if (!role || (role.account && account && role.account !== account)) return undefined;
    const what = "this role's trust policy, and its next apply would undo a statement that idrecon adds";
    return { address: role.address, what, fix: ignoring("assume_role_policy") };
  }
  if (!/^aws_iam_role_(policies|policy_attachments)_exclusive$/.test(resource.type)) return undefined;
  const role = roles.get(textAt(resource, "role_name").toLowerCase());
  if (!role?.hasPolicies) return undefined;
  const what = "this role's list of policies, and its next apply would remove any other";
  return { address: role.address, what, fix: "Name the role by its ARN, or keep the two lists alike." };
}

/** A Kubernetes resource does not say which cluster it is on. */
function kubernetesObject(resource: Resource): string | undefined {
  const named = (kind: string, ...path: string[]): string =>
    `${kind} ${workloadKey(textAt(resource, ...path, "namespace") || "default", textAt(resource, ...path, "name"))}`;
  const { type } = resource;
  if (type.startsWith("kubernetes_config_map")) return named("ConfigMap", "metadata");
  if (type.startsWith("kubernetes_service_account")) return named("ServiceAccount", "metadata");
  if (type === "kubectl_manifest") return named(textAt(resource, "kind"));
  if (type !== "kubernetes_manifest") return undefined;
  // A state file wraps a value of no fixed type.
  const manifest = textAt(resource, "manifest", "kind") ? ["manifest"] : ["manifest", "value"];
  return named(textAt(resource, ...manifest, "kind"), ...manifest, "metadata");
}

function ofKubernetes(resource: Resource, config: ClusterConfig): Overwrite | undefined {
  const [kind, key = ""] = kubernetesObject(resource)?.split(" ") ?? [];
  if (kind === "ConfigMap" && key === "kube-system/aws-auth") {
    return {
      address: "aws-auth",
      what: "aws-auth, and its next apply would drop the rows that idrecon adds",
      fix: "Leave the rows to Terraform, or have it forget the resource with `destroy = false`. Only deleting the resource empties aws-auth.",
    };
  }
  const declared = config.serviceAccounts?.some(
    ({ namespace, name, roleOnly }) =>
      kind === "ServiceAccount" && !roleOnly && workloadKey(namespace, name) === key,
  );
  if (!declared) return undefined;
  const fix =
    "Give the entry `roleOnly: true`, or have Terraform forget the resource with `destroy = false`.";
  return { address: addressOf("service-account", key), what: "this ServiceAccount's annotations", fix };
}

function ofEks(resource: Resource, config: ClusterConfig): Overwrite | undefined {
  const isOnCluster = (attribute: string): boolean =>
    textAt(resource, attribute) === config.name && mayBelongTo(config, resource);
  if (resource.type === "aws_eks_cluster" && isOnCluster("name")) {
    const mode = textAt(resource, "access_config", "authentication_mode");
    if (!mode || (config.authenticationMode ?? mode) === mode) return undefined;
    const fix = "Make the switch in Terraform, or set the same mode there once it is made.";
    return { address: AUTH_MODE, what: "the authentication mode, and has another than the file", fix };
  }
  if (resource.type !== "aws_eks_addon" || !isOnCluster("cluster_name")) return undefined;
  const addon = config.addons?.find(({ name }) => name.toLowerCase() === textAt(resource, "addon_name"));
  if (!addon || !hasIdentity(addon)) return undefined;
  return {
    address: addressOf("addon", addon.name.toLowerCase()),
    what: "this add-on's role and associations",
    fix: ignoring("service_account_role_arn, pod_identity_association"),
  };
}

export function overwriteFindings(config: ClusterConfig, state: Resource[]): Finding[] {
  const roles = namedRoles(config);
  return state.flatMap((resource): Finding[] => {
    const found = ofRole(resource, roles) ?? ofKubernetes(resource, config) ?? ofEks(resource, config);
    if (!found) return [];
    const { address, what, fix } = found;
    const message = `Through ${resource.address}, Terraform still writes ${what}.`;
    return [{ code: "managed-elsewhere", severity: "warning", address, message, fix }];
  });
}
