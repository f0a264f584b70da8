import type { CommandNode, Flag, Value } from "./tree.ts";

export function fishScript(nodes: CommandNode[]): string {
  return `# fish completion for idrecon
function __idrecon_in
    set -l path idrecon
    for word in (commandline -opc)[2..]
        if contains -- "$path $word" ${nodes.map(({ path }) => quoted(path)).join(" ")}
            set path "$path $word"
        end
    end
    test "$path" = "$argv"
end

complete -c idrecon -e
complete -c idrecon -f
${nodes.flatMap(completions).join("\n")}
`;
}

/** Unlike a POSIX shell, fish has escapes inside single quotes. */
function quoted(text: string): string {
  return `'${text.replaceAll(/['\\]/g, "\\$&")}'`;
}

function completions({ path, subcommands, flags, argument }: CommandNode): string[] {
  return [
    ...subcommands.map(({ name, description }) => ["-a", name, "-d", quoted(description)]),
    ...(argument && argument !== "text" ? [offer(argument)] : []),
    ...flags.map(flagWords),
    ...flags.filter(({ valueIsOptional }) => valueIsOptional).map(optionalValue),
  ].map((words) => `complete -c idrecon -n ${quoted(`__idrecon_in ${path}`)} ${words.join(" ")}`);
}

function flagWords({ short, long, description, value, valueIsOptional }: Flag): string[] {
  const words = ["-d", quoted(description)];
  if (short) words.push("-s", short.slice(1));
  if (long) words.push("-l", long.slice(2));
  if (value) words.push(...offer(value));
  if (value && !valueIsOptional) words.push("-r");
  return words;
}

/** fish offers an optional value only after `=`, and the command line takes it as the next word too. */
function optionalValue({ names, value = "text" }: Flag): string[] {
  return ["-n", quoted(`contains -- (commandline -opc)[-1] ${names.join(" ")}`), ...offer(value)];
}

function offer(value: Value): string[] {
  if (value === "file") return ["-F"];
  return value === "text" ? ["-f"] : ["-f", "-a", quoted(value.join(" "))];
}
