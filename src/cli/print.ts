import type { ClusterConfig } from "../model/config.ts";
import type { Report, RunError } from "../model/plan.ts";
import { renderErrorsText, type TextOptions } from "../report/findings.ts";
import { renderMarkdown } from "../report/markdown.ts";
import { renderPlanText, renderResultText } from "../report/text.ts";
import { wrapLines } from "../report/wrap.ts";
import type { OutputFlags } from "./flags.ts";
import { annotate, sarifOf } from "./pull-request.ts";
import { proseWidth, wantsColour } from "./streams.ts";

const SEE_STDERR = "The message may hold a name, so it is only on standard error.";

export function printJson(document: unknown): void {
  process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
}

export function textOptions(flags: OutputFlags, stream: NodeJS.WriteStream = process.stdout): TextOptions {
  return { colour: wantsColour(stream), verbose: flags.verbose ?? false, failOn: flags.failOn };
}

/** For a run that ends with nothing else to show. */
export function printErrors(errors: RunError[], flags: OutputFlags): void {
  const format = flags.output;
  const shown = flags.anonymous ? errors.map(({ code }) => ({ code, message: SEE_STDERR })) : errors;
  const report: Report = { formatVersion: 1, errors: shown, clusters: [] };
  if (format === "json") printJson(report);
  if (format === "sarif") printJson(sarifOf(report, []));
  if (format === "markdown") process.stdout.write(renderMarkdown(report));
  process.stderr.write(renderErrorsText(errors, { colour: wantsColour(process.stderr) }));
  annotate(report, flags, []);
}

/** As text, a `result` leaves out what the plan before it has shown. */
export function printReport(
  report: Report,
  flags: OutputFlags,
  stage: "plan" | "result",
  configs: ClusterConfig[],
): void {
  if (report.clusters.length === 0) return printErrors(report.errors, flags);
  if (flags.output === "sarif") return printJson(sarifOf(report, configs));
  if (flags.output === "json") return printJson(report);
  const renderText = stage === "plan" ? renderPlanText : renderResultText;
  process.stdout.write(
    flags.output === "markdown"
      ? renderMarkdown(report)
      : wrapLines(renderText(report, textOptions(flags)), proseWidth(process.stdout)),
  );
}
