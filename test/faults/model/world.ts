import {
  accessEntry,
  allowActions,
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

/* The model: what a file wants, in terms that owe nothing to the product. */

export const WORKLOADS = ["apps/web", "apps/worker", "jobs/batch", "shop/chart"];
export const PRINCIPALS = ["developers", "operators", "auditors"];
export const ADDON_ACCOUNT = "kube-system/aws-node";

export interface MadeRole {
  policies: string[];
  actions: string[];
  bounded: boolean;
  /** A suffix for its `roleName`. */
  named?: string;
}

export interface Workload {
  via: "irsa" | "association";
  /** Undefined: the role that exists for this workload. */
  role?: MadeRole;
  team?: string;
  createsAccount: boolean;
}

export interface Entry {
  groups: string[];
  /** Namespaces by policy name; none for the whole cluster. */
  policies: Partial<Record<string, string[]>>;
}

export interface Wanted {
  workloads: Partial<Record<string, Workload>>;
  entries: Partial<Record<string, Entry>>;
  /** Groups by principal. */
  rows: Partial<Record<string, string[]>>;
  addon?: { via: Workload["via"]; policies: string[] };
}

export function pairsOf<T>(record: Partial<Record<string, T>>): [string, T][] {
  return Object.entries(record).filter((pair): pair is [string, T] => pair[1] !== undefined);
}

const slug = (workload: string): string => workload.replace("/", "-");

export const existingRole = (workload: string): string => roleArn(`existing-${slug(workload)}`);

export function roleNameOf(workload: string, { via, role }: Workload): string | undefined {
  return role?.named && `${slug(workload)}-${via}-${role.named}`;
}

/** What the files refer to, and bystanders of every kind that no file declares. */
export function populate(scene: Scene): void {
  const cluster = scene.addCluster("prod", { oidc: true });
  cluster.addNodeGroup("general");
  cluster.addAddon("vpc-cni");
  cluster.addServiceAccount("shop/chart", { labels: { "app.kubernetes.io/managed-by": "Helm" } });
  scene.addPolicy("boundary");
  for (const name of PRINCIPALS) scene.addRole(name);
  for (const workload of WORKLOADS) {
    const trust = [podTrust(), cluster.irsaTrust(workload)];
    scene.addRole(`existing-${slug(workload)}`, { trust, policyArns: [S3_READ] });
  }

  const bystander = scene.addRole("bystander", { trust: [podTrust()] });
  const otherOwner = { "idrecon/owner": "another-team" };
  cluster.addAssociation("apps/bystander", { roleArn: bystander });
  cluster.addAssociation("apps/neighbour", { roleArn: bystander, tags: otherOwner });
  cluster.addEntry(bystander, { groups: ["dev"], policies: ["AmazonEKSViewPolicy"], tags: otherOwner });
  const { outputs } = cluster.addEksctlStack("irsa", "apps/web-2", { policyArns: [S3_READ] });
  cluster.addServiceAccount("apps/web-2", { roleArn: outputs.Role1 });
  const row = { rolearn: bystander, username: "bystander", groups: ["ops"] };
  cluster.setAwsAuth({ mapRoles: [...cluster.awsAuth().mapRoles, row] });
}

function itemOf(key: string, workload: Workload): Fields {
  const { via, role, team, createsAccount } = workload;
  const inline = role?.actions.length ? allowActions(...role.actions) : undefined;
  const boundary = role?.bounded ? customerPolicy("boundary") : undefined;
  const roleName = roleNameOf(key, workload);
  const marks = team === undefined ? undefined : { team };
  if (via === "irsa") {
    const made = { attachPolicyARNs: role?.policies, attachPolicy: inline, permissionsBoundary: boundary };
    return irsa(key, {
      labels: marks,
      ...(role ? { ...made, roleName } : { attachRoleARN: existingRole(key) }),
    });
  }
  const made = {
    permissionPolicyARNs: role?.policies,
    permissionPolicy: inline,
    permissionsBoundaryARN: boundary,
  };
  return association(key, {
    tags: marks,
    createServiceAccount: createsAccount,
    ...(role ? { ...made, roleName } : { roleARN: existingRole(key) }),
  });
}

function addonOf({ via, policies }: NonNullable<Wanted["addon"]>): Fields {
  if (via === "irsa") return { name: "vpc-cni", attachPolicyARNs: policies, podIdentityAssociations: [] };
  const podIdentityAssociations = [association(ADDON_ACCOUNT, { permissionPolicyARNs: policies })];
  return { name: "vpc-cni", podIdentityAssociations };
}

export function fileOf({ workloads, entries, rows, addon }: Wanted): ConfigSpec {
  const itemsVia = (via: Workload["via"]) =>
    pairsOf(workloads).flatMap(([key, workload]) => (workload.via === via ? [itemOf(key, workload)] : []));
  return {
    serviceAccounts: itemsVia("irsa"),
    associations: itemsVia("association"),
    accessEntries: pairsOf(entries).map(([name, { groups, policies }]) =>
      accessEntry(roleArn(name), {
        kubernetesGroups: groups,
        accessPolicies: pairsOf(policies).map(([policy, namespaces]) => grant(policy, ...namespaces)),
      }),
    ),
    mappings: pairsOf(rows).map(([name, groups]) => ({ arn: roleArn(name), username: name, groups })),
    addons: addon ? [addonOf(addon)] : [],
  };
}
