import * as z from "zod";
import { closest } from "../../model/closest.ts";
import type { ConfigCode } from "../../model/codes/index.ts";
import type { ReadContext } from "../context.ts";
import { expand, findPlaceholder, inPlainText } from "../placeholders.ts";
import { quote } from "../problems.ts";
import { booleanOf, describeNode, type Entry, isNull, type Node, type ScalarNode } from "../text/tree.ts";
import { clusterConfig } from "./cluster-config.ts";
import { optionsOf } from "./fields.ts";
import { readPolicy } from "./read-policy.ts";
import { isIgnored, judgeUnknownKey, unwrap } from "./unknown-keys.ts";
import type { WrittenConfig } from "./written.ts";

/*
 * Walks the tree beside the schema. YAML cannot say whether `012345670123` or `no` is text, so the field decides.
 * A value with an error is reported and left out, and so is a list item with one anywhere inside it:
 * the result is valid, so checks that span fields report no follow-on errors.
 */

interface Field {
  context: ReadContext;
  /** For messages, such as `iam.serviceAccounts[2].roleName`. */
  path: string;
}

const ROOT = "the ClusterConfig";

function child({ context, path }: Field, name: string): Field {
  return { context, path: path.startsWith("the ") ? name : `${path}.${name}` };
}

function wrongType(node: Node, { context, path }: Field, expected: string, advice: string): undefined {
  if (node.kind === "scalar" && !context.source.env && context.expanded(node, inPlainText) === undefined) {
    return undefined;
  }
  context.error(
    "wrong-type",
    context.at(node),
    `${path} must be ${expected}, but is ${describeNode(node)}. ${advice}`,
  );
  return undefined;
}

function notAMapping(node: Node, field: Field): undefined {
  return wrongType(node, field, "a mapping", 'Write "key: value" lines, with a space after each colon.');
}

function checked(schema: z.ZodType, text: string, node: Node, { context, path }: Field): string | undefined {
  const [issue] = schema.safeParse(text).error?.issues ?? [];
  if (!issue) return text;
  if (schema instanceof z.ZodEnum) {
    const options = schema.options.map(String);
    const near = closest(text, options);
    const advice = near ? `Did you mean ${near}?` : `Use ${options.join(" or ")}.`;
    context.error("invalid-value", context.at(node), `${path} cannot be ${quote(text)}. ${advice}`);
  } else {
    const code = (issue as z.core.$ZodIssueCustom).params?.code as ConfigCode;
    context.error(code, context.at(node), `${path}: ${issue.message}`);
  }
  return undefined;
}

function escapeForJson(value: string): string {
  return JSON.stringify(value).slice(1, -1);
}

