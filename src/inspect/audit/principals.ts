import { isAdminGrant, kubernetesGrants, statedGrants } from "../../access/kubernetes/grants.ts";
import { autoModeCompute } from "../../access/nodes.ts";
import type { Access } from "../../access/sign-in.ts";
import { liveWorld } from "../../access/world.ts";
import { entryIndex, entryPrincipals, presentArn } from "../../kinds/access-entry/live.ts";
import { clusterRoleBindingsFact } from "../../kinds/authorization/live.ts";
import { awsAuthFact, EDIT_AWS_AUTH } from "../../kinds/aws-auth/live.ts";
import { clusterFact, fargateProfilesFact, nodeGroupsFact } from "../../kinds/cluster/live.ts";
import { type Address, addressOf } from "../../model/address.ts";
import {
  isServiceLinkedRole,
  principalKey,
  rowKey,
  samePrincipal,
  withoutRolePath,
} from "../../model/arn.ts";
import type { AccessPolicy, EntryType } from "../../model/config.ts";
import { withFailures } from "../../model/failed-reads.ts";
import type { KubernetesGrant } from "../../model/grant.ts";
import { compareText } from "../../model/json.ts";
import type { Finding } from "../../model/plan.ts";
import { attemptOr, mapTogether, type Snapshot } from "../../model/snapshot.ts";
import { findingOf } from "../explain.ts";
import { type Gaps, HIDDEN_CREATOR } from "../gaps.ts";
import type { Check } from "../link.ts";
import { managerOfEntry, ownerText, whyKeptByEks } from "../managers.ts";
import { accessWorks, checkAccess, grantPhrases, statedAccess } from "../principal/access.ts";
import { checkEntries, checkPrincipal, entriesOf } from "../principal/entry.ts";
import { checkAutoNodeEntry, checkJoin, checkNodes } from "../principal/nodes.ts";
import { checkParsable, checkRows } from "../principal/rows.ts";

/** One way into the cluster. */
export interface PrincipalAccess {
  /** An ARN, or the id of an account in mapAccounts. */
  principal: string;
  via: "access-entry" | "aws-auth";
  /** False if the principal is gone or was recreated, or its nodes cannot join; absent if that is unread. */
  works?: boolean;
  admin: boolean;
  nodeType?: EntryType;
  username?: string;
  groups: string[];
  policies: AccessPolicy[];
  /** The policies, the groups, the ClusterRoles bound to it and the node type in words. */
  grants: string[];
  manager?: string;
}

export interface PrincipalsAudit {
  principals: PrincipalAccess[];
  findings: Finding[];
}

const PRINCIPALS = "principals' access";

export function auditPrincipals(gaps: Gaps, snapshot: Snapshot): PrincipalsAudit {
  const { mode } = snapshot.get(clusterFact);
  const awsAuth = mode === "API" ? undefined : gaps.read("aws-auth", () => snapshot.get(awsAuthFact));
  const withEntries = gaps.read("access entries", () => entryPrincipals(snapshot)) ?? [];
  const withRows = [...(awsAuth?.rows.values() ?? []), ...(awsAuth?.misnamed.values() ?? [])]
    .flat()
    .map(({ arn }) => arn);
  const arns = [...new Map([...withRows, ...withEntries].map((arn) => [principalKey(arn), arn])).values()];

  const audited = mapTogether(arns.sort(compareText), (arn) => {
    const access = gaps.read(PRINCIPALS, () => accessOfPrincipal(arn, gaps, snapshot));
    return { access, findings: [...adminFindings(access), ...principalFindings(arn, gaps, snapshot)] };
  });
  const accounts = awsAuth?.accounts ?? [];
  return {
    principals: [...audited.flatMap(({ access }) => access ?? []), ...accounts.map(accountAccess)],
    findings: [
      ...audited.flatMap(({ findings }) => findings),
      ...accounts.map(wholeAccount),
      ...(mode === "CONFIG_MAP" ? [HIDDEN_CREATOR] : []),
      ...findingsOf(awsAuth ? checkParsable(snapshot) : []),
      ...joinFindings(gaps, snapshot),
    ],
  };
}

function findingsOf(checks: Check[], address?: Address): Finding[] {
  return checks.flatMap((check) => findingOf({ name: "", ...check }, address));
}

function accessOfPrincipal(arn: string, gaps: Gaps, snapshot: Snapshot): PrincipalAccess | undefined {
  const access = statedAccess(arn, snapshot);
  if (!access || access.via === "account") return undefined;
  const [entry] = access.via === "entry" ? entriesOf(arn, snapshot) : [];
  const { nodeType, username, groups, policies } = access;
  const grants = grantsAsFarAsRead(access, gaps, snapshot);
  return {
    principal: entry?.principalArn ?? presentArn(arn, snapshot),
    via: entry ? "access-entry" : "aws-auth",
    works: attemptOr(
      () => accessWorks(arn, snapshot) && (!nodeType || nodesCanJoin(arn, snapshot)),
      undefined,
    ),
    admin: grants.some(isAdminGrant),
    nodeType,
    username,
    groups,
    policies,
    grants: grantPhrases(access, grants),
    manager: entry ? managerOfEntry(entry, snapshot) : managerOfRow(arn, snapshot),
  };
}

