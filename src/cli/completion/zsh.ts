import { shellWord } from "../../model/shell.ts";
import type { CommandNode, Flag, Value } from "./tree.ts";

/** Works both as a file on `fpath` and when sourced. */
export function zshScript(nodes: CommandNode[]): string {
  return `#compdef idrecon

${nodes.map(commandFunction).join("\n\n")}

if [[ $funcstack[1] == _idrecon ]]; then _idrecon "$@"; else compdef _idrecon idrecon; fi
`;
}

function commandFunction({ path, subcommands, flags, argument }: CommandNode): string {
  const name = `_${path.replaceAll(" ", "_")}`;
  const specs = flags.flatMap(flagSpecs);
  if (subcommands.length === 0) {
    if (argument) specs.push(`${argument === "text" ? "*" : "1"}: :${actionOf(argument)}`);
    return `${name}() {\n  _arguments ${continued(specs)}\n}`;
  }
  const described = subcommands.map((child) => `${child.name}:${child.description}`);
  return `${name}() {
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a subcommands=(${continued(described)})
  _arguments -C ${continued([...specs, "1: :->command", "*:: :->rest"])} && return
  case $state in
    command) _describe command subcommands ;;
    rest) (( $+functions[${name}_$words[1]] )) && ${name}_$words[1] ;;
  esac
}`;
}

function continued(words: string[]): string {
  return words.map((word) => `\\\n    ${shellWord(word)}`).join(" ");
}

/** `*` lets a flag repeat, as every flag may. */
function flagSpecs({ names, description, value, valueIsOptional }: Flag): string[] {
  const help = `[${description.replaceAll(/[\\[\]:]/g, "\\$&")}]`;
  if (!value) return names.map((name) => `*${name}${help}`);
  const action = `${valueIsOptional ? "::" : ":"} :${actionOf(value)}`;
  return names.map((name) => `*${name}${name.startsWith("--") ? "=" : "+"}${help}${action}`);
}

function actionOf(value: Value): string {
  if (value === "file") return "_files";
  return value === "text" ? "()" : `(${value.join(" ")})`;
}
