import type { Fleet } from "../engine/fleet.ts";
import { inspectFleet, type Inspector } from "../engine/inspect-fleet.ts";
import { isComplete } from "../inspect/gaps.ts";
import type { Screen } from "../inspect/render/layout.ts";
import type { Inspection } from "../inspect/report.ts";
import type { Finding } from "../model/plan.ts";
import { EXIT } from "./exit-codes.ts";
import type { SessionFlags } from "./flags.ts";
import { printErrors, printJson, textOptions } from "./print.ts";
import { annotate, sarifOf } from "./pull-request.ts";
import { withSession } from "./session.ts";
import { proseWidth } from "./streams.ts";

/** A read-only view of each cluster. */
export interface InspectionView<Seen extends { findings: Finding[] }> {
  /** What to find out about each cluster, or about the fleet as a whole. */
  inspect: Inspector<Seen> | { atFleet(fleet: Fleet): Promise<Inspection<Seen>> };
  text(report: Inspection<Seen>, screen: Screen): string;
  markdown(report: Inspection<Seen>): string;
  /** Whether the findings call for exit code 2. */
  hasFailingFindings(findings: Finding[]): boolean;
  /** What goes to standard error beside the text. */
  stderrText?(report: Inspection<Seen>): string;
}

/** Looks at every cluster, and prints what it saw. */
export function showInspection<Seen extends { findings: Finding[] }>(
  flags: SessionFlags,
  view: InspectionView<Seen>,
): Promise<number> {
  return withSession(flags, "files or cluster", async ({ fleet, progress }) => {
    const { inspect: look } = view;
    const report = await ("atFleet" in look ? look.atFleet(fleet) : inspectFleet(fleet, look));
    progress.close();
    print(report, flags, view, fleet);

    const findings = report.clusters.flatMap((cluster) => cluster.findings);
    if (report.errors.length > 0 || !isComplete(findings)) return EXIT.failed;
    return view.hasFailingFindings(findings) ? EXIT.pending : EXIT.ok;
  });
}

function print<Seen extends { findings: Finding[] }>(
  report: Inspection<Seen>,
  flags: SessionFlags,
  view: InspectionView<Seen>,
  { configs }: Fleet,
): void {
  if (report.clusters.length === 0) return printErrors(report.errors, flags);
  annotate(report, flags, configs);
  if (flags.output === "sarif") return printJson(sarifOf(report, configs));
  if (flags.output === "json") return printJson(report);
  const { stdout, stderr } = process;
  const width = proseWidth(stdout);
  stdout.write(
    flags.output === "markdown" ? view.markdown(report) : view.text(report, { ...textOptions(flags), width }),
  );
  stderr.write(view.stderrText?.(report) ?? "");
}
