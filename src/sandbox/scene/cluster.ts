import type * as state from "../core/state.ts";
import { principalKey, withoutRolePath } from "../core/values.ts";
import type { World } from "../core/world.ts";
import { accessPolicyArn } from "../eks/access-policies.ts";
import { installAddon } from "../eks/addons.ts";
import {
  findAssociation,
  insertAssociation,
  type NewAssociation,
  removeAssociation,
} from "../eks/associations.ts";
import { extendOffer } from "../eks/catalogue.ts";
import { nodeEntryType, startClusterUpdate } from "../eks/clusters.ts";
import { checkEntriesEnabled, ensureEntry, insertEntry, NODE_TYPES, type NewEntry } from "../eks/entries.ts";
import { advance } from "../jobs.ts";
import { type Access, accessOf } from "../kube/access.ts";
import { type AwsAuth, type AwsAuthSpec, readAwsAuth, writeAwsAuth } from "../kube/aws-auth.ts";
import { findObject, putObject, removeObject } from "../kube/store.ts";
import type { AccountScene } from "./account.ts";
import {
  podTrust,
  type RoleTemplateSpec,
  roleTemplate,
  serviceTrust,
  webIdentityTrust,
} from "./documents.ts";
import { admitPod, type PodSpec, putServiceAccount, type ServiceAccountSpec, splitKey } from "./workloads.ts";

export interface EntrySpec extends Omit<NewEntry, "principalArn" | "policies"> {
  /** Names of access policies, alone for cluster scope or with their namespaces. */
  policies?: (string | { name: string; namespaces: string[] })[];
}

export interface ComputeSpec {
  /** By default a new role. */
  roleArn?: string;
  /** Set either to false to leave out the entry or the aws-auth row that EKS would make. */
  entry?: boolean;
  row?: boolean;
}

export interface AddonSpec {
  version?: string;
  roleArn?: string;
  /** Role ARNs by ServiceAccount name. */
  associations?: Record<string, string>;
  configurationValues?: string;
  status?: string;
}

/** Sets up and reads one cluster. A workload or object is named `<namespace>/<name>`. */
export class ClusterScene {
  readonly #world: World;
  readonly #account: AccountScene;
  readonly #cluster: state.Cluster;

  constructor(world: World, account: AccountScene, cluster: state.Cluster) {
    this.#world = world;
    this.#account = account;
    this.#cluster = cluster;
  }

