import { ApiError } from "../core/errors.ts";

type Lookup = (key: string) => unknown;

function parseTerm(term: string): (lookup: Lookup) => boolean {
  const [, absent, bareKey] = /^(!?)([\w./-]+)$/.exec(term) ?? [];
  if (bareKey) return (lookup) => (lookup(bareKey) === undefined) === (absent === "!");

  const match =
    /^([\w./-]+)\s*(!=|==?)\s*([\w.:-]*)$/.exec(term) ?? /^([\w./-]+)\s+(in|notin)\s*\((.*)\)$/.exec(term);
  if (!match) throw new ApiError(400, "BadRequest", `unable to parse requirement: ${term}`);
  const [, key = "", operator, listed = ""] = match;
  const options: unknown[] = listed.split(",").map((option) => option.trim());
  const negated = operator === "!=" || operator === "notin";
  return (lookup) => options.includes(lookup(key)) !== negated;
}

/** Reads a label or field selector. */
export function parseSelector(selector = ""): (lookup: Lookup) => boolean {
  const terms = (selector.match(/(?:[^,(]|\([^)]*\))+/g) ?? []).map((term) => parseTerm(term.trim()));
  return (lookup) => terms.every((term) => term(lookup));
}
