import type { FleetDeclaration } from "../../engine/fleet.ts";
import { withRules } from "../../engine/rules.ts";
import { countDeclared } from "../../model/config.ts";
import type { ClusterReport, Report } from "../../model/plan.ts";
import { renderFindingsText } from "../../report/findings.ts";
import { renderValidationMarkdown, renderValidationText } from "../../report/validation.ts";
import { summarize } from "../../report/summary.ts";
import { withWaivers } from "../../rules/waivers.ts";
import { EXIT } from "../exit-codes.ts";
import type { InputFlags, OutputFlags } from "../flags.ts";
import { readConfigFiles } from "../input.ts";
import { printJson, textOptions } from "../print.ts";
import { annotate, sarifOf, withFailOn } from "../pull-request.ts";

/** Rules may be kept apart from any config. */
function readInput(flags: InputFlags): Promise<FleetDeclaration> {
  if (flags.configFile || !flags.rules) return readConfigFiles(flags);
  return withRules<FleetDeclaration>({ configs: [], declared: [], errors: [] }, flags.rules);
}

export async function validateCommand(flags: InputFlags & OutputFlags): Promise<number> {
  const { configs, errors, rules } = await readInput(flags);
  if (configs.length === 0) {
    // With no cluster to list them under, the warnings about waivers go beside the result.
    const findings = withWaivers([{ findings: [] }], rules, true).flatMap((none) => none.findings);
    process.stderr.write(renderFindingsText(findings, textOptions(flags, process.stderr)));
  }
  const clusters = configs.map(
    (config): ClusterReport => ({
      name: config.name,
      region: config.region,
      declared: countDeclared(config),
      access: [],
      changes: [],
      findings: config.findings,
      summary: summarize([], false),
    }),
  );
  const report: Report = { formatVersion: 1, errors, clusters: withWaivers(clusters, rules, true) };
  if (flags.output === "json") printJson(report);
  else if (flags.output === "sarif") printJson(sarifOf(report, configs));
  else if (flags.output === "markdown") process.stdout.write(renderValidationMarkdown(report));
  else process.stdout.write(renderValidationText(report, textOptions(flags)));
  annotate(report, flags, configs);
  return withFailOn(errors.length > 0 ? EXIT.failed : EXIT.ok, report, flags);
}
