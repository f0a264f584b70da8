import { Composer, CST, type Document, Lexer, Parser, type YAMLError } from "yaml";
import { MAX_DEPTH, refuseOversized, tooDeep } from "../limits.ts";
import { ParseError } from "../problems.ts";
import { type Expansion, TreeBuilder } from "./build-tree.ts";
import { lenientLexer } from "./lenient-lexer.ts";
import { CLUSTER_VARIABLES, ENVIRONMENT_VARIABLES, maskVariables } from "./mask.ts";
import type { Node } from "./tree.ts";

export interface SyntaxFault {
  offset: number;
  message: string;
}

export interface ParsedDocument {
  start: number;
  end: number;
  /** As much as could be made out, when there are faults. */
  root?: Node;
  faults: SyntaxFault[];
}

// Later faults nearly always follow from the first.
const MAX_SYNTAX_FAULTS = 20;

// Well-formed YAML has few tokens between separators, and each stray one is costly to report.
const SEPARATORS = new Set(["\n", "\r\n", ",", ":", "-"]);
const MAX_TOKEN_RUN = 1000;
const NOT_YAML = "This line is not YAML or JSON. Check that this is the right file.";

function* tokens(text: string, lexer: Lexer, comments: number[]): Generator<CST.Token> {
  const parser = new Parser();
  let strays = 0;
  let previous = "";
  let run = 0;
  for (const lexeme of lexer.lex(text)) {
    run = SEPARATORS.has(lexeme) ? 0 : run + 1;
    if (run > MAX_TOKEN_RUN) throw new ParseError("yaml-syntax", parser.offset, NOT_YAML);
    if (lexeme.startsWith("#") && previous !== CST.SCALAR) comments.push(parser.offset);
    previous = lexeme;
    for (const token of parser.next(lexeme)) {
      if (token.type === "error") strays += 1;
      if (token.type !== "error" || strays <= MAX_SYNTAX_FAULTS) yield token;
    }
    // The stack also holds the document and the current scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(parser.offset);
  }
  yield* parser.end();
}

/** Swaps what the parser would misread for text of the same length. */
function prepare(text: string, withVariables: boolean): string {
  const lines = maskVariables(text.replace(/\r(?!\n)/g, "\n"), CLUSTER_VARIABLES);
  return withVariables ? maskVariables(lines, ENVIRONMENT_VARIABLES) : lines;
}

function isFault({ code, message }: YAMLError): boolean {
  // eksctl takes `"text"# comment`, and drops tags that it cannot resolve.
  return code !== "TAG_RESOLVE_FAILED" && !message.startsWith("Comments must be separated");
}

export interface Syntax {
  documents: { document: Document.Parsed; faults: SyntaxFault[] }[];
  /** The offset of each comment. */
  comments: number[];
}

function syntaxWith(text: string, lexer: Lexer): Syntax {
  // Every scalar stays text, and the field decides what it means. The package's own check for
  // repeated keys takes quadratic time.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, resolveKnownTags: false });
  const comments: number[] = [];
  const documents = Array.from(composer.compose(tokens(text, lexer, comments)), (document) => ({
    document,
    faults: document.errors
      .filter(isFault)
      .map(({ pos, message }) => ({ offset: pos[0], message }))
      .sort((left, right) => left.offset - right.offset)
      .slice(0, MAX_SYNTAX_FAULTS),
  }));
  return { documents, comments };
}

function countBroken({ documents }: Syntax): number {
  return documents.filter(({ faults }) => faults.length > 0).length;
}

/** The documents as written, aliases unresolved. Throws a `ParseError` past a limit. */
export function parseSyntax(original: string, withVariables: boolean): Syntax {
  refuseOversized(original);
  const text = prepare(original, withVariables);
  const strict = syntaxWith(text, new Lexer());
  if (countBroken(strict) === 0) return strict;
  const lenient = syntaxWith(text, lenientLexer());
  const isBetter = countBroken(lenient) < countBroken(strict);
  return isBetter && lenient.documents.length === strict.documents.length ? lenient : strict;
}

/** Throws a `ParseError` past a limit. */
export function resolveDocuments(text: string, { documents }: Syntax): ParsedDocument[] {
  const total: Expansion = { values: 0, characters: 0 };
  return documents.map(({ document, faults }, index, all) => {
    const start = document.range[0];
    const end = all[index + 1]?.document.range[0] ?? text.length;
    try {
      const root = document.contents ? new TreeBuilder(text, total).build(document.contents) : undefined;
      return { start, end, root, faults };
    } catch (error) {
      if (!(error instanceof ParseError) || error.code !== "yaml-syntax") throw error;
      return { start, end, faults: [...faults, { offset: error.offset, message: error.message }] };
    }
  });
}
