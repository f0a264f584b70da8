import type { Finding } from "../model/plan.ts";
import { Problems } from "./problems.ts";
import type { Source } from "./source.ts";
import { decodeYaml } from "./text/encoding.ts";

/** What a failed render writes at most: comments, document markers and empty values. */
const SAYS_NOTHING = /^(?:(?:---|\.\.\.)\s*)?(?:(?:null|~|\{\}|\[\])\s*)?(?:#.*)?$/;

function isEmpty({ bytes }: Source): boolean {
  return decodeYaml(bytes)
    .text.split("\n")
    .every((line) => SAYS_NOTHING.test(line.trim()));
}

/** A folder may hold other tools' files, but an empty one may have held any cluster's entries. */
export function emptyFileWarnings(sources: Source[]): Finding[] {
  const problems = new Problems();
  for (const { name } of sources.filter((source) => source.folder !== undefined && isEmpty(source))) {
    const message =
      "The file is empty, as after a failed render, so --prune is off. Restore it, or delete it.";
    problems.warn("empty-file", { file: name, line: 1, column: 1 }, message);
  }
  return problems.findings;
}
