import { Command, CommanderError } from "commander";
import { Failure, runErrorOf } from "../model/failure.ts";
import type { RunError } from "../model/plan.ts";
import { groupCommands } from "./command-groups.ts";
import { defineChangeCommands } from "./definitions/changes.ts";
import { defineDoctor } from "./definitions/doctor.ts";
import { defineHandover } from "./definitions/handover.ts";
import { defineInspections } from "./definitions/inspect.ts";
import { defineMigrations } from "./definitions/migrations.ts";
import { definePermissions } from "./definitions/permissions.ts";
import { defineTools } from "./definitions/tools.ts";
import { EXIT } from "./exit-codes.ts";
import { addExamples, type Bind, type Format } from "./flags.ts";

declare const IDRECON_VERSION: string;

const EXIT_CODES = `Exit codes:
  0  done, or a complete plan      2         changes are pending, or findings
  1  bad input, blocked or failed  130, 143  interrupted; run again to finish`;

export function defineCommands(program: Command, bind: Bind): void {
  defineChangeCommands(program, bind);
  defineMigrations(program, bind);
  defineHandover(program, bind);
  defineInspections(program, bind);
  defineDoctor(program, bind);
  definePermissions(program, bind);
  defineTools(program, bind);
  groupCommands(program);
}

/** Runs one command line, and gives its exit code. */
export async function runProgram(args: string[]): Promise<number> {
  let exitCode: number = EXIT.ok;
  const bind: Bind = (command, run) => {
    command.action(async () => {
      exitCode = await run(command.opts() as never, command.args);
    });
  };
  const program = new Command("idrecon")
    .description("Makes an EKS cluster's identity match an eksctl ClusterConfig.")
    .version(IDRECON_VERSION)
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  defineCommands(program, bind);
  const examples = [
    "plan -f cluster.yaml",
    "apply -f cluster.yaml --approve",
    "apply -f cluster.yaml --sandbox",
  ];
  addExamples(program, examples, EXIT_CODES);

  try {
    await refuseEksctlVerbs(args);
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    const shownHelp = error instanceof CommanderError && /^commander\.(help|version)/.test(error.code);
    if (shownHelp) return error.exitCode;
    const { printErrors } = await import("./print.ts");
    printErrors([toRunError(error)], { output: formatAmong(args) });
    return EXIT.failed;
  }
}

async function refuseEksctlVerbs(args: string[]): Promise<void> {
  const [verb = "", resource = "-"] = args;
  if (!/^(create|update|get|delete|utils)$/.test(verb) || resource.startsWith("-")) return;
  const advice = (await import("./eksctl-verbs.ts")).eksctlAdvice(args);
  if (advice) throw new Failure("usage", advice);
}

function toRunError(error: unknown): RunError {
  if (!(error instanceof CommanderError)) return runErrorOf(error);
  const cause = error.message.replace(/^error: /, "").replaceAll("\n", " ");
  return { code: "usage", message: `${cause.replace(/(?<![.)])$/, ".")} See --help.` };
}

/** A pipeline that asked for JSON gets it even when the rest of its command line cannot be parsed. */
function formatAmong(args: string[]): Format {
  const asked = [...args.join("\n").matchAll(/^(?:-o\n?|--output[=\n])(\w+)$/gm)].at(-1)?.[1];
  return asked === "json" || asked === "markdown" || asked === "sarif" ? asked : "text";
}
