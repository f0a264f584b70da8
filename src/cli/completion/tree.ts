import type { Argument, Command, Option } from "commander";

/** What may be typed for a flag's value or an argument: one of some words, a file, or text that cannot be offered. */
export type Value = readonly string[] | "file" | "text";

export interface Flag {
  short: string | undefined;
  long: string | undefined;
  names: string[];
  description: string;
  value: Value | undefined;
  valueIsOptional: boolean;
}

export interface CommandNode {
  /** As typed: `idrecon migrate pod-identity`. */
  path: string;
  subcommands: { name: string; description: string }[];
  flags: Flag[];
  /** The first argument. */
  argument: Value | undefined;
}

/** The command and all below it, with what `--help` shows of each. */
export function commandNodes(command: Command, path: string = command.name()): CommandNode[] {
  const help = command.createHelp();
  const subcommands = help.visibleCommands(command);
  const [argument] = command.registeredArguments;
  const node: CommandNode = {
    path,
    subcommands: subcommands.map((child) => ({ name: child.name(), description: child.description() })),
    flags: help.visibleOptions(command).map(flagOf),
    argument: argument && valueOf(argument, argument.name()),
  };
  const below = subcommands.flatMap((child) => {
    const childPath = `${path} ${child.name()}`;
    if (command.commands.includes(child)) return commandNodes(child, childPath);
    // Commander's own `help`, which takes the name of another command.
    const names = command.commands.map((other) => other.name());
    return { path: childPath, subcommands: [], flags: [], argument: names };
  });
  return [node, ...below];
}

function flagOf(option: Option): Flag {
  const { short, long, description, flags } = option;
  const placeholder = /[<[].*/.exec(flags)?.[0];
  return {
    short,
    long,
    names: [short, long].filter((name) => name !== undefined),
    description,
    value: placeholder === undefined ? undefined : valueOf(option, placeholder),
    valueIsOptional: option.optional,
  };
}

function valueOf({ argChoices }: Option | Argument, placeholder: string): Value {
  return argChoices ?? (/file|path|state/.test(placeholder) ? "file" : "text");
}
