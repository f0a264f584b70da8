import type { Command } from "commander";
import type { ExportFlags } from "../commands/export.ts";
import {
  addClusterFlags,
  addConnectionFlags,
  addExamples,
  addOutputFlags,
  addRuleFlags,
  type Bind,
  collectGlobs,
  type SessionFlags,
  WITH_SARIF,
} from "../flags.ts";

function readingCommand(command: Command): Command {
  return addConnectionFlags(addOutputFlags(addClusterFlags(command)));
}

export function defineInspections(program: Command, bind: Bind): void {
  const exporting = program
    .command("export")
    .description("write a live cluster's identity as a ClusterConfig");
  readingCommand(exporting)
    .optionsGroup("Input:")
    .option("--owner <name>", "leave out what has another idrecon owner's mark")
    .option(
      "--include <globs>",
      "only objects whose address or namespace/name matches (repeats)",
      collectGlobs,
    )
    .option("--exclude <globs>", "leave out objects that match (repeats)", collectGlobs);
  addExamples(
    exporting,
    [
      "export --cluster prod --region us-west-2 > cluster.yaml",
      "export -f cluster.yaml --include payments/api",
      "export --sandbox --cluster messy",
    ],
    "A plan of the export is empty. What it leaves out is listed in a comment at its end.",
  );
  bind<ExportFlags>(exporting, async (flags) => (await import("../commands/export.ts")).exportCommand(flags));

  const explain = program
    .command("explain")
    .description("check each link between a pod or a person and its access")
    .argument("<target>", "a ServiceAccount as <namespace>/<name>, or the ARN of a role, user or session");
  addExamples(
    readingCommand(explain),
    [
      "explain payments/api --cluster prod --region us-west-2",
      "explain arn:aws:iam::111122223333:role/developers -f cluster.yaml",
      "explain monitoring/loki --sandbox --cluster messy",
    ],
    "It exits with 2 if a link is broken, and with 1 if one could not be checked.",
  );
  bind<SessionFlags>(explain, async (flags, [target = ""]) =>
    (await import("../commands/explain.ts")).explainCommand(flags, target),
  );

  const audit = program.command("audit").description("list who can do what, and what is broken or too wide");
  addConnectionFlags(addOutputFlags(addRuleFlags(addClusterFlags(audit), "error"), WITH_SARIF));
  addExamples(
    audit,
    [
      "audit --cluster prod --region us-west-2",
      "audit -f clusters/ --fail-on warning -o markdown > audit.md",
      "audit --sandbox --cluster messy",
    ],
    "An error is something that is broken now. It exits with 1 if anything could not be checked.",
  );
  bind<SessionFlags>(audit, async (flags) => (await import("../commands/audit.ts")).auditCommand(flags));
}
