import type { ConfigCode } from "../model/codes/index.ts";
import type { Position } from "../model/plan.ts";
import { expand, type TemplateSyntax } from "./placeholders.ts";
import type { Problems } from "./problems.ts";
import type { LoadOptions, Variables } from "./source.ts";
import type { Locate } from "./text/positions.ts";
import { entryOf, type Node, type ScalarNode } from "./text/tree.ts";

export interface SourceText extends LoadOptions, Variables {
  text: string;
  locate: Locate;
}

/** What reading one document needs: where each value came from, and somewhere to report to. */
export class ReadContext {
  readonly source: SourceText;
  readonly problems: Problems;
  readonly #origins = new Map<object, Node>();

  constructor(source: SourceText, problems: Problems) {
    this.source = source;
    this.problems = problems;
  }

  remember(value: object, node: Node): void {
    this.#origins.set(value, node);
  }

  nodeOf(value: object): Node {
    return this.#origins.get(value) ?? (value as Node);
  }

  /** Where a node is, or the node that a value was read from, or one of its keys. */
  at(value: object, key?: string): Position {
    const node = this.nodeOf(value);
    const keyNode = key === undefined ? undefined : entryOf(node, key)?.key;
    return this.source.locate((keyNode ?? node).start);
  }

  error(code: ConfigCode, at: Position, message: string): void {
    this.problems.error(code, at, message);
  }

  warn(code: ConfigCode, at: Position, message: string): void {
    this.problems.warn(code, at, message);
  }

  /** A scalar's text with its variables filled in; undefined, and reported, if a placeholder is left. */
  expanded(
    node: ScalarNode,
    native: TemplateSyntax,
    escapeValue?: (value: string) => string,
  ): string | undefined {
    const { text, faults } = expand(node.text, native, this.source, escapeValue);
    for (const { code, message, match } of faults.slice(0, 10)) {
      const within = this.source.text.slice(node.start, node.end).indexOf(match);
      this.error(code, this.source.locate(node.start + Math.max(within, 0)), message);
    }
    return faults.length === 0 ? text : undefined;
  }
}
