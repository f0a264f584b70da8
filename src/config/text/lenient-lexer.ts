import { Lexer } from "yaml";

type Step = () => Generator<string, string>;

interface LexerInternals {
  indentNext: number;
  parseFlowCollection: Step;
  parseQuotedScalar: Step;
}

/**
 * eksctl's parser lets the later lines of a bracketed or quoted value have any indentation, which the YAML
 * specification forbids. The yaml package has no option for that, so this reaches into its lexer.
 */
export function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const internals = lexer as unknown as LexerInternals;
  for (const name of ["parseFlowCollection", "parseQuotedScalar"] as const) {
    const step = internals[name].bind(lexer);
    internals[name] = function* () {
      const required = internals.indentNext;
      internals.indentNext = 0;
      const nextState = yield* step();
      internals.indentNext = required;
      return nextState;
    };
  }
  return lexer;
}
