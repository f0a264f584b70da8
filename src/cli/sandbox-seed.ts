import { CLUSTER_ADMIN_POLICY, MASTERS_GROUP } from "../model/access.ts";
import { nameInArn, parseArn, parsePrincipal, type Principal, withoutRolePath } from "../model/arn.ts";
import { declaredPrincipals, workloadRoles } from "../model/config-parts.ts";
import type { AddonConfig, ClusterConfig, RoleChoice } from "../model/config.ts";
import { isSetPattern, namesPrincipal, SSO_PATH } from "../model/permission-set.ts";
import {
  addMessyCluster,
  ApiError,
  type ClusterScene,
  DEFAULT_ACCOUNT,
  type Document,
  isBuiltInAddon,
  MESSY_CLUSTER,
  POD_IDENTITY_AGENT,
  podTrust,
  type Scene,
} from "../sandbox/index.ts";

/** What the files refer to and do not make. */
interface References {
  policies: Set<string>;
  /** Role and user ARNs, with the trust statements that their uses need. */
  principals: Map<string, Document[]>;
}

function policiesOf(role: RoleChoice): string[] {
  if ("arn" in role) return [];
  return role.make.boundary ? [...role.make.policyArns, role.make.boundary] : role.make.policyArns;
}

function principalsOf(config: ClusterConfig): string[] {
  return [...(config.assumeRoleArn ? [config.assumeRoleArn] : []), ...declaredPrincipals(config)];
}

/** The account of a role that a file assumes, or the one that it expects, or else the one that most ARNs name. */
export function sandboxAccountOf(configs: ClusterConfig[]): string {
  const arns = configs.flatMap((config) => [
    ...workloadRoles(config).flatMap((role) => ("arn" in role ? role.arn : policiesOf(role))),
    ...principalsOf(config),
  ]);
  const votes = new Map<string, number>();
  for (const arn of arns) {
    const account = parseArn(arn)?.account ?? "";
    if (/^\d{12}$/.test(account)) votes.set(account, (votes.get(account) ?? 0) + 1);
  }
  const [commonest] = [...votes].sort(([, left], [, right]) => right - left);
  const [stated] = configs.flatMap(
    ({ assumeRoleArn = "", expectAccount }) => parseArn(assumeRoleArn)?.account ?? expectAccount ?? [],
  );
  return stated ?? commonest?.[0] ?? DEFAULT_ACCOUNT;
}

function provideCluster(scene: Scene, config: ClusterConfig): ClusterScene {
  const { name, region } = config;
  if (scene.hasCluster(name, region)) return scene.cluster(name, region);
  if (name === MESSY_CLUSTER) return addMessyCluster(scene, region);
  return scene.addCluster(name, {
    region,
    mode: config.authenticationMode === "CONFIG_MAP" ? "CONFIG_MAP" : "API_AND_CONFIG_MAP",
    agent: !config.addons?.some((addon) => addon.name.toLowerCase() === POD_IDENTITY_AGENT),
    creatorArn: config.assumeRoleArn,
  });
}

/** A whole version that the file's version means, as the sandbox cannot know which ones EKS has. */
function offeredVersion(stated = ""): string | undefined {
  const [, major, minor = 0, patch = 0, build = 1] =
    /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-eksbuild\.(\d+))?$/.exec(stated) ?? [];
  return major && `v${major}.${minor}.${patch}-eksbuild.${build}`;
}

/** A role that is new to the sandbox becomes an admin of its clusters, those that were there before included. */
function provideCallers(scene: Scene, configs: ClusterConfig[]): void {
  const newcomers = configs.flatMap((config) => {
    const role = parsePrincipal(config.assumeRoleArn ?? "");
    return role?.account === scene.state.account && !scene.role(role.name) ? [{ config, role }] : [];
  });
  // An entry is bound to its principal's id, so the role comes first.
  for (const { role } of newcomers) unlessRefused(() => providePrincipal(scene, role, []));
  for (const { config } of newcomers) {
    const cluster = provideCluster(scene, config);
    const arn = config.assumeRoleArn ?? "";
    if (cluster.access(arn).admin) continue;
    const row = { rolearn: withoutRolePath(arn), username: "idrecon", groups: [MASTERS_GROUP] };
    if (cluster.state.mode === "CONFIG_MAP")
      cluster.setAwsAuth({ mapRoles: [...cluster.awsAuth().mapRoles, row] });
    else unlessRefused(() => cluster.addEntry(arn, { policies: [CLUSTER_ADMIN_POLICY] }));
  }
}