/** Only ClusterRoleBindings are among the reads that every release has needed, so only they leave a gap. */
function grantsAsFarAsRead(access: Access, gaps: Gaps, snapshot: Snapshot): KubernetesGrant[] {
  const [grants, failures] = withFailures(snapshot, (watched) =>
    gaps.read("RBAC", () => kubernetesGrants(access, liveWorld(watched))),
  );
  const reliesOnRbac = access.policies.length === 0 || statedGrants(access).some(({ unknown }) => unknown);
  const failure = failures.find(({ fact }) => fact === clusterRoleBindingsFact);
  if (failure && reliesOnRbac) gaps.add("ClusterRoleBindings", failure.error.message);
  return grants ?? statedGrants(access);
}

function nodesCanJoin(arn: string, snapshot: Snapshot): boolean {
  return checkNodes(arn, snapshot).every(({ code }) => code !== "cannot-join");
}

function managerOfRow(arn: string, snapshot: Snapshot): string | undefined {
  const owner = snapshot.get(awsAuthFact).owners.get(rowKey(arn));
  if (owner !== undefined) return ownerText(owner);
  return attemptOr(() => whyKeptByEks(arn, snapshot), undefined) && "EKS";
}

function accountAccess(account: string): PrincipalAccess {
  const grants = ["every role and user of the account signs in, with no groups"];
  return { principal: account, via: "aws-auth", works: true, admin: false, groups: [], policies: [], grants };
}

function wholeAccount(account: string): Finding {
  return {
    code: "whole-account",
    severity: "warning",
    address: addressOf("aws-auth", account),
    message: `mapAccounts lets every role and user of the account ${account} sign in.`,
    fix: `Give each one that needs it an access entry, then remove the account with ${EDIT_AWS_AUTH}.`,
  };
}

function addressOfAccess({ via, principal }: PrincipalAccess): Address {
  return addressOf(via, via === "aws-auth" ? withoutRolePath(principal) : principal);
}

function adminFindings(access: PrincipalAccess | undefined): Finding[] {
  if (!access?.admin || access.works === false) return [];
  const source = access.via === "aws-auth" ? "aws-auth row" : "access entry";
  return [
    {
      code: "cluster-admin",
      severity: "info",
      address: addressOfAccess(access),
      message: `${access.principal} is a cluster admin. Its ${source} gives it ${access.grants.join("; ")}.`,
      fix: "Check that it should be.",
    },
  ];
}

function principalFindings(arn: string, gaps: Gaps, snapshot: Snapshot): Finding[] {
  const hasEntry = attemptOr(() => entryIndex(snapshot).has(principalKey(arn)), false);
  const rowAddress = addressOf("aws-auth", withoutRolePath(arn));
  const address = hasEntry ? addressOf("access-entry", arn) : rowAddress;
  const look = (what: string, check: () => Check | Check[]): Check[] => [gaps.read(what, check) ?? []].flat();

  // AWS looks after a service-linked role and its entry.
  const inIam = isServiceLinkedRole(arn)
    ? []
    : look("principals in IAM", () => checkPrincipal(arn, snapshot));
  const ofEntry = hasEntry ? look(PRINCIPALS, () => checkEntries(arn, snapshot)) : [];
  const ofAccess = look(PRINCIPALS, () => checkAccess(arn, snapshot));
  const isAutoRole = samePrincipal(arn, snapshot.get(clusterFact).autoModeNodeRoleArn);
  const ofNodes = hasEntry && !isAutoRole ? look(PRINCIPALS, () => checkAutoNodeEntry(arn, snapshot)) : [];
  return [
    // A row that outlives its principal shuts nobody out, while an entry has to be made again.
    ...findingsOf(inIam, address).map((finding) => (hasEntry ? finding : atMostWarning(finding))),
    ...findingsOf(
      [...ofEntry, ...ofNodes, ...ofAccess.filter(({ code }) => code === "no-permissions")],
      address,
    ),
    ...findingsOf(ofAccess.filter(({ code }) => code === "rbac-not-read")),
    ...findingsOf(
      look("aws-auth", () => checkRows(arn, snapshot)),
      rowAddress,
    ).map(
      (finding): Finding => (finding.code === "row-shadowed" ? { ...finding, severity: "warning" } : finding),
    ),
  ];
}

export function atMostWarning(finding: Finding): Finding {
  return finding.severity === "error" ? { ...finding, severity: "warning" } : finding;
}

function joinFindings(gaps: Gaps, snapshot: Snapshot): Finding[] {
  const prefix = snapshot.get(clusterFact).mode === "CONFIG_MAP" ? "aws-auth" : "access-entry";
  const kinds = [
    ["node groups", () => [...autoModeCompute(snapshot), ...snapshot.get(nodeGroupsFact)]],
    ["Fargate profiles", () => snapshot.get(fargateProfilesFact)],
  ] as const;
  return mapTogether(kinds, ([what, read]) =>
    gaps.each(
      what,
      () => read().filter(({ roleArn }) => roleArn),
      (compute) => findingsOf([checkJoin(compute, snapshot)], addressOf(prefix, compute.roleArn)),
    ),
  ).flat();
}
