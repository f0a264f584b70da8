import { type Export, exportCluster } from "../../inspect/export/export.ts";
import { renderExportMarkdown, renderExportSummary, renderExportYaml } from "../../inspect/render/export.ts";
import type { SessionFlags } from "../flags.ts";
import { showInspection } from "../inspection.ts";
import { textOptions } from "../print.ts";

export interface ExportFlags extends SessionFlags {
  owner?: string;
}

export function exportCommand(flags: ExportFlags): Promise<number> {
  return showInspection<Export>(flags, {
    look: (settle, config) => exportCluster(config, flags.owner, settle),
    text: renderExportYaml,
    markdown: renderExportMarkdown,
    aside: (report) => renderExportSummary(report, textOptions(flags, process.stderr)),
    objects: () => false,
  });
}
