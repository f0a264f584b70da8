import { type Command, Help } from "commander";

/** The headings of `--help`, each with its commands in the order shown. A new command needs its name here. */
const GROUPS: Record<string, string[]> = {
  "Change a cluster:": ["plan", "apply", "delete"],
  "Look at a cluster:": ["explain", "who-can", "audit", "export"],
  "Prepare a run:": ["validate", "render", "permissions", "doctor"],
  "Migrate:": ["migrate", "handover", "utils"],
  "Tools:": ["sandbox", "schema", "completion", "help"],
};

const ORDER = Object.values(GROUPS).flat();

/** Call it once the commands are defined, as those defined later would inherit it. */
export function groupCommands(program: Command): void {
  const plain = new Help();
  program.configureHelp({
    visibleCommands: (parent) =>
      plain
        .visibleCommands(parent)
        .map((command) => command.helpGroup(headingOf(command.name())))
        .sort((one, other) => ORDER.indexOf(one.name()) - ORDER.indexOf(other.name())),
    // By default the headings come in the order of definition.
    groupItems: (_defined, visible, groupOf) => plain.groupItems(visible, visible, groupOf),
    subcommandTerm: (command) => command.name(),
  });
}

function headingOf(name: string): string {
  return Object.entries(GROUPS).find(([, names]) => names.includes(name))?.[0] ?? "Commands:";
}
