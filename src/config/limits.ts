import { ParseError } from "./problems.ts";

export const MAX_BYTES: number = 16 * 1024 * 1024;
export const MAX_ENTRIES = 20_000;
export const MAX_DEPTH = 64;
export const MAX_VALUES = 1_000_000;
export const MAX_ERRORS = 1000;

export function tooLargeMessage(name: string): string {
  return `${name} is over the limit of 16 MiB. Check that it is the right file, or split it.`;
}

export const TOO_MANY_ENTRIES =
  "There are more than 20,000 entries, which is the limit. Declare fewer in one run.";

export function tooDeep(offset: number): ParseError {
  const message = `Values are nested more than ${MAX_DEPTH} levels deep. Look for an unclosed bracket, or flatten them.`;
  return new ParseError("too-deep", offset, message);
}

// Each pattern's first branch steps over a comment line.
const ENTRY_KEY =
  /^[ \t]*#.*|(?<![\w.:/-])(serviceAccountName|principalARN|metadata|arn|account|serviceName)["']?:(?=[\s"'{])/gim;
const VALUE_MARK = /^[ \t]*#.*|([,[{]|[:?-](?=\s))/gm;
const DOCUMENT_MARK = /^(---|\.\.\.)/gm;
const LINE_BREAK = /(\n|\r(?!\n))/g;

/** The offset of the first counted match beyond the limit. */
function firstBeyond(text: string, pattern: RegExp, limit: number): number | undefined {
  if (text.length <= limit) return undefined;
  let count = 0;
  for (const match of text.matchAll(pattern)) {
    if (match[1] !== undefined) count += 1;
    if (count > limit) return match.index;
  }
  return undefined;
}

/** Parsing costs a hundred times the text's size in memory, so oversized input is told from the text alone. */
export function refuseOversized(text: string): void {
  // Each document has one `metadata` key that is not an entry.
  const documents = text.match(/ClusterConfig/g)?.length ?? 0;
  const entry = firstBeyond(text, ENTRY_KEY, MAX_ENTRIES + Math.min(documents, MAX_ENTRIES));
  if (entry !== undefined) throw new ParseError("too-many-entries", entry, TOO_MANY_ENTRIES);

  const document = firstBeyond(text, DOCUMENT_MARK, MAX_ENTRIES);
  if (document !== undefined) {
    throw new ParseError("too-large", document, "The file has more than 20,000 documents. Split it.");
  }

  const value = firstBeyond(text, LINE_BREAK, MAX_VALUES) ?? firstBeyond(text, VALUE_MARK, MAX_VALUES);
  if (value === undefined) return;
  throw new ParseError("too-large", value, "The file has more than a million lines or values. Split it.");
}
