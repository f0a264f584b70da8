import {
  Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  Scalar,
  visit,
  YAMLMap,
  YAMLSeq,
} from "yaml";
import type { Row } from "../../model/access.ts";
import { rowKey } from "../../model/arn.ts";
import { compareText, stableJson, type StringMap } from "../../model/json.ts";
import { SHARED_MARK } from "../../model/ownership.ts";
import {
  type AwsAuthEdit,
  canMatch,
  type ConfigMap,
  listFor,
  type LiveAwsAuth,
  type LiveRow,
  OWNERS_MARK,
} from "./live.ts";
import { ARN_KEYS, itemsOf, parsePart, ROW_LISTS, type RowList, toRow } from "./parse.ts";

/** The ConfigMap with the edits made. Other rows keep their order, comments and unknown fields. */
export function editAwsAuth(live: LiveAwsAuth, edits: AwsAuthEdit[]): ConfigMap {
  const lists = {
    mapUsers: openList(live, "mapUsers"),
    mapRoles: openList(live, "mapRoles"),
    mapAccounts: openList(live, "mapAccounts"),
  };
  // A record that has outlived its row would mark the next row that anybody writes for that principal.
  const owners = new Map(
    [...live.owners].filter(([key]) => live.rows.has(key) || live.accounts.includes(key)),
  );
  const shared = new Map([...live.shared].filter(([key]) => owners.has(key)));
  for (const edit of edits.toSorted((left, right) => compareText(left.key, right.key))) {
    if (edit.type === "put-row") putRow(lists, edit.key, edit.row);
    else if (edit.type === "put-account") putAccount(lists.mapAccounts, edit.key);
    else for (const list of Object.values(lists)) removeKey(list, edit.key);

    if (edit.type === "remove") owners.delete(edit.key);
    else if (edit.owner !== undefined) owners.set(edit.key, edit.owner);
    if (edit.type === "remove") shared.delete(edit.key);
    else if (edit.shared !== undefined) shared.set(edit.key, edit.shared);
  }

  const data: StringMap = { ...live.object?.data };
  for (const [part, list] of Object.entries(lists)) {
    if (list.changed && list.items.length === 0) delete data[part];
    else if (list.changed) data[part] = render(list, data[part]);
  }
  const metadata = live.object?.metadata ?? { name: "aws-auth", namespace: "kube-system" };
  const annotations: StringMap = { ...metadata.annotations };
  for (const [mark, record] of Object.entries({ [OWNERS_MARK]: owners, [SHARED_MARK]: shared })) {
    if (record.size === 0) delete annotations[mark];
    else annotations[mark] = stableJson(Object.fromEntries(record));
  }
  return { ...live.object, metadata: { ...metadata, annotations }, data };
}

type Part = RowList | "mapAccounts";

interface Item {
  key: string;
  node: unknown;
  /** What the node stands for: a row, or an account. */
  meaning: LiveRow | string;
}

interface List {
  part: Part;
  document: Document;
  items: Item[];
  changed: boolean;
}

function openList(live: LiveAwsAuth, part: Part): List {
  const document = parsePart(live.object?.data?.[part] ?? "");
  const values = itemsOf(document);
  spellOutAliases(document);
  const nodes = isSeq(document.contents) ? document.contents.items : [];
  const items = values.map((value, index): Item => {
    if (part === "mapAccounts")
      return { key: String(value), node: nodes[index], meaning: meaningOf(value, part) };
    const row = toRow(value, part);
    return { key: rowKey(row.arn), node: nodes[index], meaning: row };
  });
  return { part, document, items, changed: false };
}

/** Editing or removing a row that others refer to would change them too. */
function spellOutAliases(document: Document): void {
  const targets = new Map<string, Node>();
  visit(document, {
    Node(_key, node) {
      if (isAlias(node)) return targets.get(node.source)?.clone() as Node | undefined;
      if (node.anchor) targets.set(node.anchor, node);
      node.anchor = undefined;
      return undefined;
    },
  });
}

function putRow(lists: Record<Part, List>, key: string, row: Row): void {
  const part = listFor(key);
  for (const other of ROW_LISTS) if (other !== part) removeKey(lists[other], key);
  const existing = lists[part].items.filter((item) => item.key === key);
  const target =
    existing.findLast(({ meaning }) => typeof meaning !== "string" && canMatch(meaning)) ?? existing.at(-1);
  // What a row gets from a merge key cannot be taken out of it, so such a row is written anew.
  const node = isMap(target?.node) && !target.node.items.some(isMerge) ? target.node : new YAMLMap();
  const item = { key, node: fillRow(node, row, part), meaning: row };
  if (target) Object.assign(target, item);
  else lists[part].items.push(item);
  lists[part].changed = true;
}

function fillRow(node: YAMLMap, row: Row, part: RowList): YAMLMap {
  const groups = new YAMLSeq();
  groups.items = row.groups.map(text);
  setProperty(node, ARN_KEYS[part], text(row.arn));
  setProperty(node, "username", row.username === undefined ? undefined : text(row.username));
  setProperty(node, "groups", row.groups.length > 0 ? groups : undefined);
  return node;
}

function isMerge({ key }: Pair): boolean {
  return isScalar(key) && key.source === "<<";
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
  list.items.push({ key: account, node: text(account), meaning: account });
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

/** Unescaped, these make EKS refuse the whole list, or read a line break. `text` has quoted them. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g;

/** One bad character voids the whole list, so odd YAML that does not survive the trip is written out plainly. */
function render({ part, document, items }: List, original = ""): string {
  const meanings = items.map((item) => item.meaning);
  try {
    const faithful = print(
      document,
      items.map((item) => item.node),
      original,
    );
    const reread = itemsOf(parsePart(faithful)).map((value) => meaningOf(value, part));
    if (stableJson(reread) === stableJson(meanings)) return faithful;
  } catch {
    // The plain form follows.
  }
  const plain = meanings.map((meaning) =>
    typeof meaning === "string" ? text(meaning) : fillRow(new YAMLMap(), meaning, part as RowList),
  );
  return print(new Document(), plain, "");
}

function meaningOf(value: unknown, part: Part): Item["meaning"] {
  if (part !== "mapAccounts") return toRow(value, part);
  return typeof value === "string" ? value : "";
}

function print(document: Document, nodes: unknown[], original: string): string {
  const sequence = isSeq(document.contents) ? document.contents : new YAMLSeq();
  sequence.items = nodes;
  sequence.flow = false;
  document.contents = sequence;
  const escape = (character: string): string =>
    original.includes(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return document.toString({ indentSeq: false, lineWidth: 0 }).replace(UNPRINTABLE, escape);
}
