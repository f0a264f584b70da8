import type { InstallOptions } from "../../model/config.ts";
import type { ReadContext } from "../context.ts";
import { expand, inPlainText } from "../placeholders.ts";
import { type Fault, quote } from "../problems.ts";
import * as rules from "../schema/rules.ts";
import { entryOf, isNull, type Node } from "../text/tree.ts";

const WAYS = ["NONE", "OVERWRITE", "PRESERVE"] as const;

const knownWay: rules.TextValidator = (text) => {
  if (WAYS.some((way) => way === text.toUpperCase())) return undefined;
  const message = `resolveConflicts cannot be ${quote(text)}. Use none, overwrite or preserve.`;
  return { code: "invalid-value", message };
};

/** These are not identity fields, so a fault in one is a warning, and blocks only the agent's installation. */
export function installOptions(addon: Node, context: ReadContext): InstallOptions {
  let fault: Fault | undefined;
  function report(found: Fault, node: Node): undefined {
    context.warn(found.code, context.at(node), found.message);
    fault ??= found;
  }
  function text(node: Node | undefined, what: string, rule: rules.TextValidator): string | undefined {
    if (!node || isNull(node)) return undefined;
    if (node.kind !== "scalar") return report({ code: "wrong-type", message: `${what} must be text.` }, node);
    const expanded = expand(node.text, inPlainText, context.source);
    const found = expanded.faults[0] ?? (expanded.text === "" ? undefined : rule(expanded.text));
    return found ? report({ code: found.code, message: found.message }, node) : expanded.text || undefined;
  }
  function mapping(name: string): Node | undefined {
    const node = entryOf(addon, name)?.value;
    if (!node || node.kind === "map" || isNull(node)) return node;
    return report({ code: "wrong-type", message: `${name} must be a mapping.` }, node);
  }

  const written = mapping("tags");
  const tags = (written?.kind === "map" ? written.entries : []).map(({ key, value }) => [
    text(key, "A tag's key", rules.tagKey) ?? "",
    text(value, "A tag's value", rules.tagValue) ?? "",
  ]);
  const way = text(entryOf(addon, "resolveConflicts")?.value, "resolveConflicts", knownWay);
  const namespace = text(
    entryOf(mapping("namespaceConfig"), "namespace")?.value,
    "namespace",
    rules.namespace,
  );
  const resolveConflicts = WAYS.find((each) => each === way?.toUpperCase());
  return { tags: Object.fromEntries(tags), resolveConflicts, namespace, fault };
}
