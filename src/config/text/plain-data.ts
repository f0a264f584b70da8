import type { Json } from "../../model/json.ts";
import { ParseError } from "../problems.ts";
import { decodeYaml } from "./encoding.ts";
import { parseSyntax, resolveDocuments } from "./parse.ts";
import { locator } from "./positions.ts";
import { isNull, type Node } from "./tree.ts";

/**
 * The first document of a YAML file that is not a config, read under the same limits. Every scalar is text,
 * or null. An error gives a line and quotes nothing, as the file may hold secrets.
 */
export function parsePlainYaml(bytes: Uint8Array): Json {
  const { text, fault } = decodeYaml(bytes);
  try {
    if (fault) throw new ParseError(fault.code, fault.offset, fault.message);
    const [document] = resolveDocuments(text, parseSyntax(text, false));
    const [malformed] = document?.faults ?? [];
    if (malformed) throw new ParseError("yaml-syntax", malformed.offset, malformed.message);
    return dataOf(document?.root);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const isMalformed = error.code === "yaml-syntax" || error.code === "not-text";
    const cause = isMalformed ? "is not well-formed YAML" : `is past a limit (${error.code})`;
    throw new Error(`it ${cause} on line ${locator("", text)(error.offset).line}`);
  }
}

function dataOf(node: Node | undefined): Json {
  if (!node || isNull(node)) return null;
  if (node.kind === "scalar") return node.text;
  if (node.kind === "list") return node.items.map(dataOf);
  return Object.fromEntries(node.entries.map(({ key, value }) => [key.text, dataOf(value)]));
}
