import { exportFleet } from "../../engine/export-fleet.ts";
import type { Export, ExportOptions } from "../../inspect/export/export.ts";
import { renderExportMarkdown, renderExportSummary, renderExportYaml } from "../../inspect/render/export.ts";
import type { SessionFlags } from "../flags.ts";
import { showInspection } from "../inspection.ts";
import { textOptions } from "../print.ts";

export type ExportFlags = SessionFlags & ExportOptions;

export function exportCommand(flags: ExportFlags): Promise<number> {
  return showInspection<Export>(flags, {
    inspect: { atFleet: (fleet) => exportFleet(fleet, flags) },
    text: renderExportYaml,
    markdown: renderExportMarkdown,
    stderrText: (report) => renderExportSummary(report, textOptions(flags, process.stderr)),
    hasFailingFindings: () => false,
  });
}
