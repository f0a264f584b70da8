import { isJsonObject, type Json, type JsonObject } from "../../model/json.ts";
import { ParseError } from "../problems.ts";
import { parseSyntax, resolveDocuments } from "./parse.ts";
import { booleanOf, isNull, type Node } from "./tree.ts";

const ACCOUNT_DIGITS = 12;

/** The key that stands for a short tag in JSON: `Fn::Sub` for `Sub`. */
export function longFormOf(name: string): string {
  return name === "Ref" || name === "Condition" ? name : `Fn::${name}`;
}

/** What an unquoted scalar means. An account id, or a number whose spelling would be lost, stays text. */
export function plainValue(text: string): Json {
  const isNumber = /^-?\d/.test(text) && text.length < ACCOUNT_DIGITS && String(Number(text)) === text;
  return isNumber ? Number(text) : (booleanOf(text) ?? text);
}

/** A YAML template as its JSON form would have it. Undefined if it is not a well-formed mapping. */
export function parseYamlTemplate(text: string): JsonObject | undefined {
  try {
    const [document] = resolveDocuments(text, parseSyntax(text, false));
    const template = document?.root && document.faults.length === 0 ? valueOf(document.root) : undefined;
    return isJsonObject(template) ? template : undefined;
  } catch (error) {
    if (error instanceof ParseError) return undefined;
    throw error;
  }
}

function valueOf(node: Node): Json {
  const [, name] = /^!(\w+)$/.exec(node.tag ?? "") ?? [];
  if (name === undefined) return untagged(node);
  const argument = untagged(node);
  const isAttribute = name === "GetAtt" && typeof argument === "string";
  return { [longFormOf(name)]: isAttribute ? argument.split(/\.(.*)/s, 2) : argument };
}

function untagged(node: Node): Json {
  if (node.kind === "list") return node.items.map(valueOf);
  if (node.kind === "map")
    return Object.fromEntries(node.entries.map(({ key, value }) => [key.text, valueOf(value)]));
  if (!node.plain || node.tag) return node.text;
  if (isNull(node)) return null;
  // CloudFormation does not take `y` and `n` for booleans.
  return /^[yn]$/i.test(node.text) ? node.text : plainValue(node.text);
}
