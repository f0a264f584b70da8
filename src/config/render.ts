/* A cluster's documents, its own and the shared ones, as one plain ClusterConfig. */
import type * as z from "zod";
import { itemsIn, LISTS } from "../model/config-items.ts";
import type { ClusterConfig } from "../model/config.ts";
import { groupBy } from "../model/group.ts";
import { dictionary, stableJson } from "../model/json.ts";
import type { ReadContext } from "./context.ts";
import type { DocumentPart, Written } from "./document.ts";
import { looksTyped } from "./edit/values.ts";
import { expand, inPlainText } from "./placeholders.ts";
import { showPosition } from "./problems.ts";
import { clusterConfig } from "./schema/cluster-config.ts";
import type { Variables } from "./source.ts";
import { isNull, type Node, textOf } from "./text/tree.ts";
import { Unquoted, yamlLines } from "./yaml-lines.ts";

type Fields = Record<string, unknown>;

const EKSCTL_KEYS = Object.keys((clusterConfig as unknown as z.ZodObject).shape);

/** The whole file: sections that idrecon does not read are kept, with their aliases written out. */
export function renderConfig(config: ClusterConfig, parts: DocumentPart[]): string {
  const counted = new Set(itemsIn(config).map(({ at }) => showPosition(at)));
  const documents = parts.flatMap((part) => (part.written ? [fieldsOf(part, part.written, counted)] : []));
  const file = documents.reduce(merged) as Fields;
  if (Array.isArray(file.addons)) file.addons = joinedAddons(file.addons);
  return `${yamlLines(file).join("\n")}\n`;
}

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Unquoted);
}

/** Lists join, and of two single values the first counts. */
function merged(first: unknown, second: unknown): unknown {
  if (Array.isArray(first) && Array.isArray(second)) {
    const held = new Set(first.map(stableJson));
    return [...first, ...second.filter((item) => !held.has(stableJson(item)))];
  }
  if (!isFields(first) || !isFields(second)) return first ?? second;
  const keys = new Set([...Object.keys(first), ...Object.keys(second)]);
  return dictionary([...keys].map((key) => [key, merged(first[key], second[key])]));
}

/** One of a cluster's documents may give an add-on's version, and another its identity. */
function joinedAddons(addons: Fields[]): unknown[] {
  const byName = groupBy(addons, ({ name }) => String(name).toLowerCase());
  return [...byName.values()].map((namesakes) => (namesakes as unknown[]).reduce(merged));
}

/** `counted` has the places of the items that the cluster gets, and loses each as it is written. */
function fieldsOf(part: DocumentPart, { config, context }: Written, counted: Set<string>): unknown {
  const isShared = part.name === undefined;
  const { iam, accessConfig, iamIdentityMappings, addons } = config;
  const lists: Record<(typeof LISTS)[number], object[] | undefined> = {
    serviceAccounts: iam?.serviceAccounts,
    associations: iam?.podIdentityAssociations,
    accessEntries: accessConfig?.accessEntries,
    mappings: iamIdentityMappings,
    addons: isShared ? addons : undefined,
  };
  const items = LISTS.flatMap((list) => lists[list] ?? []);
  const dropped = new Set(items.filter((item) => !counted.delete(showPosition(context.at(item)))));
  const sections = Object.entries(config).map(([key, value]) => [key, completed(value, context, dropped)]);
  const fields: Fields = Object.fromEntries(sections);
  if (isShared) return fields;

  const { metadata } = fields;
  // eksctl's schema has it as text, and `1.29` would be a number.
  if (isFields(metadata) && "version" in metadata)
    metadata.version = textOf(context.nodeOf(config.metadata ?? {}), "version");
  const others = unreadEntries(config, context).filter(
    ([key, node]) => EKSCTL_KEYS.includes(key) || !(/^(?:x-|[.$])/.test(key) || holdsAnchor(node)),
  );
  return dictionary([
    ...Object.entries(fields),
    ...others.map(([key, node]) => [key, asWritten(node, {})] as const),
  ]);
}

function holdsAnchor(node: Node): boolean {
  if (node.anchored || node.kind === "scalar") return Boolean(node.anchored);
  return (node.kind === "list" ? node.items : node.entries.map(({ value }) => value)).some(holdsAnchor);
}

/** What the loader read, with the fields beside it that only eksctl reads. */
function completed(value: unknown, context: ReadContext, dropped: Set<unknown>): unknown {
  if (Array.isArray(value))
    return value.filter((item) => !dropped.has(item)).map((item) => completed(item, context, dropped));
  if (!isFields(value)) return value;
  const read = Object.entries(value).map(
    ([key, field]) => [key, completed(field, context, dropped)] as const,
  );
  const unread = unreadEntries(value, context).map(
    ([key, node]) => [key, asWritten(node, context.source)] as const,
  );
  return dictionary([...read, ...unread]);
}

function unreadEntries(value: object, context: ReadContext): [string, Node][] {
  const node = context.nodeOf(value);
  const read = new Set(Object.keys(value).map((key) => key.toLowerCase()));
  const isEmpty = (field: Node): boolean => isNull(field) || (field.kind === "scalar" && field.text === "");
  return (node.kind === "map" ? node.entries : [])
    .map(({ key, value: field }): [string, Node] => [
      expand(key.text, inPlainText, context.source).text,
      field,
    ])
    .filter(([key, field]) => !read.has(key.toLowerCase()) && !isEmpty(field));
}

function asWritten(node: Node, variables: Variables): unknown {
  if (node.kind === "list") return node.items.map((item) => asWritten(item, variables));
  const textIn = ({ text }: { text: string }): string => expand(text, inPlainText, variables).text;
  if (node.kind === "map")
    return dictionary(node.entries.map(({ key, value }) => [textIn(key), asWritten(value, variables)]));
  if (isNull(node)) return null;
  return node.plain && looksTyped(node.text) && /^[-+.\w]+$/.test(node.text)
    ? new Unquoted(node.text)
    : textIn(node);
}
