import { type Audit, audit, reaches } from "../../inspect/audit/audit.ts";
import { renderAuditMarkdown } from "../../inspect/render/audit-markdown.ts";
import { renderAuditText } from "../../inspect/render/audit-text.ts";
import type { Severity } from "../../model/plan.ts";
import type { SessionFlags } from "../flags.ts";
import { showInspection } from "../inspection.ts";

export interface AuditFlags extends SessionFlags {
  failOn: Severity | "never";
}

export function auditCommand(flags: AuditFlags): Promise<number> {
  return showInspection<Audit>(flags, {
    look: (settle) => settle(audit),
    // A note that fails the run has to be seen.
    text: (report, screen) =>
      renderAuditText(report, { ...screen, verbose: screen.verbose || flags.failOn === "info" }),
    markdown: renderAuditMarkdown,
    objects: (findings) => reaches(findings, flags.failOn),
  });
}
