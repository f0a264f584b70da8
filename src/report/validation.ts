import type { ClusterReport, Report } from "../model/plan.ts";
import { countOf } from "../model/words.ts";
import { markdownText, terminalText } from "./escape.ts";
import {
  errorsMarkdown,
  renderErrorsText,
  renderFindingsMarkdown,
  renderFindingsText,
  type TextOptions,
} from "./findings.ts";
import { painter } from "./paint.ts";

function contents({ name, region, declared }: ClusterReport): string {
  const counts = [
    countOf(declared.serviceAccounts, "IRSA service account"),
    countOf(declared.podIdentityAssociations, "association"),
    `${declared.accessEntries} access ${declared.accessEntries === 1 ? "entry" : "entries"}`,
    countOf(declared.iamIdentityMappings, "aws-auth mapping"),
  ];
  return `${name} (${region}): ${counts.join(", ")}`;
}

function verdict({ errors }: Report): string {
  return errors.length > 0 ? `Not valid: ${countOf(errors.length, "error")}.` : "Valid.";
}

export function renderValidationText(report: Report, options: TextOptions): string {
  const clusters = report.clusters.map(
    (cluster) => `${terminalText(contents(cluster))}\n${renderFindingsText(cluster.findings, options)}`,
  );
  const closing = painter(options.colour)(
    ["bold", report.errors.length > 0 ? "red" : "green"],
    verdict(report),
  );
  return `${clusters.join("")}${renderErrorsText(report.errors, options)}${closing}\n`;
}

export function renderValidationMarkdown(report: Report): string {
  const parts = [
    `**${verdict(report)}**`,
    errorsMarkdown(report.errors).join("\n"),
    ...report.clusters.flatMap((cluster) => [
      markdownText(contents(cluster)),
      renderFindingsMarkdown(cluster.findings).trimEnd(),
    ]),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
