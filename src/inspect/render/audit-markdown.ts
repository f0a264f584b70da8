import type { Severity } from "../../model/plan.ts";
import { markdownCode, markdownText } from "../../report/escape.ts";
import { findingMarkdown, markdownMessage } from "../../report/findings.ts";
import type { Audit } from "../audit/audit.ts";
import type { Migration } from "../audit/migrations.ts";
import type { PrincipalAccess } from "../audit/principals.ts";
import type { RoleSummary, WorkloadAccess } from "../audit/workloads.ts";
import { NOT_CHECKED } from "../link.ts";
import { type ClusterPlace, type Inspection, placeText } from "../report.ts";
import { accessMaps } from "./access-map.ts";
import {
  auditVerdict,
  byImportance,
  countsText,
  grantsText,
  migrationText,
  policyNames,
  VIA_WORDS,
} from "./audit-words.ts";
import { joinBlocks, markdownErrors, markdownHeading, markdownTable } from "./layout.ts";

const MAX_UNFOLDED_ITEMS = 25;

function section(
  title: string,
  count: number,
  lines: string[],
  folded = count > MAX_UNFOLDED_ITEMS,
): string[][] {
  if (count === 0) return [];
  return folded
    ? [[`<details><summary>${title} (${count})</summary>`], lines, ["</details>"]]
    : [[`#### ${title}`], lines];
}

function subjectCell(name: string, works: boolean | undefined): string {
  if (works) return markdownCode(name);
  return `${markdownCode(name)} ${works === undefined ? "**(not checked)**" : "**(broken)**"}`;
}

function managerCell(manager: string | undefined): string {
  return manager ? markdownText(manager) : "";
}

function principalRow(access: PrincipalAccess): string[] {
  const grants = `${access.admin ? "**cluster admin**: " : ""}${markdownMessage(grantsText(access))}`;
  return [
    subjectCell(access.principal, access.works),
    VIA_WORDS[access.via],
    grants,
    managerCell(access.manager),
  ];
}

function workloadRow({ workload, works, via, manager, role, targetRole }: WorkloadAccess): string[] {
  const roles = targetRole ? [role, targetRole] : [role];
  const cell = (text: (each: RoleSummary) => string): string => roles.map(text).join("<br>→ ");
  return [
    subjectCell(workload, works),
    VIA_WORDS[via],
    managerCell(manager),
    cell(({ arn }) => markdownCode(arn)),
    cell((each) => managerCell(each.manager)),
    cell((each) => policyNames(each).map(markdownText).join(", ")),
  ];
}

function migrationLines(migration: Migration): string[] {
  return [
    `- ${markdownCode(`idrecon ${migration.command}`)}: ${markdownMessage(migrationText(migration))}`,
    ...migration.obstacles.map(({ subject, reason }) => `  - ${markdownMessage(`${subject}: ${reason}.`)}`),
  ];
}

function clusterBlocks(cluster: ClusterPlace & Audit): string[][] {
  const { principals, workloads, migrations, findings } = cluster;
  const unread = findings.filter(({ code }) => code === NOT_CHECKED);
  const graded = (title: string, severity: Severity, folded?: boolean): string[][] => {
    const some = findings.filter((finding) => finding.severity === severity && finding.code !== NOT_CHECKED);
    return section(title, some.length, some.map(findingMarkdown), folded);
  };
  const principalTable = markdownTable(
    ["Principal", "Through", "Has", "Manager"],
    byImportance(principals).map(principalRow),
  );
  const workloadHeadings = ["Workload", "Through", "Manager", "Role", "Role's manager", "Policies"];
  return [
    markdownHeading(cluster.name, placeText(cluster)),
    [`Mode ${markdownCode(cluster.authenticationMode)}. ${countsText(findings)}`],
    ...section("Not checked", unread.length, unread.map(findingMarkdown), false),
    ...graded("Errors", "error", false),
    ...graded("Warnings", "warning"),
    ...section(
      "Access paths",
      principals.length + workloads.length,
      accessMaps(principals, workloads),
      false,
    ),
    ...section("Who can enter the cluster", principals.length, principalTable),
    ...section(
      "What pods can do in AWS",
      workloads.length,
      markdownTable(workloadHeadings, workloads.map(workloadRow)),
    ),
    ...section("Migrations", migrations.length, migrations.flatMap(migrationLines)),
    ...graded("Info", "info", true),
  ];
}

export function renderAuditMarkdown(report: Inspection<Audit>): string {
  const { title, counts } = auditVerdict(report);
  return joinBlocks([
    ["## idrecon audit"],
    [`**${title}** ${counts}`],
    ...markdownErrors(report.errors),
    ...report.clusters.flatMap(clusterBlocks),
  ]);
}
