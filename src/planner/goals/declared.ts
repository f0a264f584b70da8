import { entryGoal } from "../../kinds/access-entry/diff.ts";
import { agentGoal } from "../../kinds/addon/agent.ts";
import { addonGoal } from "../../kinds/addon/diff.ts";
import { hasAgent } from "../../kinds/addon/live.ts";
import { associationGoal } from "../../kinds/association/diff.ts";
import { modeGoals } from "../../kinds/auth-mode/diff.ts";
import { accountGoal, rowGoal, type RowSpec } from "../../kinds/aws-auth/diff.ts";
import { clusterFact, type LiveCluster } from "../../kinds/cluster/live.ts";
import { namespaceGoal } from "../../kinds/namespace/diff.ts";
import { oidcProviderGoal } from "../../kinds/oidc-provider/diff.ts";
import { rbacGoal } from "../../kinds/rbac/diff.ts";
import { EMR, EMR_ROLE } from "../../kinds/rbac/live.ts";
import { roleGoal } from "../../kinds/role/diff.ts";
import { roleAddress } from "../../kinds/role/spec.ts";
import { serviceAccountGoal } from "../../kinds/service-account/diff.ts";
import { addressOf, splitWorkloadKey } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
import { AGENT, emrNamespaces, listedAgent } from "../../model/config-parts.ts";
import type { ClusterConfig, MappingConfig } from "../../model/config.ts";
import { fixedGoal, type Goal, type GoalSet, type ReconcileOptions, unchanged } from "../../model/goal.ts";
import { ownerMark } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import type { AddonPlan } from "./addon-specs.ts";
import { nodeAccess } from "./node-access.ts";
import { withRepairs } from "./repairs.ts";
import { makerFinder, specsAmong } from "./role-specs.ts";
import { rolesOfAddon, workloadSpecs, type WorkloadSpecs } from "./specs.ts";
import { surveyUndeclared } from "./undeclared.ts";

/** What `plan` and `apply` want. With `narrow`, only a prune looks beyond what the file declares. */
export function declaredGoals(
  config: ClusterConfig,
  options: ReconcileOptions,
  narrow: boolean,
  snapshot: Snapshot,
): GoalSet {
  const cluster = snapshot.get(clusterFact);
  const specs = workloadSpecs(config, options, snapshot);
  const stated = [
    ...workloadGoals(config, specs, options),
    ...specs.addons.flatMap((plan) => addonGoals(plan, options)),
    ...entryGoals(config, specs, options, cluster),
    ...mappingGoals(config, options, cluster),
  ];
  const nodes = nodeAccess(config, options, snapshot);
  const goals = withRepairs([...stated, ...namespaceGoals(config, specs, options)], nodes.goals);
  if (config.authenticationMode) goals.push(...modeGoals(config.authenticationMode, goals));

  return {
    goals,
    findings: [...config.findings, ...specs.findings, ...nodes.findings],
    survey(now) {
      const findings = agentFindings(config, specs, now);
      if (narrow && !options.prune) return { goals: [], findings };
      const undeclared = surveyUndeclared({ config, specs, options, goals }, now);
      return { goals: undeclared.goals, findings: [...findings, ...undeclared.findings] };
    },
  };
}

function workloadGoals(config: ClusterConfig, specs: WorkloadSpecs, options: ReconcileOptions): Goal[] {
  const agent = listedAgent(config);
  const associations = [...specs.associations.values()];
  const roles = specsAmong([...specs.irsaRoles.values(), ...associations.map(({ role }) => role)]);
  return [
    ...(config.withOidc ? [oidcProviderGoal(options)] : []),
    ...(agent ? [agentGoal(agent, ownerMark(options))] : []),
    ...roles.map((spec) => roleGoal(spec, options)),
    ...[...specs.accounts.values()].map((spec) => serviceAccountGoal(spec, options)),
    ...associations.map((spec) => associationGoal(spec, options, [addressOf("addon", AGENT)])),
    ...[...specs.yielded].map(([key, addon]) =>
      fixedGoal(addressOf("pod-identity", key), unchanged(`belongs to the add-on ${addon}`)),
    ),
  ];
}