  /** The live state, with the work that is due done. */
  get state(): state.Cluster {
    advance(this.#world);
    return this.#cluster;
  }

  get oidcProviderArn(): string {
    return this.#account.arn(`oidc-provider/${this.#cluster.issuer}`);
  }

  access(principalArn: string): Access {
    return accessOf(this.#world, this.state, principalArn);
  }

  irsaTrust(workload?: string): state.Document {
    return webIdentityTrust(this.oidcProviderArn, workload);
  }

  /** Does nothing if the provider exists. */
  addOidcProvider(clientIds: string[] = ["sts.amazonaws.com"]): string {
    if (!this.#account.state.oidcProviders.has(this.oidcProviderArn)) {
      const params = { Url: `https://${this.#cluster.issuer}`, ClientIDList: clientIds };
      this.#account.call("iam:CreateOpenIDConnectProvider", params);
    }
    return this.oidcProviderArn;
  }

  /** The role is not checked, so that a broken association can be set up. */
  addAssociation(
    workload: string,
    spec: Omit<NewAssociation, "namespace" | "serviceAccount">,
  ): state.Association {
    const { namespace, name } = splitKey(workload);
    return this.#change((cluster) =>
      insertAssociation(this.#world, cluster, { ...spec, namespace, serviceAccount: name }),
    );
  }

  association(workload: string): state.Association | undefined {
    const { namespace, name } = splitKey(workload);
    return findAssociation(this.state, namespace, name);
  }

  removeAssociation(workload: string): void {
    const association = this.association(workload);
    if (association) this.#change((cluster) => removeAssociation(cluster, association));
  }

  /** The principal is not checked, so that a broken entry can be set up. */
  addEntry(principalArn: string, spec: EntrySpec = {}): state.Entry {
    const policies = spec.policies?.map((policy) =>
      typeof policy === "string"
        ? { policyArn: accessPolicyArn(this.#world, policy) }
        : { policyArn: accessPolicyArn(this.#world, policy.name), namespaces: policy.namespaces },
    );
    checkEntriesEnabled(this.state);
    return this.#change((cluster) => insertEntry(this.#world, cluster, { ...spec, principalArn, policies }));
  }

  entry(principalArn: string): state.Entry | undefined {
    return this.state.entries.get(principalKey(principalArn));
  }

  removeEntry(principalArn: string): void {
    this.#change((cluster) => cluster.entries.delete(principalKey(principalArn)));
  }

  /** Returns the node role's ARN. */
  addNodeGroup(name: string, spec: ComputeSpec & { amiType?: string } = {}): string {
    const roleArn = spec.roleArn ?? this.#computeRole(`${name}-nodes`, "ec2.amazonaws.com");
    const group = { name, roleArn, amiType: spec.amiType ?? "AL2023_x86_64_STANDARD" };
    this.#change((cluster) => cluster.nodeGroups.set(name, group));
    this.#letJoin(roleArn, nodeEntryType(group), spec);
    return roleArn;
  }

  /** Returns the pod execution role's ARN. By default it selects the namespace that has the profile's name. */
  addFargateProfile(
    name: string,
    spec: ComputeSpec & Partial<Pick<state.FargateProfile, "selectors">> = {},
  ): string {
    const roleArn = spec.roleArn ?? this.#computeRole(`${name}-fargate`, "eks-fargate-pods.amazonaws.com");
    const selectors = spec.selectors ?? [{ namespace: name }];
    this.#change((cluster) => cluster.fargateProfiles.set(name, { name, roleArn, selectors }));
    this.#letJoin(roleArn, "FARGATE_LINUX", spec);
    return roleArn;
  }

  /** The catalogue gains the add-on, its version and its ServiceAccounts if it lacks them. */
  addAddon(name: string, spec: AddonSpec = {}): state.Addon {
    const pairs = Object.entries(spec.associations ?? {});
    const associations = pairs.map(([serviceAccount, roleArn]) => ({ serviceAccount, roleArn }));
    return this.#change((cluster) => {
      extendOffer(this.#world, name, {
        version: spec.version,
        serviceAccounts: pairs.map(([account]) => account),
      });
      const addon = installAddon(this.#world, cluster, name, { ...spec, associations });
      addon.status = spec.status ?? addon.status;
      return addon;
    });
  }

  addon(name: string): state.Addon | undefined {
    return this.state.addons.get(name);
  }

  /** Starts an unrelated update, which makes a mode switch wait. */
  startUpdate(durationMs: number): void {
    this.#change((cluster) =>
      startClusterUpdate(this.#world, cluster, { type: "LoggingUpdate" }, durationMs),
    );
  }

  /** A role stack as eksctl makes it. The role's ARN is its `outputs.Role1`. */
  addEksctlStack(kind: "irsa" | "pod-identity", workload: string, spec: RoleTemplateSpec = {}): state.Stack {
    const { name: cluster, region } = this.#cluster;
    const form =
      kind === "irsa"
        ? { infix: "addon-iamserviceaccount", tag: "iamserviceaccount", of: `serviceaccount "${workload}"` }
        : { infix: "podidentityrole", tag: "podidentityassociation", of: "pod identity association" };
    return this.#account.addStack({
      name: `eksctl-${cluster}-${form.infix}-${workload.replace("/", "-")}`,
      region,
      template: roleTemplate(
        `IAM role for ${form.of}`,
        kind === "irsa" ? this.irsaTrust(workload) : podTrust(),
        spec,
      ),
      terminationProtection: true,
      tags: {
        "alpha.eksctl.io/cluster-name": cluster,
        "eksctl.cluster.k8s.io/v1alpha1/cluster-name": cluster,
        "alpha.eksctl.io/eksctl-version": "0.230.0",
        [`alpha.eksctl.io/${form.tag}-name`]: workload,
      },
    });
  }

  /** Creates or replaces any Kubernetes object, such as `putObject("roles", { metadata: … })`, and its namespace. */
  putObject(resource: string, object: state.KubeObject): state.KubeObject {
    return this.#change((cluster) => putObject(cluster, resource, object));
  }

  object(resource: string, key: string): state.KubeObject | undefined {
    const { namespace, name } = splitKey(key);
    return findObject(this.state, resource, namespace, name);
  }

  removeObject(resource: string, key: string): void {
    const { namespace, name } = splitKey(key);
    this.#change((cluster) => removeObject(cluster, resource, namespace, name));
  }

  addServiceAccount(workload: string, spec: ServiceAccountSpec = {}): state.KubeObject {
    return this.#change((cluster) => putServiceAccount(cluster, workload, spec));
  }

  serviceAccount(workload: string): state.KubeObject | undefined {
    return this.object("serviceaccounts", workload);
  }

  /** The pod gets the credentials that its ServiceAccount has now. Adding it again restarts it. */
  addPod(key: string, spec: PodSpec = {}): state.KubeObject {
    this.removeObject("pods", key);
    return this.#change((cluster) => admitPod(cluster, key, spec));
  }

  awsAuth(): AwsAuth {
    return readAwsAuth(this.state);
  }

  /** Replaces the keys that are given and keeps the others. */
  setAwsAuth(spec: AwsAuthSpec): void {
    this.#change((cluster) => writeAwsAuth(cluster, spec));
  }

  #computeRole(suffix: string, service: string): string {
    const name = `${this.#cluster.name}-${suffix}`.replace(/[^\w-]/g, "-").slice(-64);
    return this.#account.role(name)?.arn ?? this.#account.addRole(name, { trust: [serviceTrust(service)] });
  }

  #letJoin(principalArn: string, type: string, { entry = true, row = true }: ComputeSpec): void {
    const { mode } = this.state;
    if (entry && mode !== "CONFIG_MAP")
      this.#change((cluster) => ensureEntry(this.#world, cluster, { principalArn, type }));
    const rolearn = withoutRolePath(principalArn);
    const { mapRoles } = this.awsAuth();
    if (!row || mode === "API" || mapRoles.some((other) => other.rolearn === rolearn)) return;
    const node = NODE_TYPES.get(type);
    const groups = [...new Set(["system:bootstrappers", "system:nodes", ...(node?.extraGroups ?? [])])];
    this.setAwsAuth({ mapRoles: [...mapRoles, { groups, rolearn, username: node?.username }] });
  }

  #change<T>(work: (cluster: state.Cluster) => T): T {
    return this.#account.change(() => work(this.#cluster));
  }
}
