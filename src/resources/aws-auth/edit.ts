import { Document, isMap, isScalar, isSeq, Scalar, visit, YAMLMap, YAMLSeq } from "yaml";
import type { Row } from "../../model/access.ts";
import { compareText, type StringMap, stableJson } from "../../model/json.ts";
import { type AwsAuthEdit, type ConfigMap, canMatch, type LiveAwsAuth, OWNERS_MARK, rowKey } from "./live.ts";
import { ARN_KEYS, itemsOf, parsePart, toRow } from "./parse.ts";

/** The ConfigMap with the edits made. Other rows keep their order, comments and unknown fields. */
export function editAwsAuth(live: LiveAwsAuth, edits: AwsAuthEdit[]): ConfigMap {
  const lists = {
    mapUsers: openList(live, "mapUsers"),
    mapRoles: openList(live, "mapRoles"),
    mapAccounts: openList(live, "mapAccounts"),
  };
  const owners = new Map(live.owners);
  for (const edit of edits.toSorted((left, right) => compareText(left.key, right.key))) {
    if (edit.type === "put-row") putRow(lists, edit.key, edit.row);
    else if (edit.type === "put-account") putAccount(lists.mapAccounts, edit.key);
    else for (const list of Object.values(lists)) removeKey(list, edit.key);

    if (edit.type === "remove") owners.delete(edit.key);
    else if (edit.owner !== undefined) owners.set(edit.key, edit.owner);
  }

  const data: StringMap = { ...live.object?.data };
  for (const [part, list] of Object.entries(lists)) {
    if (list.changed && list.items.length === 0) delete data[part];
    else if (list.changed) data[part] = render(list);
  }
  const metadata = live.object?.metadata ?? { name: "aws-auth", namespace: "kube-system" };
  const annotations: StringMap = {
    ...metadata.annotations,
    [OWNERS_MARK]: stableJson(Object.fromEntries(owners)),
  };
  if (owners.size === 0) delete annotations[OWNERS_MARK];
  return { ...live.object, metadata: { ...metadata, annotations }, data };
}

type Part = keyof typeof ARN_KEYS | "mapAccounts";

interface Item {
  key: string;
  node: unknown;
  canMatch: boolean;
}

interface List {
  document: Document;
  items: Item[];
  changed: boolean;
}

function openList(live: LiveAwsAuth, part: Part): List {
  const parsed = parsePart(live.object?.data?.[part] ?? "");
  const values = itemsOf(parsed);
  // Editing a row that others refer to would change them too, so references are written out first.
  const document = hasAliases(parsed) ? spelledOut(values) : parsed;
  const nodes = isSeq(document.contents) ? document.contents.items : [];
  const items = values.map((value, index): Item => {
    if (part === "mapAccounts") return { key: String(value), node: nodes[index], canMatch: true };
    const row = toRow(value, ARN_KEYS[part]);
    return { key: rowKey(row.arn), node: nodes[index], canMatch: canMatch(row) };
  });
  return { document, items, changed: false };
}

function hasAliases(document: Document): boolean {
  let found = false;
  visit(document, {
    Alias() {
      found = true;
    },
  });
  return found;
}

function spelledOut(values: unknown[]): Document {
  const document = new Document(values, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      if (node.value === "") node.value = null;
      else if (typeof node.value === "string") node.type = text(node.value).type;
    },
  });
  return document;
}

function putRow(lists: Record<Part, List>, key: string, row: Row): void {
  const parts = ["mapUsers", "mapRoles"] as const;
  const existing = parts.flatMap((part) =>
    lists[part].items.filter((item) => item.key === key).map((item) => ({ part, item })),
  );
  const target = existing.findLast(({ item }) => item.canMatch) ?? existing.at(-1);
  const part = target?.part ?? (key.includes(":role/") ? "mapRoles" : "mapUsers");
  const node = isMap(target?.item.node) ? target.item.node : new YAMLMap();
  if (!target) lists[part].items.push({ key, node, canMatch: true });

  const groups = new YAMLSeq();
  groups.items = row.groups.map(text);
  setProperty(node, ARN_KEYS[part], text(row.arn));
  setProperty(node, "username", row.username === undefined ? undefined : text(row.username));
  setProperty(node, "groups", row.groups.length > 0 ? groups : undefined);
  lists[part].changed = true;
}

function setProperty(row: YAMLMap, name: string, value: Scalar | YAMLSeq | undefined): void {
  const spellings = row.items.filter(
    (pair) => isScalar(pair.key) && String(pair.key.value).toLowerCase() === name,
  );
  const kept = value && spellings.at(-1);
  row.items = row.items.filter((pair) => pair === kept || !spellings.includes(pair));
  if (kept) kept.value = value;
  else if (value) row.add({ key: new Scalar(name), value });
}

function putAccount(list: List, account: string): void {
  if (list.items.some((item) => item.key === account)) return;
  list.items.push({ key: account, node: text(account), canMatch: true });
  list.changed = true;
}

function removeKey(list: List, key: string): void {
  const staying = list.items.filter((item) => item.key !== key);
  list.changed ||= staying.length < list.items.length;
  list.items = staying;
}

const PLAIN_TEXT = /^[A-Za-z][\w:/@.+={}-]*[\w}]$/;
const NOT_TEXT_IN_YAML = /^(y|n|yes|no|on|off|true|false|null)$/i;

function text(value: string): Scalar {
  const scalar = new Scalar(value);
  scalar.type = PLAIN_TEXT.test(value) && !NOT_TEXT_IN_YAML.test(value) ? Scalar.PLAIN : Scalar.QUOTE_DOUBLE;
  return scalar;
}

function render({ document, items }: List): string {
  const sequence = isSeq(document.contents) ? document.contents : new YAMLSeq();
  sequence.items = items.map((item) => item.node);
  sequence.flow = false;
  document.contents = sequence;
  return document.toString({ indentSeq: false, lineWidth: 0 });
}
