import { AUDIENCE, trustsProvider } from "../../iam/trust.ts";
import { unannotatedAccounts } from "../../kinds/addon/annotations.ts";
import type { LiveAddon } from "../../kinds/addon/live.ts";
import { associationFact } from "../../kinds/association/live.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import { rolePoliciesFact } from "../../kinds/iam/live.ts";
import type { RoleUser } from "../../kinds/role/own-role.ts";
import { serviceAccountFact } from "../../kinds/service-account/live.ts";
import { type Address, addressOf, type WorkloadKey } from "../../model/address.ts";
import { distinctPrincipals, samePrincipal } from "../../model/arn.ts";
import type { Code } from "../../model/codes/index.ts";
import { AGENT } from "../../model/config-parts.ts";
import { groupBy } from "../../model/group.ts";
import { sortedSet } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { someOf } from "../../model/words.ts";
import { findingOf } from "../explain.ts";
import type { Gaps } from "../gaps.ts";
import { type Link, runChecks } from "../link.ts";
import { addonsWithUnseenRole, boundRoleArns, type LiveObjects } from "../live-objects.ts";
import { managerOfAccount, managerOfAssociation, managerOfRole } from "../managers.ts";
import { type Binding, bindingsOf } from "../workload/binding.ts";
import { workloadChain } from "../workload/chain.ts";
import { checkRoleExists, localRole } from "../workload/role.ts";
import { checkTrustWidth } from "../workload/trust-width.ts";
import { checkProvider } from "../workload/trust.ts";
import { atMostWarning } from "./principals.ts";

export interface RoleSummary {
  arn: string;
  manager?: string;
  /** Absent if the role is gone, is in another account or could not be read. */
  managedPolicies?: string[];
  inlinePolicies?: string[];
  boundary?: string;
}

/** What the pods of one ServiceAccount are to AWS. */
export interface WorkloadAccess {
  /** `<namespace>/<name>`, or `addon/<name>` for an add-on's role that no ServiceAccount names. */
  workload: string;
  via: Binding["via"];
  /** False if a link is broken; absent if one could not be read or judged. */
  works?: boolean;
  /** The manager of the association, or of the annotated ServiceAccount. */
  manager?: string;
  role: RoleSummary;
  targetRole?: RoleSummary;
}

interface Audited {
  access?: WorkloadAccess;
  findings: Finding[];
}

/** Notes that help with one pod's trouble, and would only fill an audit. */
const FOR_EXPLAIN_ONLY = [
  "permissions-boundary",
  "session-policy",
  "cached-credentials",
  "may-run-on-fargate",
];

/** Faults of the cluster or of a role, which are reported once and not for each ServiceAccount. */
const SHARED_ADDRESSES: Partial<Record<Code, Address>> = {
  "missing-agent": addressOf("addon", AGENT),
  "unhealthy-agent": addressOf("addon", AGENT),
  "missing-oidc-provider": "oidc-provider",
  "missing-audience": "oidc-provider",
  "no-issuer": "oidc-provider",
};
const OF_THE_ROLE = ["wide-trust", "other-issuer"];

export function auditWorkloads(
  live: LiveObjects,
  interrupted: RoleUser[],
  gaps: Gaps,
  snapshot: Snapshot,
): { workloads: WorkloadAccess[]; findings: Finding[] } {
  // An add-on's ServiceAccounts that cannot be read are reported with the listing of all.
  const unbound = mapTogether(live.addons, (addon) =>
    attemptOr(() => unannotatedAccounts(addon, snapshot), []),
  ).flat();
  const keys = sortedSet([...[...live.annotated, ...live.associations].map(({ key }) => key), ...unbound]);
  const audited = mapTogether(
    [
      ...keys.map((key) => () => auditAccount(key, live.addons, gaps, snapshot)),
      ...interrupted.map((user) => () => auditInterrupted(user, gaps, snapshot)),
      ...addonsWithUnseenRole(live).map((addon) => () => auditAddon(addon, unbound, gaps, snapshot)),
    ],
    (audit) => audit(),
  );
  return {
    workloads: audited.flatMap(({ access }) => access ?? []),
    findings: [...joinShared(audited), ...trustFindings(live, gaps, snapshot)],
  };
}

function auditAccount(key: WorkloadKey, addons: LiveAddon[], gaps: Gaps, snapshot: Snapshot): Audited {
  const links = workloadChain(key, snapshot);
  const [winner, overridden] = bindingsOf(key, snapshot);
  const association = winner?.via === "pod-identity" ? snapshot.get(associationFact, key) : undefined;
  const address = addressOf(association ? "pod-identity" : "service-account", key);
  const unused = overridden ? runChecks([["Role", () => checkRoleExists(overridden.roleArn, snapshot)]]) : [];
  const findings = [
    ...findingsOf(links, address, gaps),
    ...findingsOf(unused, addressOf("service-account", key), gaps).map(atMostWarning),
  ];
  if (!winner) return { findings };

  const account = attemptOr(() => snapshot.get(serviceAccountFact, key), undefined);
  const addon = addons.find(({ irsaRoleArn }) => samePrincipal(irsaRoleArn, winner.roleArn));
  const annotator = (account && managerOfAccount(account)) ?? (addon && `the add-on ${addon.name}`);
  const access: WorkloadAccess = {
    workload: key,
    via: winner.via,
    works: verdict(links, findings),
    manager: association ? managerOfAssociation(association) : annotator,
    role: summaryOf(winner.roleArn, snapshot),
    targetRole: association?.targetRoleArn ? summaryOf(association.targetRoleArn, snapshot) : undefined,
  };
  return { access, findings };
}

