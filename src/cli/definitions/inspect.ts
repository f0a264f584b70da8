import { type Command, InvalidArgumentError, Option } from "commander";
import type { AuditFlags } from "../commands/audit.ts";
import type { ExplainFlags } from "../commands/explain.ts";
import type { ExportFlags } from "../commands/export.ts";
import type { WhoCanFlags } from "../commands/who-can.ts";
import {
  addClusterFlags,
  addConnectionFlags,
  addExamples,
  addOutputFlags,
  addRuleFlags,
  type Bind,
  collectGlobs,
  WITH_SARIF,
} from "../flags.ts";

function collectManagers(value: string, earlier?: string[]): string[] {
  if (/^[\s,]*$/.test(value)) throw new InvalidArgumentError("Give a tool's name, such as terraform.");
  return collectGlobs(value, earlier);
}

function readingCommand(command: Command): Command {
  return addConnectionFlags(addOutputFlags(addClusterFlags(command)));
}

function addNamespaceFlags(command: Command): Command {
  return command
    .optionsGroup("Question:")
    .option("-n, --namespace <name>", "the namespace, for a Kubernetes verb")
    .addOption(new Option("-A, --all-namespaces", "every namespace, as without -n").conflicts("namespace"));
}

export function defineInspections(program: Command, bind: Bind): void {
  const exporting = program
    .command("export")
    .description("write a live cluster's identity as a ClusterConfig");
  readingCommand(exporting)
    .optionsGroup("Input:")
    .addOption(
      new Option("--all-clusters", "every cluster of the region, or those that --cluster matches").conflicts([
        "configFile",
        "kubeconfig",
      ]),
    )
    .option("--owner <name>", "leave out what has another idrecon owner's mark")
    .option("--successor <name>", "write the file for a new cluster that shares this one's roles")
    .option(
      "--include <globs>",
      "only objects whose address or namespace/name matches (repeats)",
      collectGlobs,
    )
    .option("--exclude <globs>", "leave out objects that match (repeats)", collectGlobs)
    .option(
      "--exclude-manager <names>",
      "leave out what terraform, helm, argocd, eksctl or a ManagedBy tag's tool manages (repeats)",
      collectManagers,
    );
  addExamples(
    exporting,
    [
      "export --cluster prod --region us-west-2 > cluster.yaml",
      "export --all-clusters --region us-west-2 > fleet.yaml",
      "export -f cluster.yaml --include payments/api",
      "export --cluster blue --successor green > green.yaml",
      "export --sandbox --cluster messy",
    ],
    "A plan of the export is empty. What it leaves out is listed in a comment at its end.",
  );
  bind<ExportFlags>(exporting, async (flags) => (await import("../commands/export.ts")).exportCommand(flags));

  const explain = program
    .command("explain")
    .description("check each link between a pod or a person and its access")
    .argument(
      "<target>",
      "<namespace>/<name>, the ARN of a role, user or session, or a name or glob to find",
    );
  addNamespaceFlags(explain)
    .option("--action <action>", "also judge one request: a Kubernetes verb, or an IAM action")
    .option("--resource <resource>", "its RESOURCE[.GROUP][/SUBRESOURCE], or its ARN")
    .option("--name <name>", "its Kubernetes object");
  addExamples(
    readingCommand(explain),
    [
      "explain payments/api --cluster prod --region us-west-2",
      "explain arn:aws:iam::111122223333:role/developers -f cluster.yaml",
      "explain payments/api --action s3:PutObject --resource arn:aws:s3:::ledger/a.csv -f cluster.yaml",
      "explain ana -f clusters/",
      "explain monitoring/loki --sandbox --cluster messy",
    ],
    "It exits with 2 if a link is broken, and with 1 if one could not be checked.",
  );
  bind<ExplainFlags>(explain, async (flags, [target = ""]) =>
    (await import("../commands/explain.ts")).explainCommand(flags, target),
  );

  const whoCan = program
    .command("who-can")
    .description("list who may do one thing in Kubernetes or in AWS, each with its path")
    .argument("<action>", "a Kubernetes verb, or an IAM action")
    .argument("[resource]", "RESOURCE[.GROUP][/SUBRESOURCE], or an ARN")
    .argument("[name]", "one Kubernetes object");
  addNamespaceFlags(whoCan).option(
    "--indirect",
    "add whoever can run as, enter or impersonate an allowed ServiceAccount",
  );
  addExamples(
    readingCommand(whoCan),
    [
      "who-can get secrets -n payments --cluster prod --region us-west-2",
      "who-can create pods/exec -A -f clusters/",
      "who-can s3:PutObject 'arn:aws:s3:::lake/*' --indirect --sandbox --cluster messy",
    ],
    "It exits with 1 if anything could not be read.",
  );
  bind<WhoCanFlags>(whoCan, async (flags, words) =>
    (await import("../commands/who-can.ts")).whoCanCommand(flags, words),
  );

  const audit = program.command("audit").description("list who can do what, and what is broken or too wide");
  audit.option("--security", "add risks: admins in AWS, ways to escalate, outsiders, keys, unused roles");
  addConnectionFlags(addOutputFlags(addRuleFlags(addClusterFlags(audit), "error"), WITH_SARIF));
  addExamples(
    audit,
    [
      "audit --cluster prod --region us-west-2",
      "audit -f clusters/ --fail-on warning -o markdown > audit.md",
      "audit --security --sandbox --cluster messy",
    ],
    "An error is something that is broken now. It exits with 1 if anything could not be checked.",
  );
  bind<AuditFlags>(audit, async (flags) => (await import("../commands/audit.ts")).auditCommand(flags));
}
