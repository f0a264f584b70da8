import { hasWildcard } from "../model/glob.ts";
import type { JsonObject } from "../model/json.ts";
import { evaluate, type Policy, type Request, type Verdict } from "./evaluate.ts";
import { patternCovers, patternsMayOverlap } from "./patterns.ts";
import { isDeny, listed } from "./statement.ts";

/** Resources that match both patterns, as examples to try. */
function examples(asked: string, stated: string): string[] {
  if (!patternsMayOverlap(asked, stated)) return [];
  const start = asked.split(/[*?]/, 1)[0] ?? "";
  const joined = start + stated.slice(stated.search(/[*?]|$/));
  return [stated, joined].filter((example) => patternCovers(asked, example));
}

/**
 * As `evaluate`, for a request whose resource may be a pattern such as `bucket/*`. Where the policies tell the
 * resources under it apart, the verdict is unknown, and `partial`.
 */
export function evaluateOnPattern(policies: Policy[], request: Request): Verdict {
  const whole = evaluate(policies, request);
  const { resource } = request;
  // A lone `*` is the resource of the actions that have none.
  if (resource === undefined || resource === "*") return whole;
  if (!hasWildcard(resource) || whole.decision === "unknown") return whole;

  const patternsOf = (statement: JsonObject): string[] => listed(statement, "Resource").patterns;
  const stated = new Set(policies.flatMap(({ statements }) => statements.flatMap(patternsOf)));
  const other = [...stated]
    .flatMap((pattern) => examples(resource, pattern))
    .map((example) => evaluate(policies, { ...request, resource: example }))
    .find(({ decision }) => decision !== whole.decision);
  if (!other) return whole;
  const shown = [whole, other].find(({ statement }) => statement && !isDeny(statement)) ?? other;
  return { ...shown, decision: "unknown", partial: true };
}
