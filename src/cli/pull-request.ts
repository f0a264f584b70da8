/* What a run tells a pipeline beside its report: SARIF, annotations, and the exit code for findings. */
import { isAbsolute, relative, sep } from "node:path";
import type { ClusterConfig } from "../model/config.ts";
import { failsOn } from "../model/fail-on.ts";
import { sortedSet } from "../model/json.ts";
import { countOf } from "../model/words.ts";
import { githubAnnotations } from "../report/annotations.ts";
import { type AnnotatableReport, type Remark, remarksOf } from "../report/remarks.ts";
import { sarifLog } from "../report/sarif.ts";
import { EXIT } from "./exit-codes.ts";
import type { OutputFlags } from "./flags.ts";

declare const IDRECON_VERSION: string;

/** A pull request knows a file by its path in the checkout, which is where a pipeline runs. */
function pathInCheckout(file: string): string {
  const path = relative(".", file);
  return (isAbsolute(file) && path.startsWith(`..${sep}`) ? file : path).replaceAll(sep, "/");
}

function placedRemarks(report: AnnotatableReport, configs: ClusterConfig[]): Remark[] {
  return remarksOf(report, configs).map((remark) => ({
    ...remark,
    file: remark.file ? pathInCheckout(remark.file) : undefined,
  }));
}

export function sarifOf(report: AnnotatableReport, configs: ClusterConfig[]): object {
  return sarifLog(placedRemarks(report, configs), IDRECON_VERSION, report.errors.length === 0);
}

/** They go to standard error, which the runner reads too, so that the result can be piped. */
export function annotate(report: AnnotatableReport, flags: OutputFlags, configs: ClusterConfig[]): void {
  if (!flags.annotate) return;
  const clusters = report.clusters.map((cluster) => ({
    ...cluster,
    findings: cluster.findings.filter((item) => item.severity !== "info" || failsOn(flags.failOn, item)),
  }));
  process.stderr.write(githubAnnotations(placedRemarks({ ...report, clusters }, configs)));
}

/** Turns a success into exit code 2 if `--fail-on` names a finding. */
export function withFailOn(
  exitCode: number,
  { clusters }: AnnotatableReport,
  { failOn }: OutputFlags,
): number {
  const failing = clusters.flatMap(({ findings }) => findings).filter((item) => failsOn(failOn, item));
  if (exitCode !== EXIT.ok || failing.length === 0) return exitCode;
  const names = sortedSet(failing.map(({ code, rule }) => rule ?? code)).join(", ");
  process.stderr.write(`--fail-on matches ${countOf(failing.length, "finding")}: ${names}.\n`);
  return EXIT.pending;
}
