import { renderClusters } from "../../engine/render.ts";
import { renderFindingsText } from "../../report/findings.ts";
import { EXIT } from "../exit-codes.ts";
import type { InputFlags, OutputFlags } from "../flags.ts";
import { readConfigFiles } from "../input.ts";
import { printErrors, printJson, textOptions } from "../print.ts";

export async function renderCommand(flags: InputFlags & OutputFlags): Promise<number> {
  const report = renderClusters(await readConfigFiles(flags));
  if (report.errors.length > 0) {
    printErrors(report.errors, flags);
    return EXIT.failed;
  }
  if (flags.output === "json") printJson(report);
  else {
    process.stdout.write(report.clusters.map(({ config }) => config).join("---\n"));
    const findings = report.clusters.flatMap((cluster) => cluster.findings);
    const distinct = new Map(findings.map((finding) => [finding.message, finding]));
    process.stderr.write(renderFindingsText([...distinct.values()], textOptions(flags, process.stderr)));
  }
  return EXIT.ok;
}
