import { auditFleet } from "../../engine/audit-fleet.ts";
import type { Audit } from "../../inspect/audit/audit.ts";
import { renderAuditMarkdown } from "../../inspect/render/audit-markdown.ts";
import { renderAuditText } from "../../inspect/render/audit-text.ts";
import { failsOn } from "../../model/fail-on.ts";
import type { Finding } from "../../model/plan.ts";
import type { SessionFlags } from "../flags.ts";
import { showInspection } from "../inspection.ts";

export interface AuditFlags extends SessionFlags {
  security?: boolean;
}

export function auditCommand(flags: AuditFlags): Promise<number> {
  const fails = (finding: Finding): boolean => failsOn(flags.failOn, finding);
  return showInspection<Audit>(flags, {
    inspect: { atFleet: (fleet) => auditFleet(fleet, flags.security) },
    text(report, screen) {
      // A note that fails the run has to be seen.
      const notes = report.clusters.flatMap(({ findings }) =>
        findings.filter(({ severity }) => severity === "info"),
      );
      return renderAuditText(report, { ...screen, verbose: screen.verbose || notes.some(fails) });
    },
    markdown: renderAuditMarkdown,
    hasFailingFindings: (findings) => findings.some(fails),
  });
}
