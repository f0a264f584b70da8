import { openCloud } from "../engine/open-cloud.ts";
import { isComplete } from "../inspect/gaps.ts";
import type { Screen } from "../inspect/render/layout.ts";
import type { Inspection } from "../inspect/report.ts";
import type { ClusterConfig } from "../model/config.ts";
import type { Finding } from "../model/plan.ts";
import type { Observer } from "../observer/observer.ts";
import { EXIT } from "./exit-codes.ts";
import type { SessionFlags } from "./flags.ts";
import { printErrors, printJson, textOptions } from "./print.ts";
import { clusterError, withSession } from "./session.ts";

const WIDEST_PROSE = 120;

/** A read-only view of each cluster. */
export interface View<Seen extends { findings: Finding[] }> {
  look(observer: Observer, config: ClusterConfig): Promise<Seen>;
  text(report: Inspection<Seen>, screen: Screen): string;
  markdown(report: Inspection<Seen>): string;
  /** Whether the findings call for exit code 2. */
  objects(findings: Finding[]): boolean;
  /** What goes to standard error beside the text. */
  aside?(report: Inspection<Seen>): string;
}

/** Looks at every cluster at once, and prints what it saw. One that fails does not hide the others. */
export function inspectFleet<Seen extends { findings: Finding[] }>(
  flags: SessionFlags,
  view: View<Seen>,
): Promise<number> {
  return withSession(flags, "files or cluster", async ({ input, connection, progress }) => {
    const report: Inspection<Seen> = { formatVersion: 1, errors: [...input.errors], clusters: [] };
    const outcomes = await Promise.all(
      input.configs.map(async (config) => {
        try {
          const { observer, account } = await openCloud(config, connection);
          const place = { name: config.name, region: config.region, account };
          return { cluster: { ...place, ...(await view.look(observer, config)) } };
        } catch (error) {
          return { error: clusterError(config, error) };
        }
      }),
    );
    for (const { cluster, error } of outcomes) {
      if (cluster) report.clusters.push(cluster);
      if (error) report.errors.push(error);
    }
    progress.close();
    print(report, flags, view);

    const findings = report.clusters.flatMap((cluster) => cluster.findings);
    if (report.errors.length > 0 || !isComplete(findings)) return EXIT.failed;
    return view.objects(findings) ? EXIT.pending : EXIT.ok;
  });
}

function print<Seen extends { findings: Finding[] }>(
  report: Inspection<Seen>,
  flags: SessionFlags,
  view: View<Seen>,
): void {
  if (report.clusters.length === 0) return printErrors(report.errors, flags.output);
  if (flags.output === "json") return printJson(report);
  const { stdout, stderr } = process;
  const width = stdout.isTTY ? Math.min(stdout.columns || WIDEST_PROSE, WIDEST_PROSE) : Infinity;
  stdout.write(
    flags.output === "markdown" ? view.markdown(report) : view.text(report, { ...textOptions(flags), width }),
  );
  stderr.write(view.aside?.(report) ?? "");
}
