import { splitWorkloadKey } from "../../model/address.ts";
import { principalKey } from "../../model/arn.ts";
import { AGENT, emrNamespaces, listedAgent } from "../../model/config-parts.ts";
import type { ClusterConfig, MappingConfig } from "../../model/config.ts";
import { type Desire, fixedGoal, type Goal, type Intent, unchanged } from "../../model/goal.ts";
import { ownerMark } from "../../model/ownership.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, type Snapshot } from "../../model/snapshot.ts";
import { entryGoal } from "../../resources/access-entry/diff.ts";
import { agentGoal } from "../../resources/addon/agent.ts";
import { addonGoal } from "../../resources/addon/diff.ts";
import { hasAgent } from "../../resources/addon/live.ts";
import { associationGoal } from "../../resources/association/diff.ts";
import { modeGoals } from "../../resources/auth-mode/diff.ts";
import { accountGoal, type RowWant, rowGoal } from "../../resources/aws-auth/diff.ts";
import { clusterFact, type LiveCluster } from "../../resources/cluster/live.ts";
import { namespaceGoal } from "../../resources/namespace/diff.ts";
import { oidcProviderGoal } from "../../resources/oidc-provider/diff.ts";
import { rbacGoal } from "../../resources/rbac/diff.ts";
import { EMR, EMR_ROLE } from "../../resources/rbac/live.ts";
import { roleGoal } from "../../resources/role/diff.ts";
import { roleAddress } from "../../resources/role/want.ts";
import { serviceAccountGoal } from "../../resources/service-account/diff.ts";
import type { AddonPlan } from "./addon-wants.ts";
import { nodeAccess } from "./node-access.ts";
import { withRepairs } from "./repairs.ts";
import { makerFinder, wantsAmong } from "./role-wants.ts";
import { surveyUndeclared } from "./undeclared.ts";
import { rolesOfAddon, type Wants, wantsOf } from "./wants.ts";

/** What `plan` and `apply` want. With `narrow`, only a prune looks beyond what the file declares. */
export function declaredDesire(
  config: ClusterConfig,
  intent: Intent,
  narrow: boolean,
  snapshot: Snapshot,
): Desire {
  const cluster = snapshot.get(clusterFact);
  const wants = wantsOf(config, intent, snapshot);
  const stated = [
    ...workloadGoals(config, wants, intent),
    ...wants.addons.flatMap((plan) => addonGoals(plan, intent)),
    ...entryGoals(config, wants, intent, cluster),
    ...mappingGoals(config, intent, cluster),
  ];
  const nodes = nodeAccess(config, intent, snapshot);
  const goals = withRepairs([...stated, ...namespaceGoals(config, wants, intent)], nodes.goals);
  if (config.authenticationMode) goals.push(...modeGoals(config.authenticationMode, goals));

  return {
    goals,
    findings: [...config.findings, ...wants.findings, ...nodes.findings],
    survey(now) {
      const findings = agentFindings(config, wants, now);
      if (narrow && !intent.prune) return { goals: [], findings };
      const undeclared = surveyUndeclared({ config, wants, intent, goals }, now);
      return { goals: undeclared.goals, findings: [...findings, ...undeclared.findings] };
    },
  };
}

function workloadGoals(config: ClusterConfig, wants: Wants, intent: Intent): Goal[] {
  const agent = listedAgent(config);
  const associations = [...wants.associations.values()];
  const roles = wantsAmong([...wants.irsaRoles.values(), ...associations.map(({ role }) => role)]);
  return [
    ...(config.withOidc ? [oidcProviderGoal(intent)] : []),
    ...(agent ? [agentGoal(agent, ownerMark(intent))] : []),
    ...roles.map((want) => roleGoal(want, intent)),
    ...[...wants.accounts.values()].map((want) => serviceAccountGoal(want, intent)),
    ...associations.map((want) => associationGoal(want, intent, [`addon/${AGENT}`])),
    ...[...wants.yielded].map(([key, addon]) =>
      fixedGoal(`pod-identity/${key}`, unchanged(`belongs to the add-on ${addon}`)),
    ),
  ];
}

function addonGoals(plan: AddonPlan, intent: Intent): Goal[] {
  const { want, verdict, kept } = plan;
  const roles = rolesOfAddon(plan);
  const aliases = (want.associations ?? []).map(({ key }) => `pod-identity/${key}`);
  if (verdict) {
    const addresses = [`addon/${want.name}`, ...roles.map(roleAddress)];
    return addresses.map((address) => ({ ...fixedGoal(address, verdict), aliases }));
  }
  const associations = want.associations && [...want.associations, ...kept];
  return [
    { ...addonGoal({ ...want, associations }), aliases },
    ...roles.map((role) => roleGoal(role, intent)),
  ];
}

function namespaceGoals(config: ClusterConfig, wants: Wants, intent: Intent): Goal[] {
  const witnesses = new Map<string, string | undefined>(
    emrNamespaces(config).map((name) => [name, undefined]),
  );
  for (const key of wants.accounts.keys()) witnesses.set(splitWorkloadKey(key).namespace, key);
  return [...witnesses].map(([name, witness]) => namespaceGoal(name, witness, intent));
}

function entryGoals(config: ClusterConfig, wants: Wants, intent: Intent, cluster: LiveCluster): Goal[] {
  const makerOf = makerFinder(wantsAmong(wants.sources), cluster);
  const modePlanned = (config.authenticationMode ?? "CONFIG_MAP") !== "CONFIG_MAP";
  return (config.accessEntries ?? []).map((entry) => {
    const maker = makerOf(entry.principalArn);
    const madeBy = maker && [roleAddress(maker)];
    return entryGoal({ ...entry, marks: ownerMark(intent), modePlanned, madeBy }, intent);
  });
}

/** Every EMR mapping shares one row. */
export function declaredRows(config: ClusterConfig, { partition, account }: LiveCluster): RowWant[] {
  const emrRole = `arn:${partition}:iam::${account}:role/${EMR_ROLE}`;
  const rowOf = (item: MappingConfig): RowWant[] => {
    if (item.type === "emr-containers") return [{ arn: emrRole, username: EMR }];
    return item.type === "principal" ? [item] : [];
  };
  const rows = (config.mappings ?? []).flatMap(rowOf);
  return [...new Map(rows.map((row) => [principalKey(row.arn), row])).values()];
}

export function declaredAccounts({ mappings = [] }: ClusterConfig): string[] {
  return [...new Set(mappings.flatMap((item) => (item.type === "account" ? [item.account] : [])))];
}

function mappingGoals(config: ClusterConfig, intent: Intent, cluster: LiveCluster): Goal[] {
  const mode = config.authenticationMode;
  return [
    ...declaredRows(config, cluster).map((row) => rowGoal(row, mode, intent)),
    ...declaredAccounts(config).map((account) => accountGoal(account, mode, intent)),
    ...emrNamespaces(config).map((namespace) => rbacGoal(namespace, intent)),
  ];
}

function agentFindings(config: ClusterConfig, wants: Wants, snapshot: Snapshot): Finding[] {
  const used = wants.associations.size > 0 || wants.addons.some(({ want }) => want.associations?.length);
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
