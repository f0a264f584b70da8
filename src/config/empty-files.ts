import type { Finding } from "../model/plan.ts";
import { Problems } from "./problems.ts";
import type { Source } from "./source.ts";
import { decodeYaml } from "./text/encoding.ts";

/** What a failed render writes at most: comments, document markers and empty values. */
const SAYS_NOTHING = /^(?:(?:---|\.\.\.)\s*)?(?:(?:null|~|\{\}|\[\]|""|'')\s*)?(?:#.*)?$|^%YAML /;

/** What it writes where its errors go to the file too. */
const RENDER_ERROR = /^error:/i;

function isEmpty({ bytes }: Source): boolean {
  const first = decodeYaml(bytes)
    .text.split("\n")
    .find((line) => !SAYS_NOTHING.test(line.trim()));
  return first === undefined || RENDER_ERROR.test(first);
}

/** A folder may hold other tools' files, but an empty one may have held any cluster's entries. */
export function emptyFileWarnings(sources: Source[]): Finding[] {
  const problems = new Problems();
  for (const { name } of sources.filter((source) => source.folder !== undefined && isEmpty(source))) {
    const message =
      "The file is empty or holds an error message, as after a failed render, so --prune is off. Restore it, or delete it.";
    problems.warn("empty-file", { file: name, line: 1, column: 1 }, message);
  }
  return problems.findings;
}
