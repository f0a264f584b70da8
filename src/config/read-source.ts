import { closest } from "../model/closest.ts";
import { ReadContext, type SourceText } from "./context.ts";
import { type DocumentPart, readDocument } from "./document.ts";
import { MAX_BYTES, tooLargeMessage } from "./limits.ts";
import { expand, inPlainText } from "./placeholders.ts";
import { ParseError, Problems } from "./problems.ts";
import { KIND } from "./schema/cluster-config.ts";
import { isSharedIdentity, readShared, type SharedDocument } from "./shared/document.ts";
import type { Environment, LoadOptions, Source } from "./source.ts";
import { reportSyntax } from "./syntax-errors.ts";
import { decodeYaml } from "./text/encoding.ts";
import { type ParsedDocument, parseSyntax, resolveDocuments } from "./text/parse.ts";
import { locator } from "./text/positions.ts";
import { entryOf, type MapNode, type Node, textOf } from "./text/tree.ts";

/** The outcome for one ClusterConfig or SharedIdentity, or for a whole source that could not be taken apart. */
export interface ReadResult {
  name?: string;
  region?: string;
  part?: DocumentPart;
  shared?: SharedDocument;
  problems: Problems;
}

const SECTIONS = ["iam", "accessConfig", "iamIdentityMappings", "addons"];
const MENTIONS_CONFIG = /ClusterConfig|eksctl\.io\/v1/i;

function mentionsShared(text: string): boolean {
  return /SharedIdentity/i.test(text) || (/idrecon\/v1/i.test(text) && /^\W*clusters\W/m.test(text));
}

/** A document that is meant as a ClusterConfig must never be skipped for a slip in its heading. */
export function isClusterConfig(root: Node | undefined): root is MapNode {
  const apiVersion = textOf(root, "apiVersion") ?? "";
  const kind = textOf(root, "kind");
  if (/^eksctl/i.test(apiVersion)) return true;
  if (kind === undefined) return SECTIONS.some((name) => entryOf(root, name));
  const ofAnotherTool = apiVersion.includes("/") && !/eks/i.test(apiVersion);
  return !ofAnotherTool && closest(kind, [KIND]) !== undefined;
}

export function clusterOf(
  root: Node | undefined,
  env: Environment | undefined,
): Pick<ReadResult, "name" | "region"> {
  const read = (key: string) => {
    const { text, faults } = expand(textOf(entryOf(root, "metadata")?.value, key) ?? "", inPlainText, {
      env,
    });
    return faults.length === 0 && /^[\w-]+$/.test(text.trim()) ? text.trim() : undefined;
  };
  return { name: read("name"), region: read("region") };
}

function readParsed(document: ParsedDocument, source: SourceText): ReadResult[] {
  const { text, locate, env } = source;
  const problems = new Problems();
  if (document.faults.length > 0) {
    const written = text.slice(document.start, document.end);
    const isAnotherKind = /^kind: *\w/m.test(written);
    const isConfig = MENTIONS_CONFIG.test(written);
    if (isAnotherKind && !isConfig && !mentionsShared(written)) return [];
    reportSyntax(text, document, { locate, problems, expanding: env !== undefined });
    if (!isConfig && mentionsShared(written)) return [{ problems }];
    const cluster = clusterOf(document.root, env);
    return [{ ...(cluster.name === undefined ? guessCluster(written) : cluster), problems }];
  }
  const { root } = document;
  if (root?.kind !== "map") return [];
  if (isSharedIdentity(root)) return [{ shared: readShared(root, source, problems), problems }];
  if (!isClusterConfig(root)) return [];
  const part = readDocument(root, new ReadContext(source, problems));
  return [{ name: part.name, region: part.region, part, problems }];
}

/** One reading for each ClusterConfig and SharedIdentity in the source. Documents of other kinds give none. */
export function readSource(source: Source, options: LoadOptions): ReadResult[] {
  const { env } = options;
  const problems = new Problems();
  if (source.bytes.length > MAX_BYTES) {
    problems.error("too-large", { file: source.name, line: 1, column: 1 }, tooLargeMessage(source.name));
    return [{ problems }];
  }
  const { text, fault } = decodeYaml(source.bytes);
  const locate = locator(source.name, text);
  try {
    if (fault) throw new ParseError(fault.code, fault.offset, fault.message);
    if (source.folder !== undefined && !MENTIONS_CONFIG.test(text) && !mentionsShared(text)) return [];
    const documents = resolveDocuments(text, parseSyntax(text, env !== undefined));
    return documents.flatMap((document) => readParsed(document, { text, locate, ...options }));
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    problems.error(error.code, locate(error.offset), error.message);
    return [{ ...guessCluster(text), problems }];
  }
}

/** Which cluster a file that cannot be parsed is for, so that its other files are not taken for the whole. */
function guessCluster(text: string): Pick<ReadResult, "name" | "region"> {
  const [metadata = ""] = /^metadata:.*(?:\r?\n[ \t#].*){0,50}/m.exec(text) ?? [];
  const read = (key: string) =>
    new RegExp(`[\\s{,]${key}: +["']?([\\w-]+)["']?(?:[\\s,}]|$)`).exec(metadata)?.[1];
  return { name: read("name"), region: read("region") };
}
