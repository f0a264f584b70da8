import type { ConfigCode } from "../model/codes/index.ts";
import { showPosition } from "../model/places.ts";
import type { NamedAction } from "../model/config.ts";
import type { Finding, Position, RunError } from "../model/plan.ts";

export interface Fault {
  code: ConfigCode;
  message: string;
}

/** A fault at an offset in the text, after which reading cannot go on. */
export class ParseError extends Error {
  readonly code: ConfigCode;
  readonly offset: number;

  constructor(code: ConfigCode, offset: number, message: string) {
    super(message);
    this.code = code;
    this.offset = offset;
  }
}

/** Of one code. */
const MAX_WARNINGS = 1000;

export class Problems {
  readonly errors: RunError[] = [];
  readonly findings: Finding[] = [];
  /** The IAM actions that policies name, whose spelling is checked after loading. */
  readonly actions: NamedAction[] = [];
  /** Counts repeats too, so that a caller can tell whether a step went wrong. */
  errorCount = 0;
  // An alias repeats its anchor's faults.
  readonly #seen = new Set<string>();
  readonly #warnings = new Map<ConfigCode, number>();

  error(code: ConfigCode, at: Position, message: string): void {
    this.errorCount += 1;
    if (this.#isNew(at, message)) this.errors.push({ code, message, ...at });
  }

  warn(code: ConfigCode, at: Position, message: string, severity: "warning" | "info" = "warning"): void {
    const count = (this.#warnings.get(code) ?? 0) + 1;
    if (count > MAX_WARNINGS || !this.#isNew(at, message)) return;
    this.#warnings.set(code, count);
    const more = count === MAX_WARNINGS ? " Any more of this kind are not listed." : "";
    this.findings.push({ code, severity, message: `${showPosition(at)}: ${message}${more}`, ...at });
  }

  #isNew(at: Position, message: string): boolean {
    const before = this.#seen.size;
    return this.#seen.add(`${showPosition(at)} ${message}`).size > before;
  }
}

export { showPosition };

const MAX_QUOTE_LENGTH = 160;

/** A user's text for a message: on one line, of bounded length, with invisible characters spelled out. */
export function quote(text: string): string {
  const shown = text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}...` : text;
  return JSON.stringify(shown).replace(
    /(?! )[\p{C}\p{Z}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}
