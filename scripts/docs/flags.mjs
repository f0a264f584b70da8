// The page of commands and flags, from the definitions that `--help` prints.
import { Command } from "commander";
import { defineCommands } from "../../src/cli/program.ts";

const INTRODUCTION = `# Commands and flags

\`idrecon COMMAND --help\` adds examples. [Running a command](commands.md) has exit codes, addresses and credentials.`;

/** The commands that run something, by name. Those under `utils` repeat the migrations. */
function runnableCommands(parent, prefix = "") {
  return parent
    .createHelp()
    .visibleCommands(parent)
    .filter((command) => !["help", "utils"].includes(command.name()))
    .flatMap((command) => {
      const name = prefix + command.name();
      return command.commands.length > 0 ? runnableCommands(command, `${name} `) : [{ name, command }];
    });
}

function commandLine({ name, command }) {
  const operands = command.registeredArguments.map((argument) => {
    const word = argument.argChoices?.join("|") ?? argument.name();
    return argument.required ? `<${word}>` : `[${word}]`;
  });
  return `- \`${[name, ...operands].join(" ")}\`: ${command.description()}`;
}

function flagLines(command) {
  const help = command.createHelp();
  return help
    .visibleOptions(command)
    .filter((option) => option.long !== "--help")
    .map((option) => flagLine(option, help));
}

/** The help's text, with any choices in place of the placeholder. */
function flagLine(option, help) {
  const choices = option.variadic ? undefined : option.argChoices?.join("|");
  const term = choices ? option.flags.replace(/<.*>/, `<${choices}>`) : option.flags;
  const text = help.optionDescription(choices ? Object.create(option, { argChoices: {} }) : option);
  return `- \`${term}\`: ${asMarkdown(text)}`;
}

/** Keeps `$` from starting a formula, `*` emphasis and `<` a tag. */
function asMarkdown(text) {
  return text.replaceAll(/[$*<]/g, "\\$&");
}

/** Each flag stands once, under the commands that take it. */
function flagSections(commands) {
  const takers = new Map();
  for (const { name, command } of commands) {
    for (const line of flagLines(command)) takers.set(line, [...(takers.get(line) ?? []), name]);
  }
  const sections = new Map();
  for (const [line, names] of [...takers].sort(([, one], [, other]) => other.length - one.length)) {
    const heading = headingOf(names, commands);
    sections.set(heading, [...(sections.get(heading) ?? []), line]);
  }
  return [...sections].map(([heading, lines]) => `### ${heading}\n\n${lines.join("\n")}`);
}

function headingOf(names, commands) {
  const others = commands.map(({ name }) => name).filter((name) => !names.includes(name));
  const list = others.length < names.length ? `Every command but ${others.join(", ")}` : names.join(", ");
  return list.replace("migrate pod-identity, migrate access-entries", "migrate");
}

export function flagsPage() {
  const program = new Command("idrecon");
  defineCommands(program, () => {});
  const commands = runnableCommands(program);
  const list = commands.map(commandLine).join("\n");
  return `${[INTRODUCTION, "## Commands", list, "## Flags", ...flagSections(commands)].join("\n\n")}\n`;
}
