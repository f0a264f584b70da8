import type { Json, JsonObject } from "../../model/json.ts";
import type { ReadContext } from "../context.ts";
import { inPolicy, inSub, type TemplateSyntax } from "../placeholders.ts";
import { quote } from "../problems.ts";
import { longFormOf, plainValue } from "../text/cloudformation.ts";
import { isNull, type MapNode, type Node, type ScalarNode } from "../text/tree.ts";

const SHORT_FORM = /^!(Ref|Sub|Join|GetAtt|ImportValue|Select|Split|If|FindInMap|Base64)$/;

/** Noncharacters, which stand for a variable's `$` and `{` until the text around them is known. */
const [DOLLAR, BRACE] = ["\ufdd0", "\ufdd1"];
const REFERENCE_FROM_VARIABLE = new RegExp(`${DOLLAR}[{${BRACE}]|\\$${BRACE}`, "g");

function scalarValue(node: ScalarNode, native: TemplateSyntax, context: ReadContext): Json {
  if (isNull(node)) return null;
  const text = context.expanded(node, native) ?? "";
  if (!node.plain || text !== node.text) return text.startsWith("arn:") ? text.trimEnd() : text;
  return plainValue(text);
}

/** A variable's value is text, so a `${` that it has any part in is escaped as `${!`. */
function subText(node: ScalarNode, native: TemplateSyntax, context: ReadContext): string {
  const hide = (value: string): string => value.replaceAll("$", DOLLAR).replaceAll("{", BRACE);
  const text = (context.expanded(node, native, hide) ?? "")
    .replace(REFERENCE_FROM_VARIABLE, () => "${!")
    .replaceAll(DOLLAR, "$")
    .replaceAll(BRACE, "{");
  return text.startsWith("arn:") ? text.trimEnd() : text;
}

function subArgument(node: Node, context: ReadContext): Json {
  const variables = node.kind === "list" ? node.items[1] : undefined;
  const names = variables?.kind === "map" ? variables.entries.map(({ key }) => key.text) : [];
  const native = inSub(new Set(names));
  if (node.kind === "scalar") return subText(node, native, context);
  if (node.kind === "map") return objectValue(node, native, context);
  return node.items.map((item, index) =>
    index === 0 && item.kind === "scalar" ? subText(item, native, context) : anyValue(item, native, context),
  );
}

function objectValue(node: MapNode, native: TemplateSyntax, context: ReadContext): JsonObject {
  const fields = new Map<string, Json>();
  for (const { key, value } of node.entries) {
    const name = context.expanded(key, native) ?? key.text;
    if (name !== key.text && /^(?:Ref$|Fn::)/.test(name)) {
      const message = `A variable makes this key ${quote(name)}, a CloudFormation function. Write the function in the file.`;
      context.error("invalid-policy", context.at(key), message);
    }
    if (fields.has(name)) {
      context.error(
        "duplicate-key",
        context.at(key),
        `${quote(name)} is here twice. Join the two, or remove one.`,
      );
    }
    fields.set(name, name === "Fn::Sub" ? subArgument(value, context) : anyValue(value, native, context));
  }
  const object = Object.fromEntries(fields);
  context.remember(object, node);
  return object;
}

function untagged(node: Node, native: TemplateSyntax, context: ReadContext): Json {
  if (node.kind === "scalar") return scalarValue(node, native, context);
  if (node.kind === "map") return objectValue(node, native, context);
  return node.items.map((item) => anyValue(item, native, context));
}

function anyValue(node: Node, native: TemplateSyntax, context: ReadContext): Json {
  const [, name] = SHORT_FORM.exec(node.tag ?? "") ?? [];
  if (name === undefined) return untagged(node, native, context);
  const longForm = longFormOf(name);
  const message = `!${name} is read as ${longForm}, but eksctl drops the tag. Write "${longForm}:" to suit both.`;
  context.warn("short-form-function", context.at(node), message);
  return { [longForm]: name === "Sub" ? subArgument(node, context) : untagged(node, native, context) };
}

/** A free-form policy document as JSON. */
export function readPolicy(node: MapNode, context: ReadContext): JsonObject {
  return objectValue(node, inPolicy, context);
}