function auditInterrupted({ key, roleArn }: RoleUser, gaps: Gaps, snapshot: Snapshot): Audited {
  const access: WorkloadAccess = {
    workload: key,
    via: "pod-identity",
    works: false,
    role: summaryOf(roleArn, snapshot),
  };
  return { ...auditAccount(key, [], gaps, snapshot), access };
}

function auditAddon(addon: LiveAddon, unbound: WorkloadKey[], gaps: Gaps, snapshot: Snapshot): Audited {
  const { name, irsaRoleArn: roleArn = "", associations } = addon;
  const links = runChecks([
    ["Role", () => checkRoleExists(roleArn, snapshot)],
    ["OIDC provider", () => checkProvider(roleArn, AUDIENCE, snapshot)],
  ]);
  const findings = findingsOf(links, addressOf("addon", name), gaps);
  if (associations.length > 0) return { findings: findings.map(atMostWarning) };
  const role = summaryOf(roleArn, snapshot);
  const manager = `the add-on ${name}`;
  const reachesPods = !unbound.some((key) => unannotatedAccounts(addon, snapshot).includes(key));
  return {
    access: {
      workload: addressOf("addon", name),
      via: "irsa",
      works: reachesPods && verdict(links, findings),
      manager,
      role,
    },
    findings,
  };
}

function verdict(links: Link[], findings: Finding[]): boolean | undefined {
  if (findings.some(({ severity }) => severity === "error")) return false;
  return links.some(({ status }) => status === "not-checked" || status === "unknown") ? undefined : true;
}

function findingsOf(links: Link[], address: Address, gaps: Gaps): Finding[] {
  return links.flatMap((link): Finding[] => {
    const { status, code = "", name, message } = link;
    if (status === "not-checked") gaps.add(`the link "${name}" of workloads`, message);
    if (status === "not-checked" || FOR_EXPLAIN_ONLY.includes(code) || OF_THE_ROLE.includes(code)) return [];
    const findings = findingOf(link, address);
    // An association may rightly come before its chart, and a rollout may be under way.
    if (code === "missing-service-account") return findings.map((item) => ({ ...item, severity: "info" }));
    return code === "stale-pods" ? findings.map(atMostWarning) : findings;
  });
}

function joinShared(audited: Audited[]): Finding[] {
  const all = audited.flatMap(({ findings }) => findings);
  const shared = groupBy(
    all.filter(({ code }) => code in SHARED_ADDRESSES),
    ({ message }) => message,
  );
  const joined = [...shared.values()].flatMap((same) => {
    const first = same.find(({ severity }) => severity === "error") ?? same[0];
    const affected = same.map(({ address = "" }) => address.replace(/^(pod-identity|service-account)\//, ""));
    return {
      ...first,
      address: SHARED_ADDRESSES[first.code],
      message: `${first.message} It affects ${someOf(affected, 10)}.`,
    };
  });
  return [...all.filter(({ code }) => !(code in SHARED_ADDRESSES)), ...joined];
}

/** A role that trusts the cluster is open to its pods whether or not a ServiceAccount names it yet. */
function trustFindings(live: LiveObjects, gaps: Gaps, snapshot: Snapshot): Finding[] {
  const provider = snapshot.get(clusterFact).providerArn ?? "";
  const open = live.roles.filter(({ trust }) =>
    trust.some((statement) => trustsProvider(statement, provider)),
  );
  const arns = [...boundRoleArns(live), ...open.map(({ arn }) => arn)];
  return gaps.each(
    "roles' trust",
    () => distinctPrincipals(arns),
    (arn) => {
      const role = localRole(arn, snapshot);
      const checks = role ? checkTrustWidth(role, snapshot) : [];
      return checks.flatMap((check) =>
        findingOf({ name: "Trust", ...check }, addressOf("trust", role?.arn ?? arn)),
      );
    },
  );
}

/** What cannot be read is left out here, as the chain has reported it. */
function summaryOf(arn: string, snapshot: Snapshot): RoleSummary {
  const role = attemptOr(() => localRole(arn, snapshot), undefined);
  if (!role) return { arn };
  const policies = attemptOr(() => snapshot.get(rolePoliciesFact, role.name), undefined);
  return {
    arn,
    manager: managerOfRole(role),
    managedPolicies: policies?.managed,
    inlinePolicies: policies && Object.keys(policies.inline).sort(),
    boundary: role.boundary,
  };
}
