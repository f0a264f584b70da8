import { type Command, InvalidArgumentError, Option } from "commander";
import {
  ACCOUNT,
  DEFAULT_CONCURRENCY,
  DEFAULT_TIMEOUT_MS,
  MAX_CONCURRENCY,
  MAX_TIMEOUT_MS,
  OWNER,
  REGION,
  ROLE_ARN,
} from "../engine/options.ts";
import { SEVERITIES } from "../model/plan.ts";
import { GUARDS } from "../planner/guards/force.ts";

export type Format = "text" | "json" | "markdown" | "sarif";

export const WITH_SARIF: Format[] = ["text", "json", "markdown", "sarif"];

export interface InputFlags {
  configFile?: string[];
  expandEnv?: boolean;
  /** Not a flag: `delete` sets it. */
  namesSuffice?: boolean;
  rules?: string[];
  failOn?: string[];
  cluster?: string[];
  allClusters?: boolean;
  since?: string;
  region?: string;
}

export interface OutputFlags {
  output: Format;
  verbose?: boolean;
  annotate?: "github";
  failOn?: string[];
  /** The result is meant to be published, so it holds no error's message. */
  anonymous?: boolean;
}

export interface ConnectionFlags {
  profile?: string;
  assumeRoleArn?: string;
  expectAccount?: string;
  kubeconfig?: string;
  context?: string;
  timeout: number;
  concurrency: number;
  sandbox?: string | true;
  cfnRoleArn?: string;
}

export type SessionFlags = InputFlags & OutputFlags & ConnectionFlags;

export interface ChangeFlags extends SessionFlags {
  include?: string[];
  exclude?: string[];
  force?: string[];
  owner?: string;
  maxDeletes?: number;
  approve?: boolean;
  plan?: string;
  out?: string;
  writeConfig?: boolean;
}

export interface ApplyFlags extends ChangeFlags {
  prune?: boolean;
  exclusive?: boolean;
  claim?: boolean;
  roles: "stack" | "iam";
  updateWellKnownPolicies?: boolean;
  overrideExistingServiceaccounts?: boolean;
  detailedExitcode?: boolean;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

function parseDuration(text: string): number {
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/g)];
  const total = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  if (total > 0 && parts.map(([part]) => part).join("") === text) return Math.min(total, MAX_TIMEOUT_MS);
  throw new InvalidArgumentError("Give a duration such as 90s, 25m or 1h30m.");
}

