import { createHash } from "node:crypto";

/** The Action sets these, or they would end the run with 0 and nothing done. */
const RESERVED_FLAG = /^(--(output|out|plan|approve|annotate|help|version)(=|$)|-v*[ohV]|--$)/;

export function readInputs() {
  const given = JSON.parse(process.env.INPUTS);
  const text = (name) => (given[name] ?? "").trim();
  const oneOf = (name, choices) => {
    if (choices.includes(text(name))) return text(name);
    throw new Error(`The input ${name} must be ${choices.join(" or ")}, not "${text(name)}".`);
  };
  const command = oneOf("command", ["plan", "apply"]);
  const files = text("files").split(/\s*\n\s*/);
  if (!text("files")) throw new Error("The input files is empty. Name a ClusterConfig file or a folder.");
  if (command === "plan" && text("plan-file")) throw new Error("The input plan-file is only for apply.");
  return {
    command,
    flags: [
      ...files.map((file) => `--config-file=${file}`),
      ...(text("cluster") ? [`--cluster=${text("cluster")}`] : []),
      ...splitArguments(text("args")),
    ],
    key: keyOf(text("name"), text("cluster")),
    comment: oneOf("comment", ["true", "false"]) === "true",
    planFile: text("plan-file"),
    token: text("token"),
  };
}

function splitArguments(text) {
  const quoted = /"([^"]*)"|'([^']*)'/g;
  if (/["']/.test(text.replaceAll(quoted, ""))) throw new Error("The input args has a quote with no end.");
  const words = text.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  const args = words.map((word) => word.replaceAll(quoted, "$1$2"));
  const reserved = args.find((arg) => RESERVED_FLAG.test(arg));
  if (reserved)
    throw new Error(`The input args cannot have ${reserved}, as the Action decides that. Take it out.`);
  return args;
}

/** Names one plan among a pull request's, in characters that are safe in an artifact's name and in HTML. */
function keyOf(name, cluster) {
  const readable = [name, cluster].join(" ").match(/\w+/g) ?? [];
  const hash = createHash("sha256")
    .update(JSON.stringify([name, cluster]))
    .digest("hex");
  return ["idrecon", readable.join("-").slice(0, 60), hash.slice(0, 8)].join("-");
}