function readText(schema: z.ZodType, node: Node, field: Field): string | undefined {
  const { native = inPlainText, keepsEmpty, json, incidental } = optionsOf(schema);
  if (incidental)
    return node.kind === "scalar" ? expand(node.text, native, field.context.source).text : undefined;
  if (node.kind !== "scalar") {
    const advice = json
      ? 'Write the JSON as a block of text, after "|".'
      : "Give one value, quoted if need be.";
    return wrongType(node, field, "text", advice);
  }
  const escapeValue = json && /^\s*\{/.test(node.text) ? escapeForJson : undefined;
  const text = field.context.expanded(node, native, escapeValue)?.trim();
  if (text === undefined || (text === "" && !keepsEmpty)) return undefined;
  return checked(schema, text, node, field);
}

function readBoolean(node: Node, field: Field): boolean | undefined {
  if (node.kind !== "scalar") return wrongType(node, field, "true or false", "Write one of the two.");
  const { context, path } = field;
  const text = context.expanded(node, inPlainText);
  if (text === undefined) return undefined;
  const value = node.plain || text !== node.text ? booleanOf(text.trim()) : undefined;
  if (value === undefined) {
    context.error(
      "wrong-type",
      context.at(node),
      `${path} cannot be ${quote(text)}. Write true or false, unquoted.`,
    );
  }
  return value;
}

function readList(schema: z.ZodArray, node: Node, field: Field): unknown[] | undefined {
  if (node.kind !== "list") return wrongType(node, field, "a list", 'Start each item with "- ".');
  const { context } = field;
  const items: unknown[] = [];
  for (const [index, item] of node.items.entries()) {
    const path = `${field.path}[${index}]`;
    const before = context.problems.errorCount;
    const value = isNull(item) ? undefined : readValue(schema.element as z.ZodType, item, { context, path });
    if (context.problems.errorCount > before) continue;
    if (value === undefined)
      context.error("missing-field", context.at(item), `${path} is empty. Fill it in or remove it.`);
    else items.push(value);
  }
  return items;
}

function reportRepeat(key: ScalarNode, first: ScalarNode, { context, path }: Field): void {
  const message = `${path} has ${quote(key.text)} twice, first on line ${context.at(first).line}. Join the two, or remove one.`;
  context.error("duplicate-key", context.at(key), message);
}

function readStringMap(schema: z.ZodRecord, node: Node, field: Field): object | undefined {
  if (node.kind !== "map") return notAMapping(node, field);
  const { context } = field;
  const keys = new Map<string, ScalarNode>();
  const pairs: [string, string][] = [];
  for (const { key, value } of node.entries) {
    const name = context.expanded(key, inPlainText);
    if (name === undefined || checked(schema.keyType as z.ZodType, name, key, field) === undefined) continue;
    const first = keys.get(name);
    if (first) reportRepeat(key, first, field);
    keys.set(name, key);

    const entry = { context, path: `${field.path}[${quote(name)}]` };
    if (value.kind !== "scalar") {
      wrongType(value, entry, "text", "Quote it.");
      continue;
    }
    const text = isNull(value) ? "" : context.expanded(value, inPlainText);
    if (text === undefined || checked(schema.valueType as z.ZodType, text, value, entry) === undefined)
      continue;
    pairs.push([name, text]);
  }
  const map = Object.fromEntries(pairs);
  context.remember(map, node);
  return map;
}

function reportUnknown(schema: z.ZodObject, { key, value }: Entry, { context, path }: Field): void {
  const { watches } = optionsOf(schema);
  if (watches && !watches.test(key.text)) return;
  if (findPlaceholder(key.text, inPlainText) && context.expanded(key, inPlainText) === undefined) return;
  const isOpen = !watches && schema.def.catchall instanceof z.ZodUnknown;
  const { code, message } = judgeUnknownKey(key.text, schema, path, isOpen);
  if (code !== "ignored-field") context.error(code, context.at(key), message);
  else if (!value.anchored && !/^(?:x-|[.$])/.test(key.text)) context.warn(code, context.at(key), message);
}

/** The entries that the schema reads, by their proper names. */
function matchKeys(schema: z.ZodObject, entries: Entry[], field: Field): Map<string, Entry> {
  const { context } = field;
  const matched = new Map<string, Entry>();
  for (const entry of entries) {
    const written = entry.key.text;
    const name = Object.hasOwn(schema.shape, written)
      ? written
      : Object.keys(schema.shape).find((known) => known.toLowerCase() === written.toLowerCase());
    if (name === undefined) reportUnknown(schema, entry, field);
    if (name === undefined || isIgnored(schema.shape[name])) continue;

    const first = matched.get(name);
    if (first) reportRepeat(entry.key, first.key, field);
    else matched.set(name, entry);
    if (name === written) continue;
    const message = `${quote(written)} is read as "${name}", but eksctl drops its value. Correct the letter case.`;
    context.warn("key-case", context.at(entry.key), message);
  }
  return matched;
}

function readObject(schema: z.ZodObject, node: Node, field: Field): object | undefined {
  if (node.kind !== "map") return notAMapping(node, field);
  const { context } = field;
  const entries = matchKeys(schema, node.entries, field);
  const object: Record<string, unknown> = {};
  for (const [name, fieldSchema] of Object.entries<z.ZodType>(schema.shape)) {
    const entry = entries.get(name);
    const before = context.problems.errorCount;
    const value =
      entry && !isNull(entry.value) ? readValue(fieldSchema, entry.value, child(field, name)) : undefined;
    if (value !== undefined) object[name] = value;
    else if (!(fieldSchema instanceof z.ZodOptional) && context.problems.errorCount === before) {
      const example = fieldSchema instanceof z.ZodEnum ? `: ${fieldSchema.options.join(" or ")}` : "";
      context.error(
        "missing-field",
        context.at(entry?.key ?? node),
        `${child(field, name).path} is ${entry ? "empty" : "missing"}. Give it a value${example}.`,
      );
    }
  }
  context.remember(object, node);
  return object;
}

function readValue(outer: z.ZodType, node: Node, field: Field): unknown {
  const schema = unwrap(outer);
  const { type } = schema.def;
  if (type === "object") return readObject(schema as z.ZodObject, node, field);
  if (type === "array") return readList(schema as z.ZodArray, node, field);
  if (type === "boolean") return readBoolean(node, field);
  if (type !== "record") return readText(schema, node, field);
  const record = schema as z.ZodRecord;
  if (!isIgnored(record.valueType as z.ZodType)) return readStringMap(record, node, field);
  if (node.kind === "map") return readPolicy(node, field.context);
  return wrongType(node, field, "a mapping", 'Write the policy as YAML or bare JSON, with no quotes or "|".');
}

/** Reads a document of another kind. `noun` names it in messages, and starts with "the". */
export function readWith(
  schema: z.ZodObject,
  root: Node,
  noun: `the ${string}`,
  context: ReadContext,
): object {
  return readObject(schema, root, { context, path: noun }) ?? {};
}

/** Outside lists, a required field that was missing or wrong is absent. */
export type ReadConfig = Omit<WrittenConfig, "metadata"> & { metadata?: Partial<WrittenConfig["metadata"]> };

export function readConfig(root: Node, context: ReadContext): ReadConfig {
  return readValue(clusterConfig, root, { context, path: ROOT }) ?? {};
}