export function matching(pattern: RegExp, advice: string): (text: string) => string {
  return (text) => {
    if (!pattern.test(text)) throw new InvalidArgumentError(advice);
    return text;
  };
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** An empty value is refused: from an unset variable in a pipeline, it would otherwise select everything. */
export function collectGlobs(value: string, earlier: string[] = []): string[] {
  const globs = value.split(",").map((glob) => glob.trim());
  if (globs.every((glob) => glob === "")) throw new InvalidArgumentError("Give a glob.");
  return [...earlier, ...globs.filter(Boolean)];
}

const roleArn = matching(...ROLE_ARN);

export function addFileFlags(command: Command): Command {
  return command
    .optionsGroup("Input:")
    .option(
      "-f, --config-file <path>",
      "a ClusterConfig file, a folder or - for standard input (repeats)",
      collect,
    )
    .option("--expand-env", "replace $VAR, ${VAR} and ${VAR:-default} from the environment");
}

export function addClusterFlags(command: Command): Command {
  return addFileFlags(command)
    .option(
      "-c, --cluster <name>",
      "the cluster; with -f, a glob on the files' clusters (repeats)",
      collectGlobs,
    )
    .option("-r, --region <region>", "its region", matching(...REGION));
}

export function addOutputFlags(command: Command, formats: Format[] = ["text", "json", "markdown"]): Command {
  return command
    .optionsGroup("Output:")
    .addOption(
      new Option("-o, --output <format>", "how to print the result").choices(formats).default("text"),
    )
    .option("-v, --verbose", "show more detail, and each call on standard error");
}

export function addConnectionFlags(command: Command): Command {
  return command
    .optionsGroup("Connection:")
    .option("-p, --profile <name>", "the AWS profile")
    .option("--assume-role-arn <arn>", "a role to assume, for clusters that do not name their own", roleArn)
    .option("--expect-account <id>", "stop if the account is another", matching(...ACCOUNT))
    .option("--kubeconfig <file>", "reach Kubernetes through this file, as for a tunnel")
    .option("--context <name>", "the kubeconfig's context, if not its current one")
    .addOption(
      new Option("--timeout <duration>", "the most that the whole run may take")
        .argParser(parseDuration)
        .default(DEFAULT_TIMEOUT_MS, "25m"),
    )
    .option(
      "--concurrency <count>",
      "the most calls in flight to one service",
      wholeNumber(1, MAX_CONCURRENCY),
      DEFAULT_CONCURRENCY,
    )
    .option("--sandbox [state-file]", "run against a built-in simulation, and not AWS");
}

export function addChangeFlags(command: Command): Command {
  const owner = matching(...OWNER);
  return command
    .optionsGroup("Changes:")
    .option(
      "--include <globs>",
      "only changes whose address or namespace/name matches (repeats)",
      collectGlobs,
    )
    .option("--exclude <globs>", "leave out changes that match (repeats)", collectGlobs)
    .option(
      "--force <[guard:]glob>",
      `pass a guard (${GUARDS.join(", ")}) where the address matches`,
      collect,
    )
    .option(
      "--owner <name>",
      'the name in the mark, the tag or label idrecon/owner (default: the file\'s, or "default")',
      owner,
    )
    .option(
      "--max-deletes <count>",
      "write nothing if the run would delete more objects",
      wholeNumber(0, 1_000_000),
    )
    .option("--cfn-role-arn <arn>", "the role that CloudFormation acts as", roleArn);
}

export function addRuleFlags(command: Command, failsByDefault: string = "never"): Command {
  const byDefault = [failsByDefault];
  const collectWords = (value: string, earlier: string[]): string[] => {
    // Codes add up, and of severities the last counts.
    const isSeverity = (word: string): boolean => ["never", ...SEVERITIES].includes(word);
    const kept =
      earlier === byDefault ? [] : earlier.filter((word) => !isSeverity(word) || !isSeverity(value));
    return [...kept, ...value.split(",").map((word) => word.trim())];
  };
  return command
    .optionsGroup("Guardrails:")
    .option("--rules <path>", "a file or a folder of rules and waivers (repeats)", collect)
    .addOption(
      new Option(
        "--fail-on <codes|severity>",
        "exit with 2 on findings with these codes, or at or above error, warning or info",
      )
        .argParser(collectWords)
        .default(byDefault, failsByDefault),
    )
    .addOption(
      new Option("--annotate <ci>", "put errors, refusals and risks on the file's lines").choices(["github"]),
    );
}

export function addApprovalFlags(command: Command): Command {
  return command
    .optionsGroup("Approval:")
    .option("--approve", "make the changes without asking")
    .option("--plan <file>", "write nothing that this saved plan (plan --out) does not show");
}

export function addReconcileFlags(command: Command): Command {
  return command
    .optionsGroup("Changes:")
    .option("--prune", "remove what has the mark of --owner and is no longer in the file")
    .option("--exclusive", "let the prune take unmarked entries, rows and associations too")
    .option("--claim", "put the owner's mark on declared objects that lack it")
    .addOption(
      new Option("--roles <form>", "make new roles in a stack, as eksctl does, or directly in IAM")
        .choices(["stack", "iam"])
        .default("stack"),
    )
    .option("--update-well-known-policies", "bring well-known policies from an earlier eksctl up to date")
    .option("--override-existing-serviceaccounts", "the same as --force 'foreign:service-account/*'");
}

/** For a command that asks about a run: those of the run's flags that are described, parsed as the run parses them. */
export function addRunFlags(command: Command, descriptions: Record<string, string>): Command {
  const run = addConnectionFlags(addReconcileFlags(addRuleFlags(addChangeFlags(command.createCommand()))));
  for (const option of run.options) {
    const description = descriptions[option.name()];
    if (description) command.addOption(Object.assign(option, { description }).helpGroup("The run:"));
  }
  return command;
}

export function addExamples(command: Command, examples: string[], closing = ""): Command {
  const lines = examples.map((example) => `  idrecon ${example}`).join("\n");
  return command.addHelpText("after", `\nExamples:\n${lines}\n${closing && `\n${closing}\n`}`);
}

/** Sets a command's action, which loads its code only when it runs, so that `--help` stays quick. */
export type Bind = <Flags>(command: Command, run: (flags: Flags, args: string[]) => Promise<number>) => void;