/** Returns the workloads that the add-on's IRSA role serves. */
function provideAddon(scene: Scene, cluster: ClusterScene, addon: AddonConfig): string[] {
  const name = addon.name.toLowerCase();
  const associations = addon.associations ?? [];
  const version = offeredVersion(addon.version);
  if (!cluster.addon(name)) {
    const known = Object.keys(scene.offerAddon(name).serviceAccounts);
    const needsAccount =
      !isBuiltInAddon(name) &&
      known.length === 0 &&
      associations.length === 0 &&
      addon.irsaRole !== undefined;
    const serviceAccounts = needsAccount ? [name] : associations.map((association) => association.name);
    scene.offerAddon(name, { version, serviceAccounts, namespace: associations[0]?.namespace || undefined });
    if (name !== POD_IDENTITY_AGENT)
      cluster.addAddon(name, {
        version: version === addon.version ? version : undefined,
        configurationValues: addon.configurationValues,
      });
  }
  const { namespace, serviceAccounts } = scene.offerAddon(name);
  return Object.keys(serviceAccounts).map((account) => `${namespace}/${account}`);
}

function provideClusterParts(scene: Scene, config: ClusterConfig, references: References): void {
  const cluster = provideCluster(scene, config);
  const trustIn = (role: RoleChoice, statement: Document) => {
    if ("arn" in role)
      references.principals.set(role.arn, [...(references.principals.get(role.arn) ?? []), statement]);
  };
  for (const name of config.managedNodeGroups)
    if (!cluster.state.nodeGroups.has(name)) cluster.addNodeGroup(name);
  for (const name of config.fargateProfiles)
    if (!cluster.state.fargateProfiles.has(name)) cluster.addFargateProfile(name);
  for (const { role, namespace, name } of config.serviceAccounts ?? [])
    trustIn(role, cluster.irsaTrust(`${namespace}/${name}`));
  for (const { role } of config.associations ?? []) trustIn(role, podTrust());
  for (const { role, targetRoleArn } of config.associations ?? []) {
    const Principal = { AWS: "arn" in role ? role.arn : scene.arn("root") };
    const Action = ["sts:AssumeRole", "sts:TagSession"];
    if (targetRoleArn) trustIn({ arn: targetRoleArn }, { Effect: "Allow", Principal, Action });
  }
  for (const addon of config.addons ?? []) {
    const workloads = provideAddon(scene, cluster, addon);
    for (const { role } of addon.associations ?? []) trustIn(role, podTrust());
    if (addon.irsaRole)
      for (const workload of workloads) trustIn(addon.irsaRole, cluster.irsaTrust(workload));
  }

  const usesIrsa = config.serviceAccounts?.length || config.addons?.some((addon) => addon.irsaRole);
  if (usesIrsa && !config.withOidc) cluster.addOidcProvider();
  for (const policy of workloadRoles(config).flatMap(policiesOf)) references.policies.add(policy);
  for (const arn of principalsOf(config))
    if (!references.principals.has(arn)) references.principals.set(arn, []);
}

/** IAM refuses some of what a file can name. That stays missing, for the plan to report. */
function unlessRefused(provide: () => void): void {
  try {
    provide();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
}

function providePrincipal(scene: Scene, { type, name, path }: Principal, statements: Document[]): void {
  if (type === "user") {
    if (!scene.state.users.has(name.toLowerCase())) scene.addUser(name, path);
    return;
  }
  if (scene.role(name)) return;
  const trust = [...new Map(statements.map((statement) => [JSON.stringify(statement), statement])).values()];
  scene.addRole(name, { path, trust: trust.length > 0 ? trust : undefined });
}

function providePermissionSet(scene: Scene, pattern: string): void {
  if ([...scene.state.roles.values()].some(({ arn }) => namesPrincipal(pattern, arn))) return;
  scene.addRole(nameInArn(pattern).replace("*", "0123456789abcdef"), { path: SSO_PATH });
}

function provideReferences(scene: Scene, configs: ClusterConfig[], references: References): void {
  const prefix = scene.arn("policy/");
  for (const arn of references.policies) {
    if (!arn.startsWith(prefix) || scene.state.policies.has(arn)) continue;
    const nameAt = arn.lastIndexOf("/") + 1;
    unlessRefused(() => scene.addPolicy(arn.slice(nameAt), { path: arn.slice(prefix.length - 1, nameAt) }));
  }
  // A role that a file has idrecon make must not be there already.
  const made = configs
    .flatMap(workloadRoles)
    .flatMap((role) => ("make" in role ? (role.make.roleName ?? []) : []));
  // Longest first, so that of two spellings of one role the one with its path decides.
  for (const [arn, statements] of [...references.principals].sort(
    ([left], [right]) => right.length - left.length,
  )) {
    const principal = parsePrincipal(arn);
    if (
      principal?.account !== scene.state.account ||
      (principal.type === "role" && made.includes(principal.name))
    )
      continue;
    unlessRefused(() =>
      isSetPattern(arn) ? providePermissionSet(scene, arn) : providePrincipal(scene, principal, statements),
    );
  }
}

/** Adds each file's cluster to the scene, with whatever the files refer to without making it. */
export function seedSandbox(scene: Scene, configs: ClusterConfig[]): void {
  const references: References = { policies: new Set(), principals: new Map() };
  provideCallers(scene, configs);
  for (const config of configs) provideClusterParts(scene, config, references);
  provideReferences(scene, configs, references);
}
