import { missingStatements } from "../../iam/canonical.ts";
import type { RoleContent } from "../../model/effect.ts";
import { dictionary, type JsonObject, type StringMap } from "../../model/json.ts";
import type { RoleGrants } from "./content.ts";
import { hasPolicyPrefix, shortHash } from "./names.ts";
import type { DeclaredParts } from "./reconcile-content.ts";

/*
 * A role with no stack has no template to tell our parts from those that others added, so it carries
 * that record itself. Users' roles hold these marks, so none of them may ever change.
 */

/** Starts the names of our inline policies, and is the Sid of our trust statement. */
export const DIRECT_PREFIX = "idrecon";

/** Short hashes of the managed policies that we attached, and the word `boundary` if we set one. */
export const RECORD_TAG = "idrecon/policies";

/** The name of the role that this one replaces, until that one is deleted. */
export const REPLACES_TAG = "idrecon/replaces";

/** On a shared role whose holder let go of it: the stack that it was in, after which its inline policies are named. */
export const FORMER_STACK_TAG = "idrecon/former-stack";

const BOUNDARY = "boundary";

export function recordOf(managed: string[], hasBoundary: boolean): string {
  const words = [...new Set(managed.map((arn) => shortHash(arn, 8)))].sort();
  return [...words, ...(hasBoundary ? [BOUNDARY] : [])].join(" ") || "none";
}

export function declaredOn(live: RoleContent, tags: StringMap): DeclaredParts {
  const words = (tags[RECORD_TAG] ?? "").split(" ");
  return {
    managed: live.managed.filter((arn) => words.includes(shortHash(arn, 8))),
    inlineNames: Object.keys(live.inline).filter((name) => hasPolicyPrefix(name, policyPrefix(tags))),
    hasBoundary: words.includes(BOUNDARY),
  };
}

export function policyPrefix(tags: StringMap): string {
  return tags[FORMER_STACK_TAG] ?? DIRECT_PREFIX;
}

/** What the record accounts for, as a template would say it. */
export function recordedGrants(live: RoleContent, tags: StringMap): RoleGrants {
  const { managed, inlineNames, hasBoundary } = declaredOn(live, tags);
  const prefix = `${policyPrefix(tags)}-`;
  const inline = Object.entries(live.inline)
    .filter(([name]) => inlineNames.includes(name))
    .map(
      ([name, document]) => [name.startsWith(prefix) ? name.slice(prefix.length) : name, document] as const,
    );
  return { managed, inline: dictionary(inline), boundary: hasBoundary ? live.boundary : undefined };
}

export function markedStatement(statement: JsonObject): JsonObject {
  return { ...statement, Sid: DIRECT_PREFIX };
}

export function isMarkedStatement(statement: JsonObject): boolean {
  return statement.Sid === DIRECT_PREFIX;
}

/** Moves our Sid to the statement that `target` adds, if it adds one. IAM refuses a Sid that occurs twice. */
export function withMarkOn(target: JsonObject[], live: JsonObject[]): JsonObject[] {
  const [added] = missingStatements(target, live);
  if (!added) return target;
  return target.map((statement) => {
    if (statement === added) return markedStatement(statement);
    const { Sid: _sid, ...unmarked } = statement;
    return isMarkedStatement(statement) ? unmarked : statement;
  });
}
