import type { Code } from "../model/codes/index.ts";
import { attempt, mapTogether, Unreadable } from "../model/snapshot.ts";

export type LinkStatus = "ok" | "note" | "warning" | "broken" | "unknown" | "not-checked";

/** The result of one check. */
export interface Check {
  status: LinkStatus;
  /** Set unless the check passed with nothing to report. */
  code?: Code;
  message: string;
  details?: string[];
  fix?: string;
}

/** One line of a checklist. */
export interface Link extends Check {
  name: string;
}

export const NOT_CHECKED = "not-checked";

export function ok(message: string, details?: string[]): Check {
  return { status: "ok", message, details };
}

export function note(code: Code, message: string, fix?: string): Check {
  return { status: "note", code, message, fix };
}

export function warning(code: Code, message: string, fix: string): Check {
  return { status: "warning", code, message, fix };
}

export function broken(code: Code, message: string, fix: string): Check {
  return { status: "broken", code, message, fix };
}

/** All was read, and the outcome still depends on something that only a real request shows. */
export function unknown(code: Code, message: string, fix?: string): Check {
  return { status: "unknown", code, message, fix };
}

export type CheckStep = [name: string, run: () => Check | Check[]];

/** Runs every check, so that neither a broken link nor an unreadable one hides those after it. */
export function runChecks(steps: CheckStep[]): Link[] {
  return mapTogether(steps, ([name, run]): Link[] => {
    const checks = attempt(run);
    if (checks instanceof Unreadable) {
      return [{ name, status: NOT_CHECKED, code: NOT_CHECKED, message: checks.message }];
    }
    return [checks].flat().map((check) => ({ name, ...check }));
  }).flat();
}
