import type { Command } from "commander";
import type { HandoverFlags } from "../commands/handover.ts";
import { addClusterFlags, addExamples, addOutputFlags, type Bind } from "../flags.ts";

export function defineHandover(program: Command, bind: Bind): void {
  const handover = program
    .command("handover")
    .description("have another tool let go of what a file declares");
  addExamples(handover, ["handover terraform state.json -f cluster.yaml > handover.tf"]);
  const terraform = handover
    .command("terraform")
    .description("print the blocks that make Terraform forget the file's entries and associations")
    .argument("<state>", "the output of `terraform show -json`, a state file, or - for standard input");
  addExamples(
    addOutputFlags(addClusterFlags(terraform), ["text", "json"]),
    [
      "handover terraform terraform.tfstate -f cluster.yaml > handover.tf",
      "handover terraform - -f clusters/ --cluster prod < state.json",
    ],
    "It needs no network. Of the state it prints only the addresses of resources.",
  );
  bind<HandoverFlags>(terraform, async (flags, [state = ""]) =>
    (await import("../commands/handover.ts")).handoverCommand(flags, state),
  );
}
