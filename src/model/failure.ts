import type { Code } from "./codes/index.ts";
import type { Position, RunError } from "./plan.ts";
import { Unreadable } from "./snapshot.ts";

/** An expected fault: its message is for the user, and no stack trace is shown. */
export class Failure extends Error {
  readonly code: Code;
  readonly at: Position | undefined;

  constructor(code: Code, message: string, at?: Position) {
    super(message);
    this.code = code;
    this.at = at;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Any other error is a fault of ours, and is reported as one, without its stack trace. */
export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof Unreadable) return new Failure("unreadable", error.message);
  return new Failure(
    "internal-error",
    `idrecon met a fault of its own: ${messageOf(error)}. Please report it.`,
  );
}

export function runErrorOf(error: unknown): RunError {
  const { code, message, at } = asFailure(error);
  return { code, message, ...at };
}
