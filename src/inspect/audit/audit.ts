import { securityFindings } from "../../access/security/security.ts";
import { liveWorld } from "../../access/world.ts";
import { keyOf } from "../../model/address.ts";
import type { AuthenticationMode } from "../../model/config.ts";
import type { Finding, Severity } from "../../model/plan.ts";
import { bothTogether, type Snapshot } from "../../model/snapshot.ts";
import { tidyFindings } from "../../planner/changes.ts";
import { clusterFact } from "../../kinds/cluster/live.ts";
import type { Guardrails } from "../../rules/judge.ts";
import { interruptedMigrations } from "../../migrate/interrupted.ts";
import { Gaps } from "../gaps.ts";
import { NOT_CHECKED } from "../link.ts";
import { expectListings, liveObjects } from "../live-objects.ts";
import { type OtherAccess, otherAccess } from "../other-access.ts";
import { auditMigrations, type Migration, migrationFindings } from "./migrations.ts";
import { auditPrincipals, type PrincipalAccess } from "./principals.ts";
import { auditRules } from "./rules.ts";
import { auditStacks } from "./stacks.ts";
import { auditWorkloads, type WorkloadAccess } from "./workloads.ts";

export interface Audit extends OtherAccess {
  authenticationMode: AuthenticationMode;
  principals: PrincipalAccess[];
  workloads: WorkloadAccess[];
  migrations: Migration[];
  findings: Finding[];
  /** Findings by severity, apart from those that say what was not checked. */
  summary: Record<Severity | "notChecked", number>;
}

/** With `securityAt`, the present time, it adds the security findings. */
export function audit(snapshot: Snapshot, guardrails?: Guardrails, securityAt?: number): Audit {
  expectListings(snapshot);
  const gaps = new Gaps();
  const ofWorkloads = (): OtherAccess & Pick<Audit, "workloads"> => {
    const live = liveObjects(gaps, snapshot);
    const interrupted = gaps.read("stacks", () => interruptedMigrations(new Map(), snapshot)) ?? [];
    const { workloads, findings } = auditWorkloads(live, interrupted, gaps, snapshot);
    const other = otherAccess(live.associations, gaps, snapshot);
    findings.push(...other.findings, ...auditStacks(live, interrupted, gaps, snapshot));
    return { ...other, workloads, findings };
  };
  const [people, pods] = bothTogether(() => auditPrincipals(gaps, snapshot), ofWorkloads);
  const migrations = auditMigrations(gaps, snapshot);
  const findings = tidyFindings([
    ...people.findings,
    ...pods.findings,
    ...migrations.flatMap(migrationFindings),
    ...(guardrails ? auditRules(guardrails, gaps, snapshot) : []),
    ...(securityAt ? auditSecurity(securityAt, pods.findings, gaps, snapshot) : []),
    ...gaps.findings(),
  ]);
  return {
    authenticationMode: snapshot.get(clusterFact).mode,
    principals: people.principals,
    workloads: pods.workloads,
    identityProviders: pods.identityProviders,
    capabilities: pods.capabilities,
    migrations,
    findings,
    summary: countFindings(findings),
  };
}

/** `known` are the workloads' own findings, which tell of some static keys already. */
function auditSecurity(now: number, known: Finding[], gaps: Gaps, snapshot: Snapshot): Finding[] {
  const identityOf = ({ code, address }: Finding): string => `${code} ${address && keyOf(address)}`;
  const told = new Set(known.map(identityOf));
  const findings = gaps.watch(snapshot, (watched) => securityFindings(liveWorld(watched), now));
  return findings.filter((finding) => !told.has(identityOf(finding)));
}

export function countFindings(findings: Finding[]): Audit["summary"] {
  const summary = { error: 0, warning: 0, info: 0, notChecked: 0 };
  for (const { code, severity } of findings) summary[code === NOT_CHECKED ? "notChecked" : severity]++;
  return summary;
}