function addonGoals(plan: AddonPlan, options: ReconcileOptions): Goal[] {
  const { spec, verdict, kept } = plan;
  const roles = rolesOfAddon(plan);
  const aliases = (spec.associations ?? []).map(({ key }) => addressOf("pod-identity", key));
  if (verdict) {
    const addresses = [addressOf("addon", spec.name), ...roles.map(roleAddress)];
    return addresses.map((address) => ({ ...fixedGoal(address, verdict), aliases }));
  }
  const associations = spec.associations && [...spec.associations, ...kept];
  return [
    { ...addonGoal({ ...spec, associations }), aliases },
    ...roles.map((role) => roleGoal(role, options)),
  ];
}

function namespaceGoals(config: ClusterConfig, specs: WorkloadSpecs, options: ReconcileOptions): Goal[] {
  const witnesses = new Map<string, string | undefined>(
    emrNamespaces(config).map((name) => [name, undefined]),
  );
  for (const key of specs.accounts.keys()) witnesses.set(splitWorkloadKey(key).namespace, key);
  return [...witnesses].map(([name, witness]) => namespaceGoal(name, witness, options));
}

function entryGoals(
  config: ClusterConfig,
  specs: WorkloadSpecs,
  options: ReconcileOptions,
  cluster: LiveCluster,
): Goal[] {
  const makerOf = makerFinder(specsAmong(specs.sources), cluster);
  const modePlanned = (config.authenticationMode ?? "CONFIG_MAP") !== "CONFIG_MAP";
  return (config.accessEntries ?? []).map((entry) => {
    const maker = makerOf(entry.principalArn);
    const madeBy = maker && [roleAddress(maker)];
    return entryGoal({ ...entry, marks: ownerMark(options), modePlanned, madeBy }, options);
  });
}

/** Every EMR mapping shares one row. */
export function declaredRows(config: ClusterConfig, { partition, account }: LiveCluster): RowSpec[] {
  const emrRole = `arn:${partition}:iam::${account}:role/${EMR_ROLE}`;
  const rowOf = (item: MappingConfig): RowSpec[] => {
    if (item.type === "emr-containers") return [{ arn: emrRole, username: EMR }];
    return item.type === "principal" ? [item] : [];
  };
  const rows = (config.mappings ?? []).flatMap(rowOf);
  return [...new Map(rows.map((row) => [principalKey(row.arn), row])).values()];
}

export function declaredAccounts({ mappings = [] }: ClusterConfig): string[] {
  return [...new Set(mappings.flatMap((item) => (item.type === "account" ? [item.account] : [])))];
}

function mappingGoals(config: ClusterConfig, options: ReconcileOptions, cluster: LiveCluster): Goal[] {
  const mode = config.authenticationMode;
  return [
    ...declaredRows(config, cluster).map((row) => rowGoal(row, mode, options)),
    ...declaredAccounts(config).map((account) => accountGoal(account, mode, options)),
    ...emrNamespaces(config).map((namespace) => rbacGoal(namespace, options)),
  ];
}

function agentFindings(config: ClusterConfig, specs: WorkloadSpecs, snapshot: Snapshot): Finding[] {
  const used = specs.associations.size > 0 || specs.addons.some(({ spec }) => spec.associations?.length);
  const listed = listedAgent(config);
  if (!used || listed || attemptOr(() => hasAgent(snapshot), true)) return [];
  return [
    {
      code: "missing-agent",
      severity: "warning",
      message: `The add-on ${AGENT} is not installed. Unless the agent runs some other way, associations give pods no credentials.`,
      fix: `List ${AGENT} under addons to have it installed.`,
    },
  ];
}
