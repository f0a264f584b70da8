import {
  accessEntry,
  association,
  type ConfigSpec,
  customerPolicy,
  type Fields,
  grant,
  irsa,
  podTrust,
  roleArn,
  S3_READ,
  type Scene,
} from "../../support/index.ts";
import { pairsOf } from "../model/world.ts";

/* What the files of two clusters want, in terms that owe nothing to the product. */

export const CLUSTERS = ["prod", "stage"] as const;
export type ClusterName = (typeof CLUSTERS)[number];

export const ADDON = "aws-ebs-csi-driver";
export const ADDON_ACCOUNT = "kube-system/ebs-csi-controller-sa";
export const WORKLOADS = ["apps/web", "apps/api", ADDON_ACCOUNT];
/** Any workload of either cluster may ask for these names, or name these roles by ARN. */
export const ROLE_NAMES = ["one", "two"];
export const PRINCIPALS = ["developers", "one"];

export interface Workload {
  via: "irsa" | "association";
  /** It is declared under the add-on, if it is the add-on's ServiceAccount. */
  underAddon: boolean;
  role: { policies: string[]; name?: string } | { borrowed: string };
  /** Its role has a policy that does not exist, and so is blocked. */
  broken: boolean;
}

export interface Principal {
  via: "entry" | "row";
  groups: string[];
  /** As an entry, it has an access policy that does not exist. */
  broken: boolean;
}

export interface ClusterFile {
  workloads: Partial<Record<string, Workload>>;
  principals: Partial<Record<string, Principal>>;
}

export type Files = Record<ClusterName, ClusterFile>;

export function populate(scene: Scene): void {
  const clusters = CLUSTERS.map((name) => scene.addCluster(name, { oidc: true }));
  for (const cluster of clusters) {
    cluster.addNodeGroup("general");
    cluster.addAddon(ADDON);
  }
  scene.addRole("developers");
  const subjects = WORKLOADS.map((key) => `system:serviceaccount:${key.replace("/", ":")}`);
  const issuers = clusters.map(({ oidcProviderArn }) => ({
    Effect: "Allow",
    Action: "sts:AssumeRoleWithWebIdentity",
    Principal: { Federated: oidcProviderArn },
    Condition: { StringEquals: { [`${oidcProviderArn.split(":oidc-provider/")[1]}:sub`]: subjects } },
  }));
  scene.addRole("existing", { trust: [podTrust(), ...issuers], policyArns: [S3_READ] });
}

export function isUnderAddon(key: string, { underAddon }: Workload): boolean {
  return underAddon && key === ADDON_ACCOUNT;
}

function policiesOf(policies: string[], broken: boolean): string[] {
  return broken ? [...policies, customerPolicy("typo")] : policies;
}

function itemOf(key: string, { via, role, broken }: Workload): Fields {
  if ("borrowed" in role) {
    const arn = roleArn(role.borrowed);
    return via === "irsa" ? irsa(key, { attachRoleARN: arn }) : association(key, { roleARN: arn });
  }
  const [policies, roleName] = [policiesOf(role.policies, broken), role.name];
  return via === "irsa"
    ? irsa(key, { attachPolicyARNs: policies, roleName })
    : association(key, { permissionPolicyARNs: policies, roleName });
}

function addonIdentity(workload: Workload | undefined): Fields {
  if (!workload?.underAddon) return {};
  const { via, role, broken } = workload;
  if (via === "association") return { podIdentityAssociations: [itemOf(ADDON_ACCOUNT, workload)] };
  if ("borrowed" in role) return { serviceAccountRoleARN: roleArn(role.borrowed) };
  return { attachPolicyARNs: policiesOf(role.policies, broken) };
}

export function specOf(name: string, { workloads, principals }: ClusterFile): ConfigSpec {
  const items = (via: Workload["via"]): Fields[] =>
    pairsOf(workloads)
      .filter(([key, workload]) => workload.via === via && !isUnderAddon(key, workload))
      .map(([key, workload]) => itemOf(key, workload));
  const people = (via: Principal["via"]) => pairsOf(principals).filter(([, item]) => item.via === via);
  return {
    name,
    serviceAccounts: items("irsa"),
    associations: items("association"),
    addons: [{ name: ADDON, podIdentityAssociations: [], ...addonIdentity(workloads[ADDON_ACCOUNT]) }],
    accessEntries: people("entry").map(([role, { groups, broken }]) =>
      accessEntry(roleArn(role), { kubernetesGroups: groups, accessPolicies: broken ? [grant("Typo")] : [] }),
    ),
    mappings: people("row").map(([role, { groups }]) => ({ arn: roleArn(role), groups })),
  };
}
