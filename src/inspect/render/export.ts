import { countOf } from "../../model/words.ts";
import { markdownBlock, terminalText } from "../../report/escape.ts";
import { renderErrorsText, renderFindingsText, type TextOptions } from "../../report/findings.ts";
import type { Export } from "../export/export.ts";
import { commentLines } from "../export/yaml.ts";
import { NOT_CHECKED } from "../link.ts";
import { type Inspection, placeText } from "../report.ts";
import { joinBlocks, markdownErrors, markdownHeading } from "./layout.ts";

/** A document for each cluster. A cluster that failed is named at the top, so that the file does not pass for the whole fleet. */
export function renderExportYaml({ errors, clusters }: Inspection<Export>): string {
  const banner = errors.flatMap(({ message }) => commentLines(`INCOMPLETE: ${message}`));
  return banner.map((line) => `${line}\n`).join("") + clusters.map(({ config }) => config).join("---\n");
}

export function renderExportMarkdown({ errors, clusters }: Inspection<Export>): string {
  return joinBlocks([
    ["## idrecon export"],
    ...markdownErrors(errors),
    ...clusters.flatMap((cluster) => [
      markdownHeading(cluster.name, placeText(cluster)),
      [markdownBlock(cluster.config.trimEnd().split("\n"), "yaml")],
    ]),
  ]);
}

export function renderExportSummary({ errors, clusters }: Inspection<Export>, options: TextOptions): string {
  const parts = clusters.map(({ name, complete, exported, leftOut, findings }) => {
    const pressing = renderFindingsText(
      findings.filter(({ code }) => [NOT_CHECKED, "role-not-shared", "nothing-selected"].includes(code)),
      options,
    );
    const rest = leftOut.length > 0 ? `, and ${leftOut.length} left out (listed at the file's end)` : "";
    const state = complete ? "" : " It is INCOMPLETE.";
    return `${pressing}The export of ${terminalText(name)} has ${countOf(exported.length, "object")}${rest}.${state}\n`;
  });
  return parts.join("") + renderErrorsText(errors, options);
}
