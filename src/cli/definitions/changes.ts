import type { Command } from "commander";
import { GIT_REF } from "../../engine/options.ts";
import {
  type ApplyFlags,
  addApprovalFlags,
  addChangeFlags,
  addClusterFlags,
  addConnectionFlags,
  addReconcileFlags,
  addExamples,
  addFileFlags,
  addOutputFlags,
  addRuleFlags,
  type Bind,
  type ChangeFlags,
  type Format,
  type InputFlags,
  matching,
  type OutputFlags,
  WITH_SARIF,
} from "../flags.ts";

/** The flags of every command that plans, in the order in which its help lists them. */
export function planningCommand(command: Command, formats?: Format[]): Command {
  return addConnectionFlags(addOutputFlags(addRuleFlags(addChangeFlags(addClusterFlags(command))), formats));
}

function addSinceFlag(command: Command): Command {
  return command.option(
    "--since <git-ref>",
    "only objects whose declaration differs from that commit's; drift is not looked for",
    matching(...GIT_REF),
  );
}

export function defineChangeCommands(program: Command, bind: Bind): void {
  const validate = program.command("validate").description("check files, with no network");
  addExamples(addOutputFlags(addRuleFlags(addFileFlags(validate)), WITH_SARIF), [
    "validate -f cluster.yaml",
    "validate -f clusters/ -o json",
  ]);
  bind<InputFlags & OutputFlags>(validate, async (flags) =>
    (await import("../commands/validate.ts")).validateCommand(flags),
  );

  const render = program
    .command("render")
    .description("print each cluster's file with its shared identity in it");
  addExamples(addOutputFlags(addClusterFlags(render), ["text", "json"]), [
    "render -f fleet/ --cluster prod-eu",
  ]);
  bind<InputFlags & OutputFlags>(render, async (flags) =>
    (await import("../commands/render.ts")).renderCommand(flags),
  );

  const plan = program.command("plan").description("show what apply would do");
  addSinceFlag(addReconcileFlags(planningCommand(plan, WITH_SARIF)))
    .optionsGroup("Output:")
    .option("--out <file>", "also save the plan in this file, for apply --plan")
    .option("--detailed-exitcode", "exit with 2 if there are changes");
  addExamples(plan, [
    "plan -f cluster.yaml",
    "plan -f clusters/ --since origin/main",
    "plan -f cluster.yaml --out plan.json",
    "plan -f clusters/ --out plan.json -o markdown > comment.md",
    "plan -f cluster.yaml --include 'payments/*' --detailed-exitcode",
  ]);
  bind<ApplyFlags>(plan, async (flags) => (await import("../commands/apply.ts")).planCommand(flags));

  const apply = program.command("apply").description("make the cluster match the file");
  addExamples(
    addApprovalFlags(addSinceFlag(addReconcileFlags(planningCommand(apply)))),
    [
      "apply -f cluster.yaml --approve",
      "apply -f cluster.yaml --approve --plan plan.json",
      "apply -f cluster.yaml --approve --prune --owner platform",
    ],
    "Without --approve it asks on a terminal; elsewhere it shows the plan and exits with 2.\nAfter a failure or an interruption, run the same command again.",
  );
  bind<ApplyFlags>(apply, async (flags) => (await import("../commands/apply.ts")).applyCommand(flags));

  const remove = program.command("delete").description("remove what the file declares");
  addExamples(
    addApprovalFlags(planningCommand(remove)),
    ["delete -f cluster.yaml --include 'staging/*'", "delete -f cluster.yaml --approve"],
    "Namespaces, add-ons, the OIDC provider and roles that others made or use all stay.",
  );
  bind<ChangeFlags>(remove, async (flags) => (await import("../commands/delete.ts")).deleteCommand(flags));
}
