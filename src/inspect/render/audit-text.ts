import { parseArn } from "../../model/arn.ts";
import { groupBy } from "../../model/group.ts";
import type { Finding } from "../../model/plan.ts";
import { countOf } from "../../model/words.ts";
import { terminalText } from "../../report/escape.ts";
import { SEVERITY_STYLES } from "../../report/findings.ts";
import { painter } from "../../report/paint.ts";
import type { Audit } from "../audit/audit.ts";
import type { Migration } from "../audit/migrations.ts";
import type { PrincipalAccess } from "../audit/principals.ts";
import type { RoleSummary, WorkloadAccess } from "../audit/workloads.ts";
import { NOT_CHECKED } from "../link.ts";
import { managedBy } from "../managers.ts";
import { type ClusterPlace, type Inspection, placeText } from "../report.ts";
import {
  auditVerdict,
  byImportance,
  grantsText,
  gravestFirst,
  migrationText,
  policyNames,
  VIA_WORDS,
} from "./audit-words.ts";
import { bullet, errorLines, joinBlocks, paragraph, type Screen } from "./layout.ts";

/** What the lists above the findings show already. */
const LISTED = ["cluster-admin", "migration-obstacle"];

const INFOS_OF_ONE_CODE = 3;

function withFewInfos(findings: Finding[]): Finding[] {
  const infos = groupBy(
    findings.filter(({ severity, code }) => severity === "info" && !LISTED.includes(code)),
    ({ code, message }) => (code.includes("waive") ? message : code),
  );
  return [
    ...findings.filter(({ severity }) => severity !== "info"),
    ...[...infos.values()].flatMap((alike) => alike.slice(0, INFOS_OF_ONE_CODE)),
  ];
}

interface AccountScreen extends Screen {
  account: string;
}

/** On a terminal, ARNs of the cluster's own account are shortened. A pipe gets them whole, to search for. */
function arnText(arn: string, { account, width }: AccountScreen): string {
  const parsed = Number.isFinite(width) ? parseArn(arn) : undefined;
  return terminalText(parsed?.account === account ? parsed.resource : arn);
}

function headline(subject: string, works: boolean | undefined, aside: string, screen: Screen): string {
  const paint = painter(screen.colour);
  const warningSign = works === undefined ? paint("magenta", "?") : paint("red", "✗");
  const sign = works ? " " : warningSign;
  return `${sign} ${subject}  ${paint("dim", terminalText(aside))}`;
}

function principalLines(access: PrincipalAccess, screen: AccountScreen): string[] {
  const paint = painter(screen.colour);
  const [, prefix = "", name = ""] = /^(.*\/)?(.*)$/.exec(arnText(access.principal, screen)) ?? [];
  const grants = paragraph(`${access.admin ? "cluster admin: " : ""}${grantsText(access)}`, 6, screen);
  return [
    headline(
      prefix + paint("bold", name),
      access.works,
      VIA_WORDS[access.via] + managedBy(access.manager),
      screen,
    ),
    ...grants.map((line) => (access.admin ? paint("yellow", line) : line)),
  ];
}

function roleLines(role: RoleSummary, indent: number, screen: AccountScreen): string[] {
  const manager = role.manager
    ? `  ${painter(screen.colour)("dim", terminalText(`managed by ${role.manager}`))}`
    : "";
  return [
    `${" ".repeat(indent)}→ ${arnText(role.arn, screen)}${manager}`,
    ...paragraph(policyNames(role).join(", "), indent + 4, screen),
  ];
}

function workloadLines(
  { workload, via, works, manager, role, targetRole }: WorkloadAccess,
  screen: AccountScreen,
): string[] {
  return [
    headline(
      painter(screen.colour)("bold", terminalText(workload)),
      works,
      VIA_WORDS[via] + managedBy(manager),
      screen,
    ),
    ...roleLines(role, 4, screen),
    ...(targetRole ? roleLines(targetRole, 6, screen) : []),
  ];
}

function migrationLines(migration: Migration, screen: Screen): string[] {
  return [
    `  ${painter(screen.colour)("bold", `idrecon ${migration.command}`)}`,
    ...paragraph(migrationText(migration), 6, screen),
    ...migration.obstacles.flatMap(({ subject, reason }) => bullet(`${subject}: ${reason}.`, 6, screen)),
  ];
}

export function findingLines({ severity, code, address, message, fix }: Finding, screen: Screen): string[] {
  const paint = painter(screen.colour);
  const label =
    code === NOT_CHECKED
      ? paint(["bold", "magenta"], "not checked")
      : paint(["bold", SEVERITY_STYLES[severity]], severity);
  return [
    `  ${label}${address ? ` ${terminalText(address)}` : ""} ${paint("dim", `[${code}]`)}`,
    ...paragraph(message, 6, screen),
    ...(fix ? paragraph(`Fix: ${fix}`, 6, screen).map((line) => paint("cyan", line)) : []),
  ];
}

function clusterBlocks(cluster: ClusterPlace & Audit, screen: Screen): string[][] {
  const paint = painter(screen.colour);
  const { principals, workloads, migrations, findings, summary } = cluster;
  const listing = { ...screen, account: cluster.account };
  const partial = summary.notChecked > 0;
  const section = (title: string, aside: string, lines: string[]): string[] => [
    `${paint(["bold", "cyan"], title)}${aside && ` (${aside}${partial ? ", of what could be read" : ""})`}`,
    ...(lines.length > 0 ? lines : [partial ? "  None in what could be read." : "  None."]),
  ];
  const admins = principals.filter(({ admin, works }) => admin && works !== false).length;
  const shown = gravestFirst(screen.verbose ? findings : withFewInfos(findings));
  const hidden = findings.length - shown.length;
  const rest = `  ${hidden} more info, on the admins, the migrations or the like; -v shows all.`;
  return [
    [
      `${paint("bold", `Cluster ${terminalText(cluster.name)}`)} (${placeText(cluster)}), mode ${cluster.authenticationMode}`,
    ],
    section(
      "Who can enter the cluster",
      `${countOf(principals.length, "principal")}, ${countOf(admins, "cluster admin")}`,
      byImportance(principals).flatMap((access) => principalLines(access, listing)),
    ),
    section(
      "What pods can do in AWS",
      countOf(workloads.length, "workload"),
      workloads.flatMap((access) => workloadLines(access, listing)),
    ),
    section(
      "Migrations",
      "",
      migrations.flatMap((migration) => migrationLines(migration, screen)),
    ),
    section("Findings", "", [
      ...shown.flatMap((finding) => findingLines(finding, screen)),
      ...(hidden > 0 ? [paint("dim", rest)] : []),
    ]),
  ];
}

export function renderAuditText(report: Inspection<Audit>, screen: Screen): string {
  const { title, counts, sound } = auditVerdict(report);
  return joinBlocks([
    ...report.clusters.flatMap((cluster) => clusterBlocks(cluster, screen)),
    errorLines(report.errors, screen),
    [`${painter(screen.colour)(["bold", sound ? "green" : "red"], title)} ${counts}`],
  ]);
}
