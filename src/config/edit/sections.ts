import { encodeText } from "../../files/text.ts";
import { readSource } from "../read-source.ts";
import type { Environment, Source } from "../source.ts";
import { decodeYaml } from "../text/encoding.ts";
import type { ClusterName } from "./target.ts";

/* A fleet's file is edited once for each cluster. Cut into its documents, it is parsed whole only once. */

/** A part of a file that can be parsed alone: nearly always one document. */
export interface FileSection {
  /** In UTF-8, whatever the file's encoding. */
  source: Source;
  clusters: Partial<ClusterName>[];
}

const MARKER_OR_DIRECTIVE = /(?<=^|[\r\n])(?:---(?=[ \t\r\n]|$)|\.\.\.(?:[ \t][^\r\n]*)?(?:\r\n?|\n)|%)/g;

const known = new WeakMap<Uint8Array, { env: Environment | undefined; sections: FileSection[] }>();

/** Cuts before each `---` and after each `...`. Directives stay with the document that follows them. */
function splitDocuments(text: string): string[] {
  const starts = [0];
  let afterDirective = false;
  for (const { 0: found, index } of text.matchAll(MARKER_OR_DIRECTIVE)) {
    if (found.startsWith("...")) starts.push(index + found.length);
    if (found === "---" && !afterDirective) starts.push(index);
    afterDirective = found === "%";
  }
  return starts.map((start, at) => text.slice(start, starts[at + 1])).filter((part) => part !== "");
}

export function sectionsOf(file: Source, env: Environment | undefined): FileSection[] {
  const cached = known.get(file.bytes);
  if (cached && cached.env === env) return cached.sections;
  const { text, fault } = decodeYaml(file.bytes);
  const parts = fault ? [file.bytes] : splitDocuments(text).map((part) => Buffer.from(part));
  const sections = parts.map((bytes) => {
    const source = { ...file, bytes };
    return { source, clusters: readSource(source, { env }).map(({ name, region }) => ({ name, region })) };
  });
  known.set(file.bytes, { env, sections });
  return sections;
}

/** The file with new text for some of its sections, which must still be for the same clusters. */
export function replaceSections(
  file: Source,
  replacements: Map<FileSection, Source>,
  env: Environment | undefined,
): Source {
  const before = sectionsOf(file, env);
  if (!before.some((section) => replacements.has(section))) return file;
  const sections = before.map((section) => ({
    ...section,
    source: replacements.get(section) ?? section.source,
  }));
  const text = Buffer.concat(sections.map(({ source }) => source.bytes)).toString();
  const bytes = encodeText(text, decodeYaml(file.bytes).encoding);
  known.set(bytes, { env, sections });
  return { ...file, bytes };
}
