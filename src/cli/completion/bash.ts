import { shellWord } from "../../model/shell.ts";
import type { CommandNode, Value } from "./tree.ts";

/** Needs no bash-completion package. Where it offers nothing and leaves `default` on, readline offers files. */
export function bashScript(nodes: CommandNode[]): string {
  return `# bash completion for idrecon
_idrecon() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]}
  local path=idrecon word words= flags=
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$path $word" in
      ${patterns(nodes.map(({ path }) => path))}) path="$path $word" ;;
    esac
  done
  # bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=; fi
  if [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD-2]}; fi
  COMPREPLY=()
  case "$path:$previous" in
${nodes.flatMap((node) => [...valueCases(node), commandCase(node)]).join("\n")}
  esac
  if [[ $current == -* ]]; then words=$flags; fi
  if [[ $words == / ]]; then return; fi
  # The bash 3 of macOS has no compopt.
  compopt +o default 2>/dev/null
  local IFS=$' \\n'
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _idrecon idrecon
`;
}

function patterns(texts: string[]): string {
  return texts.map(shellWord).join("|");
}

/** A slash stands for files. */
function wordsOf(value: Value = "text"): string {
  if (value === "file") return "/";
  return shellWord(value === "text" ? "" : value.join(" "));
}

function flagWords({ flags }: CommandNode): string {
  return wordsOf(flags.flatMap(({ names }) => names));
}

function valueCases(node: CommandNode): string[] {
  return node.flags
    .filter(({ value }) => value)
    .map(({ names, value, valueIsOptional }) => {
      const flags = valueIsOptional ? ` flags=${flagWords(node)}` : "";
      return `    ${patterns(names.map((name) => `${node.path}:${name}`))}) words=${wordsOf(value)}${flags} ;;`;
    });
}

function commandCase(node: CommandNode): string {
  const { path, subcommands, argument } = node;
  const value = subcommands.length > 0 ? subcommands.map(({ name }) => name) : argument;
  const words = value ? wordsOf(value) : "$flags";
  return `    ${shellWord(`${path}:`)}*) flags=${flagWords(node)}; words=${words} ;;`;
}
