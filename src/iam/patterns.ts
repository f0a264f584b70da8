import { commonGlob, matchesGlob } from "../model/glob.ts";
import type { Truth } from "../model/truth.ts";

/** A request's values for a key in lower case: none if it lacks the key, undefined if that cannot be known. */
export type RequestContext = (key: string) => string[] | undefined;

export type Matching = "exact" | "ignore-case" | "glob" | "arn";

const VARIABLE = /\$\{\s*([^},]*?)\s*(?:,\s*'([^']*)'\s*)?\}/g;
const ARN_PARTS = /^([^:]*):([^:]*):([^:]*):([^:]*):([^:]*):(.*)$/s;

/** Swaps the wildcards for private-use characters, so that they match only themselves. */
function literal(text: string): string {
  return text.replaceAll("*", "\uE000").replaceAll("?", "\uE001");
}

/** A CloudFormation function, which `textList` gives as JSON, or a dynamic reference. */
export function isUnresolved(value: string): boolean {
  return /^\{"(Fn::\w+|Ref)":|\{\{resolve:/.test(value);
}

/** Whether a policy's value matches a request's. Without `variables`, `${...}` is plain text. */
export function matchesValue(
  pattern: string,
  text: string,
  matching: Matching,
  variables?: RequestContext,
): Truth {
  if (isUnresolved(pattern)) return undefined;
  const fold = (value: string): string => (matching === "ignore-case" ? value.toLowerCase() : value);
  const written = matching === "glob" || matching === "arn" ? pattern : literal(pattern);
  const filled = variables ? fillVariables(written, variables) : { glob: written, certain: true };
  if (!filled) return false;
  const matches = matching === "arn" && filled.certain ? matchesArn : matchesGlob;
  if (!matches(fold(filled.glob), fold(literal(text)))) return false;
  return filled.certain ? true : undefined;
}

/** An unknown variable may stand for anything. One that has no value and no default matches nothing. */
function fillVariables(
  pattern: string,
  context: RequestContext,
): { glob: string; certain: boolean } | undefined {
  let certain = true;
  let complete = true;
  const glob = pattern.replace(VARIABLE, (_whole, name: string, fallback: string | undefined) => {
    if (/^[*?$\uE000\uE001]$/.test(name)) return literal(name);
    const values = context(name.toLowerCase());
    if (!values) {
      certain = false;
      return "*";
    }
    const value = values.length === 1 ? values[0] : fallback;
    complete &&= value !== undefined;
    return literal(value ?? "");
  });
  return complete ? { glob, certain } : undefined;
}

/** The six parts of an ARN are matched one by one. */
function matchesArn(glob: string, arn: string): boolean {
  const globs = ARN_PARTS.exec(glob)?.slice(1);
  const parts = ARN_PARTS.exec(arn)?.slice(1);
  if (!globs || !parts) return matchesGlob(glob, arn);
  return globs.every((part, index) => matchesGlob(part, parts[index] ?? ""));
}

/** A pattern of resources that match both what was asked about and what a policy states, if there are any. */
export function commonResource(
  asked: string,
  stated: string,
  variables?: RequestContext,
): string | undefined {
  const glob = variables ? fillVariables(stated, variables)?.glob : stated;
  if (glob === undefined || !patternsMayOverlap(asked, glob)) return undefined;
  const [own, other] = [asked, glob].map((pattern) => ARN_PARTS.exec(pattern)?.slice(1));
  if (!own || !other) return commonGlob(asked, glob);
  const parts = own.map((part, index) => commonGlob(part, other[index] ?? ""));
  return parts.includes(undefined) ? undefined : parts.join(":");
}

/** True only if everything that `inner` matches is sure to match `outer`. */
export function patternCovers(outer: string, inner: string): boolean {
  if (outer === inner || outer === "*") return true;
  if (isUnresolved(inner) || (outer.includes("?") && /[*$]/.test(inner))) return false;
  return matchesArn(outer, inner);
}

/** False only if nothing can match both. */
export function patternsMayOverlap(left: string, right: string): boolean {
  if (isUnresolved(left) || isUnresolved(right)) return true;
  const [one = "", other = ""] = [left, right].map((pattern) => pattern.replace(VARIABLE, "*"));
  const [start = "", otherStart = ""] = [one, other].map((glob) => glob.split(/[*?]/, 1)[0]);
  if (start === one) return matchesGlob(other, one);
  if (otherStart === other) return matchesGlob(one, other);
  return start.startsWith(otherStart) || otherStart.startsWith(start);
}
