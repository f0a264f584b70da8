import { isCollection, isMap, isScalar, isSeq, type ParsedNode } from "yaml";
import { type Encoding, encodeText } from "../../files/text.ts";
import { isJsonObject, type Json, stableJson } from "../../model/json.ts";
import type { Source } from "../source.ts";
import { decodeYaml } from "../text/encoding.ts";
import { type ParsedDocument, parseSyntax, resolveDocuments, type Syntax } from "../text/parse.ts";
import type { MapNode } from "../text/tree.ts";
import { carry } from "./carry.ts";
import { type Collection, Layout, type Member, type WrittenPair } from "./layout.ts";
import type { ListItem } from "./render.ts";
import { type Addition, applySplices, nodeFor, type Splice, Splicer } from "./splices.ts";
import { asObject, meaningOf, notEditable, spellingIn, withinLimits } from "./values.ts";

/** Keys, in any letter case, and list positions. */
export type Path = (string | number)[];

export type Operation =
  /** Appends items to the list at the path, adds keys to the mapping there, or sets a scalar. Missing keys are made. */
  | { type: "put"; path: Path; content: Addition["content"] }
  | { type: "remove"; path: Path; members: Path; moving: boolean };

interface ParsedFile {
  layout: Layout;
  syntax: Syntax;
  documents: ParsedDocument[];
}

/** How far a path exists in the text. */
interface PathLookup {
  node: ParsedNode | null;
  owner?: { parent: Collection; pair: WrittenPair };
  missing: string[];
}

function pairIn(node: ParsedNode | null, key: string): WrittenPair | undefined {
  if (!isMap(node)) return undefined;
  return node.items.find((pair) => isScalar(pair.key) && pair.key.source.toLowerCase() === key.toLowerCase());
}

function membersOf(collection: Collection, steps: Path): Member[] {
  return steps.flatMap<Member>(
    (step) => (typeof step === "number" ? collection.items[step] : pairIn(collection, step)) ?? [],
  );
}

/** What an operation should do to a document's meaning. */
function expectedMeaning(value: Json | undefined, [step, ...rest]: Path, operation: Operation): Json {
  const list = Array.isArray(value) ? value : [];
  const object = asObject(value);
  if (typeof step === "number") return list.with(step, expectedMeaning(list[step], rest, operation));
  if (step !== undefined) {
    const key = spellingIn(object, step);
    return { ...object, [key]: expectedMeaning(object[key], rest, operation) };
  }
  if (operation.type === "put") {
    const added = meaningOf(nodeFor({ keys: [], content: operation.content }));
    if (isJsonObject(added)) return { ...object, ...added };
    return Array.isArray(added) ? [...list, ...added] : added;
  }
  if (Array.isArray(value)) return list.filter((_, index) => !operation.members.includes(index));
  const gone = operation.members.map((key) => spellingIn(object, String(key)));
  return Object.fromEntries(Object.entries(object).filter(([key]) => !gone.includes(key)));
}

/** A file that takes a change only if parsing the result shows just that change, and every comment. */
export class EditableFile {
  readonly source: Source;
  readonly #encoding: Encoding;
  readonly #withVariables: boolean;
  readonly #breaksWithReturn: boolean;
  readonly #endsOpen: boolean;
  #parsed: ParsedFile;
  isChanged = false;

  constructor(source: Source, withVariables: boolean) {
    const { text, encoding } = decodeYaml(source.bytes);
    this.source = source;
    this.#encoding = encoding;
    this.#withVariables = withVariables;
    this.#breaksWithReturn = text.includes("\r") && !text.includes("\n");
    const lines = this.#breaksWithReturn ? text.replaceAll("\r", "\n") : text;
    this.#endsOpen = !lines.endsWith("\n");
    this.#parsed = this.#parse(this.#endsOpen ? lines + new Layout(lines, []).lineBreak : lines);
  }

  get text(): string {
    return this.#parsed.layout.text;
  }

