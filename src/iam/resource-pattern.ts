import { hasWildcard } from "../model/glob.ts";
import { evaluate, isLimit, type Policy, type Request, variablesOf, type Verdict } from "./evaluate.ts";
import { commonResource, type RequestContext } from "./patterns.ts";
import { isDeny, listed } from "./statement.ts";

/** Resources to try: what the asked pattern has in common with a stated one, and that in turn with each limit's. */
function examples(asked: string, policies: Policy[], context: RequestContext): string[] {
  const granting = policies.filter((policy) => !isLimit(policy)).flatMap(({ statements }) => statements);
  const found = new Set([asked]);
  for (const statements of [granting, ...policies.filter(isLimit).map((limit) => limit.statements)]) {
    const wider = [...found];
    for (const statement of statements) {
      const variables = variablesOf(statement, context);
      for (const stated of listed(statement, "Resource").patterns)
        for (const pattern of wider) found.add(commonResource(pattern, stated, variables) ?? asked);
    }
  }
  return [...found].slice(1);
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

  const other = examples(resource, policies, request.context)
    .map((example) => evaluate(policies, { ...request, resource: example }))
    .find(({ decision }) => decision !== whole.decision);
  if (!other) return whole;
  const shown = [whole, other].find(({ statement }) => statement && !isDeny(statement)) ?? other;
  return { ...shown, decision: "unknown", partial: true };
}
