import { nameInArn } from "../../model/arn.ts";
import { type Finding, SEVERITIES } from "../../model/plan.ts";
import { countOf, someOf } from "../../model/words.ts";
import { type Audit, countFindings } from "../audit/audit.ts";
import type { Migration } from "../audit/migrations.ts";
import type { PrincipalAccess } from "../audit/principals.ts";
import type { RoleSummary } from "../audit/workloads.ts";
import { NOT_CHECKED } from "../link.ts";
import type { Inspection } from "../report.ts";

export const VIA_WORDS: Record<"access-entry" | "aws-auth" | "irsa" | "pod-identity", string> = {
  "access-entry": "access entry",
  "aws-auth": "aws-auth",
  irsa: "IRSA",
  "pod-identity": "pod identity",
};

/** Admins first, as they are what a reader looks for, and nodes last. */
export function byImportance(principals: PrincipalAccess[]): PrincipalAccess[] {
  const rank = ({ admin, nodeType }: PrincipalAccess): number => {
    if (admin) return 0;
    return nodeType ? 2 : 1;
  };
  return principals.toSorted((left, right) => rank(left) - rank(right));
}

export function grantsText({ grants }: PrincipalAccess): string {
  return grants.join("; ") || "no policy and no group";
}

export function policyNames({ managedPolicies, inlinePolicies = [], boundary }: RoleSummary): string[] {
  if (!managedPolicies) return [];
  const names = [...managedPolicies.map(nameInArn), ...inlinePolicies.map((name) => `${name} (inline)`)];
  return [
    ...(names.length > 0 ? names : ["no policies"]),
    ...(boundary ? [`within the boundary ${nameInArn(boundary)}`] : []),
  ];
}

export function migrationText({ command, checked, done, ready, obstacles }: Migration): string {
  if (!checked) return "Not checked.";
  if (done) return "Nothing is left to move.";
  const names = ready.map((subject) => subject.replace(/^arn:[^:]*:iam::\d+:/, ""));
  const moving = ready.length > 0 ? `${ready.length} can move: ${someOf(names)}.` : "";
  if (obstacles.length > 0) return `${moving} ${obstacles.length} cannot:`.trim();
  return `${moving} Nothing stands in the way${command === "migrate access-entries" ? " of the mode API" : ""}.`.trim();
}

/** What was not checked comes first, as it puts all the rest in doubt. */
export function gravestFirst(findings: Finding[]): Finding[] {
  const rank = ({ code, severity }: Finding): number =>
    code === NOT_CHECKED ? -1 : SEVERITIES.indexOf(severity);
  return findings.toSorted((left, right) => rank(left) - rank(right));
}

export function countsText(findings: Finding[]): string {
  const { error, warning, info } = countFindings(findings);
  return `${countOf(error, "error")}, ${countOf(warning, "warning")}, ${info} info.`;
}

export function auditVerdict({ errors, clusters }: Inspection<Audit>): {
  title: string;
  counts: string;
  sound: boolean;
} {
  const findings = clusters.flatMap((cluster) => cluster.findings);
  const { error, notChecked } = countFindings(findings);
  const counts = countsText(findings);
  if (notChecked > 0 || errors.length > 0) {
    return {
      title: "Incomplete: some of it was not checked.",
      counts: `In the rest: ${counts}`,
      sound: false,
    };
  }
  return { title: error > 0 ? "Something is broken." : "Nothing is broken.", counts, sound: error === 0 };
}
