import type { Command } from "commander";
import { bashScript } from "../completion/bash.ts";
import { fishScript } from "../completion/fish.ts";
import { type CommandNode, commandNodes } from "../completion/tree.ts";
import { zshScript } from "../completion/zsh.ts";
import { EXIT } from "../exit-codes.ts";

export type Shell = "bash" | "zsh" | "fish";

const SCRIPTS: Record<Shell, (nodes: CommandNode[]) => string> = {
  bash: bashScript,
  zsh: zshScript,
  fish: fishScript,
};

export function completionCommand(program: Command, shell: Shell): number {
  process.stdout.write(SCRIPTS[shell](commandNodes(program)));
  return EXIT.ok;
}
