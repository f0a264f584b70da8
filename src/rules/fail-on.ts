import { closest } from "../model/closest.ts";
import { FINDING_CODES } from "../model/codes/known.ts";
import { Failure } from "../model/failure.ts";
import { SEVERITIES } from "../model/plan.ts";
import type { RuleSet } from "../model/rules.ts";

/** A misspelt code would never fail a run. */
export function checkFailOn(words: string[], rules: RuleSet | undefined): void {
  const known = [...SEVERITIES, ...FINDING_CODES, ...(rules?.rules ?? []).map(({ name }) => name)];
  const word =
    words.length === 1 && words[0] === "never" ? undefined : words.find((item) => !known.includes(item));
  if (word === undefined) return;
  const near = closest(word, known);
  const advice = near
    ? `Did you mean ${near}?`
    : `Give codes of findings, one of ${SEVERITIES.join(", ")}, or never alone.`;
  throw new Failure("usage", `--fail-on cannot be ${JSON.stringify(word)}. ${advice}`);
}
