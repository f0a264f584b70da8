import { Argument, type Command } from "commander";
import type { Shell } from "../commands/completion.ts";
import type { SandboxFlags } from "../commands/sandbox.ts";
import { addExamples, addFileFlags, type Bind, wholeNumber } from "../flags.ts";

export function defineTools(program: Command, bind: Bind): void {
  const schema = program
    .command("schema")
    .description("print the JSON Schema of a config file, a saved plan or a file of rules")
    .addArgument(new Argument("[of]", "which schema").choices(["config", "plan", "rules"]).default("config"));
  addExamples(schema, ["schema > idrecon.schema.json", "schema plan"]);
  bind(schema, async (_flags, [of]) => (await import("../commands/schema.ts")).schemaCommand(of));

  const sandbox = program
    .command("sandbox")
    .description("serve the simulation of AWS and Kubernetes to other clients")
    .argument("[state-file]", "a file that keeps its state between runs")
    .option("--port <port>", "the port on 127.0.0.1 (default: a free one)", wholeNumber(0, 65_535));
  addExamples(addFileFlags(sandbox), ["sandbox", "sandbox state.json -f cluster.yaml --port 4566"]);
  bind<SandboxFlags>(sandbox, async (flags, [stateFile]) =>
    (await import("../commands/sandbox.ts")).sandboxCommand(flags, stateFile),
  );

  const completion = program
    .command("completion")
    .description("print the script that completes commands and flags in a shell")
    .addArgument(new Argument("<shell>", "the shell").choices(["bash", "zsh", "fish"]));
  addExamples(completion, [
    "completion bash > ~/.local/share/bash-completion/completions/idrecon",
    'completion zsh > "${fpath[1]}/_idrecon"',
    "completion fish > ~/.config/fish/completions/idrecon.fish",
  ]);
  bind(completion, async (_flags, [shell]) =>
    (await import("../commands/completion.ts")).completionCommand(program, shell as Shell),
  );
}