  get documents(): ParsedDocument[] {
    return this.#parsed.documents;
  }

  toSource(): Source {
    const text = this.#endsOpen ? this.text.replace(/\r?\n$/, "") : this.text;
    const bytes = encodeText(this.#breaksWithReturn ? text.replaceAll("\n", "\r") : text, this.#encoding);
    return { ...this.source, bytes };
  }

  /** A list item that holds `node` and the comments of the members that it replaces. */
  carry(document: number, path: Path, members: Path, node: MapNode): ListItem {
    const collection = this.#collectionAt(this.#lookUp(document, path));
    return carry(this.#parsed.layout, collection, membersOf(collection, members), node);
  }

  /** The operations must touch different parts of the document. */
  apply(document: number, operations: Operation[]): void {
    if (operations.length === 0) return;
    const before = this.#parsed;
    const root = before.syntax.documents[document]?.document.contents;
    const splicer = new Splicer(before.layout, /^\{\s*"/.test(this.text.slice(root?.range[0])));
    const splices = operations.flatMap((operation) => this.#splices(splicer, document, operation));
    const after = this.#parse(applySplices(this.text, splices));

    const intended = before.documents.map(({ root }) => meaningOf(root));
    for (const operation of operations)
      intended[document] = expectedMeaning(intended[document], operation.path, operation);
    const hasNoNewFaults = after.documents.every(
      ({ faults }, index) => faults.length <= (before.documents[index]?.faults.length ?? 0),
    );
    if (
      !hasNoNewFaults ||
      stableJson(after.documents.map(({ root }) => meaningOf(root))) !== stableJson(intended)
    ) {
      throw notEditable(
        this.source.name,
        "the change would alter more than it should, as when entries share a YAML anchor",
      );
    }
    if (after.layout.comments.length < before.layout.comments.length) {
      throw notEditable(this.source.name, "the change would lose a comment");
    }
    this.#parsed = after;
    this.isChanged = true;
  }

  #splices(splicer: Splicer, document: number, operation: Operation): Splice[] {
    const lookup = this.#lookUp(document, operation.path);
    const { node, owner, missing } = lookup;
    if (operation.type === "remove") {
      const collection = this.#collectionAt(lookup);
      return splicer.remove(
        collection,
        membersOf(collection, operation.members),
        owner?.pair,
        operation.moving,
      );
    }
    const addition = { keys: missing, content: operation.content };
    const isVacant = node === null || isScalar(node) || (isCollection(node) && this.#isBare(node));
    if (owner && isVacant) return splicer.replace(owner.parent, owner.pair, addition);
    return splicer.add(this.#collectionAt({ node, missing: [] }), addition);
  }

  #isBare({ items, range: [start, end] }: Collection): boolean {
    return items.length === 0 && this.#parsed.layout.commentsIn({ start, end }).length === 0;
  }

  #lookUp(document: number, path: Path): PathLookup {
    let node = this.#parsed.syntax.documents[document]?.document.contents ?? null;
    let owner: PathLookup["owner"];
    for (const [index, step] of path.entries()) {
      if (typeof step === "number") {
        node = isSeq(node) ? (node.items[step] ?? null) : null;
        owner = undefined;
        continue;
      }
      const pair = pairIn(node, step);
      if (!pair || !isMap(node)) return { node, owner, missing: path.slice(index).map(String) };
      owner = { parent: node, pair };
      node = pair.value;
    }
    return { node, owner, missing: [] };
  }

  #collectionAt({ node, missing }: PathLookup): Collection {
    if (missing.length === 0 && (isMap(node) || isSeq(node))) return node;
    throw notEditable(
      this.source.name,
      "the part to change comes from a YAML anchor, which other parts may share",
    );
  }

  #parse(text: string): ParsedFile {
    return withinLimits(this.source.name, () => {
      const syntax = parseSyntax(text, this.#withVariables);
      return { syntax, layout: new Layout(text, syntax.comments), documents: resolveDocuments(text, syntax) };
    });
  }
}
